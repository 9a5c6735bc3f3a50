// The extension module under the package `pantile`: the handles of pantile.h, and the path of a call, which has to be
// quick. All that can afford to be is written in Python.
#ifndef PANTILE_PYTHON_CORE_HPP
#define PANTILE_PYTHON_CORE_HPP

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <pantile.h>

#include <deque>
#include <memory>
#include <stdexcept>
#include <utility>

namespace pantile {

namespace nb = nanobind;
using namespace nb::literals;

template <auto release> struct Releaser {
  template <class Handle> void operator()(Handle *handle) const { release(handle); }
};
template <class Handle, auto release> using Owned = std::unique_ptr<Handle, Releaser<release>>;
using OwnedBuffer = Owned<pnt_buffer, pnt_buffer_free>;
using OwnedEvent = Owned<pnt_event, pnt_event_free>;
using OwnedStream = Owned<pnt_stream, pnt_stream_free>;
using OwnedText = Owned<char, pnt_text_free>;

// The members of a struct of pantile.h, by the names that its Python class gives them.
using Fields = nb::typed<nb::dict, nb::str, nb::any>;

// ---- errors.cpp ----

// Becomes an ArgumentError.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Hands on what the thread's last call logged, and raises its failure.
void check(pnt_status status);

template <class Call> void without_gil(Call call) {
  pnt_status status;
  {
    nb::gil_scoped_release released;
    status = call();
  }
  check(status);
}

// The handle that `make` gives through its one argument, or an exception.
template <class Owner, class Make> Owner create(Make make) {
  Owner owner;
  without_gil([&] {
    typename Owner::pointer handle = nullptr;
    pnt_status status = make(&handle);
    owner.reset(handle);
    return status;
  });
  return owner;
}

// None for NULL. Bytes that are not UTF-8 are replaced.
nb::object text_of(const char *text);

// ---- arrays.cpp ----

// What the elements of an array are.
struct Elements {
  pnt_type type; // of their numbers, of which a complex one has two; PNT_UNTYPED for records and other numbers
  size_t size;

  // Refuses untyped elements that the parameter cannot take. The library checks the others.
  void check_for(const pnt_param_info &param) const;
};

// Another library's contiguous array, borrowed for as long as this lives.
class Array {
public:
  Array() = default;
  Array(const Array &) = delete;
  Array &operator=(const Array &) = delete;
  ~Array();

  // Through the buffer protocol or DLPack. `stream` is None, or the consumer's stream as DLPack numbers it.
  void borrow(nb::handle object, bool to_write, nb::handle stream);
  // The same for a kernel's parameter.
  void borrow_for(const pnt_param_info &param, nb::handle object, nb::handle stream);
  // Only the bytes, through the buffer protocol. Gives false if the object lacks that.
  bool borrow_bytes(nb::handle object);
  void require_host() const;

  void *data = nullptr;
  size_t bytes = 0;
  Elements elements{};

private:
  void borrow_tensor(nb::handle object, bool to_write, nb::handle stream);

  Py_buffer view{};
  nb::ndarray<nb::ro> tensor;
};

// ---- exchange.cpp ----

// A DLPack capsule, got with no regard to streams; invalid if the object's type has no quick way to give it.
nb::object exchanged_capsule(nb::handle object);

// ---- device.cpp ----

struct Device {
  explicit Device(const std::string &name);
  Device(const Device &) = delete;

  Owned<pnt_device, pnt_device_free> handle;
  bool is_host; // it works on the host's memory, and is done when a call returns
  // Each call on the host takes a stream to itself, and so hears of no other thread's failure. The GIL guards them.
  std::vector<OwnedStream> idle_streams;
};

struct Stream {
  Stream(const Device &on, std::optional<uintptr_t> native, nb::object native_owner);
  Stream(const Stream &) = delete;
  // Keeps the object until the work queued so far is done.
  void hold(nb::object object);
  void release_finished();

  // Freeing the handle waits for the stream's work, so it stands last, and goes first.
  nb::object owner;
  std::deque<std::pair<OwnedEvent, nb::object>> held;
  pnt_device *device;
  OwnedStream handle;
};

struct Buffer {
  Buffer(const Device &on, int type, size_t element_size, size_t bytes);
  Buffer(const Buffer &whole, size_t offset, size_t bytes);

  pnt_device *device;
  Elements elements;
  OwnedBuffer handle;
};

// ---- program.cpp ----

struct Program {
  nb::object device_object;
  Device *device;
  Owned<pnt_program, pnt_program_free> handle;
};

// ---- plan.cpp ----

struct Plan {
  Owned<pnt_plan, pnt_plan_free> handle;
};

// ---- module.cpp calls these ----

void bind_errors(nb::module_ &module);
void bind_arrays(nb::module_ &module);
void bind_device(nb::module_ &module);
void bind_program(nb::module_ &module);
void bind_plan(nb::module_ &module);
void bind_kernel(nb::module_ &module);

} // namespace pantile

#endif
