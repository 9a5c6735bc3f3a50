// Devices, streams, events and buffers. Sizes and offsets are in bytes.
#include "core.hpp"

#include <cstring>

namespace pantile {
namespace {

struct Event {
  explicit Event(const Stream &stream)
      : handle(create<OwnedEvent>([&](pnt_event **made) { return pnt_event_create(stream.device, made); })) {
    without_gil([&] { return pnt_event_record(handle.get(), stream.handle.get()); });
  }

  OwnedEvent handle;
};

Fields fields_of(const pnt_device_info &info) {
  nb::dict fields;
  fields["name"] = text_of(info.name);
  fields["description"] = text_of(info.description);
  fields["arch"] = text_of(info.arch);
  fields["absent"] = text_of(info.absent);
  fields["memory_bytes"] = info.memory_bytes;
  fields["shared_bytes"] = info.shared_bytes;
  fields["max_block"] = info.max_block;
  fields["units"] = info.units;
  fields["warp"] = info.warp;
  fields["has_double"] = info.has_double;
  return nb::borrow<Fields>(fields);
}

std::vector<Fields> list_devices() {
  // No exception may pass through the library.
  struct Listing {
    std::vector<Fields> devices;
    std::exception_ptr failure;
  } listing;
  auto add = [](const pnt_device_info *info, void *user) noexcept {
    auto *to = static_cast<Listing *>(user);
    try {
      to->devices.push_back(fields_of(*info));
    } catch (...) {
      to->failure = std::current_exception();
    }
  };
  check(pnt_device_list(add, &listing));
  if (listing.failure) std::rethrow_exception(listing.failure);
  return listing.devices;
}

bool is_done(pnt_event *event) {
  bool done = false;
  check(pnt_event_query(event, &done));
  return done;
}

size_t count_of(const Buffer &buffer, size_t bytes) { return bytes / pnt_type_size(buffer.elements.type); }

// Queues a copy or a fill, and waits for it.
template <class Queue> void transfer(const Stream &stream, Queue queue) {
  without_gil([&] {
    pnt_status status = queue(stream.handle.get());
    return status == PNT_OK ? pnt_stream_wait(stream.handle.get()) : status;
  });
}

void bind_streams(nb::module_ &module) {
  nb::class_<Stream>(module, "Stream")
      .def(nb::init<const Device &, std::optional<uintptr_t>, nb::object>(), "device"_a, "native"_a.none(),
           "owner"_a.none())
      .def_prop_ro("native", [](const Stream &self) { return uintptr_t(pnt_stream_native(self.handle.get())); })
      .def("hold", &Stream::hold)
      .def("wait", [](Stream &self) {
        without_gil([&] { return pnt_stream_wait(self.handle.get()); });
        self.release_finished();
      });

  nb::class_<Event>(module, "Event")
      .def(nb::init<const Stream &>())
      .def("is_done", [](const Event &self) { return is_done(self.handle.get()); })
      .def("wait", [](const Event &self) { without_gil([&] { return pnt_event_wait(self.handle.get()); }); })
      .def("hold_up",
           [](const Event &self, const Stream &stream) {
             without_gil([&] { return pnt_stream_wait_event(stream.handle.get(), self.handle.get()); });
           })
      .def("until", [](const Event &self, const Event &end) {
        double milliseconds = 0;
        without_gil([&] { return pnt_event_elapsed(self.handle.get(), end.handle.get(), &milliseconds); });
        return milliseconds;
      });
}

void bind_buffer(nb::module_ &module) {
  nb::class_<Buffer>(module, "Buffer")
      .def(nb::init<const Device &, int, size_t, size_t>(), "device"_a, "type"_a, "itemsize"_a, "nbytes"_a)
      .def(nb::init<const Buffer &, size_t, size_t>(), "whole"_a, "offset"_a, "nbytes"_a)
      .def("_write",
           [](const Buffer &self, const Array &from, const Stream &stream) {
             transfer(stream, [&](pnt_stream *on) {
               return pnt_buffer_write(self.handle.get(), 0, count_of(self, from.bytes), from.data, on);
             });
           })
      .def("_read",
           [](const Buffer &self, const Array &to, const Stream &stream) {
             transfer(stream, [&](pnt_stream *on) {
               return pnt_buffer_read(self.handle.get(), 0, count_of(self, to.bytes), to.data, on);
             });
           })
      .def("_copy",
           [](const Buffer &self, const Buffer &from, const Stream &stream) {
             pnt_buffer *source = from.handle.get();
             transfer(stream, [&](pnt_stream *on) {
               return pnt_buffer_copy(self.handle.get(), 0, source, 0, pnt_buffer_count(source), on);
             });
           })
      .def("_fill",
           [](const Buffer &self, const nb::bytes &number, const Stream &stream) {
             uint64_t element = 0;
             memcpy(&element, number.data(), std::min(number.size(), sizeof element));
             pnt_buffer *to = self.handle.get();
             transfer(stream,
                      [&](pnt_stream *on) { return pnt_buffer_fill(to, 0, pnt_buffer_count(to), &element, on); });
           })
      .def(
          "_export",
          [](nb::pointer_and_handle<Buffer> self, const std::vector<size_t> &shape, std::pair<uint8_t, uint8_t> dtype,
             std::pair<int, int> place) {
            return nb::cast(nb::ndarray<nb::array_api>(pnt_buffer_native(self.p->handle.get(), nullptr), shape.size(),
                                                       shape.data(), self.h, nullptr, {dtype.first, dtype.second, 1},
                                                       place.first, place.second));
          },
          nb::sig("def _export(self, shape: collections.abc.Sequence[int], code_and_bits: tuple[int, int], "
                  "place: tuple[int, int], /) -> typing.Any"));
}

} // namespace

Device::Device(const std::string &name)
    : handle(create<decltype(handle)>([&](pnt_device **made) { return pnt_device_open(name.c_str(), made); })) {
  const char *opened = pnt_device_get_info(handle.get())->name;
  is_host = !strcmp(opened, "cpu") || !strcmp(opened, "check");
}

Stream::Stream(const Device &on, std::optional<uintptr_t> native, nb::object native_owner)
    : owner(std::move(native_owner)), device(on.handle.get()), handle(create<OwnedStream>([&](pnt_stream **made) {
        return native ? pnt_stream_wrap(device, reinterpret_cast<void *>(*native), made)
                      : pnt_stream_create(device, made);
      })) {}

void Stream::hold(nb::object object) {
  release_finished();
  Event now(*this);
  held.emplace_back(std::move(now.handle), std::move(object));
}

void Stream::release_finished() {
  while (!held.empty() && is_done(held.front().first.get())) {
    // Dropping an object can run any code, so the list is put in order first.
    auto finished = std::move(held.front());
    held.pop_front();
  }
}

Buffer::Buffer(const Device &on, int type, size_t element_size, size_t bytes)
    : device(on.handle.get()), elements{pnt_type(type), element_size},
      handle(create<OwnedBuffer>(
          [&](pnt_buffer **made) { return pnt_buffer_create(device, elements.type, count_of(*this, bytes), made); })) {}

Buffer::Buffer(const Buffer &whole, size_t offset, size_t bytes)
    : device(whole.device), elements(whole.elements), handle(create<OwnedBuffer>([&](pnt_buffer **made) {
        return pnt_buffer_slice(whole.handle.get(), count_of(whole, offset), count_of(whole, bytes), made);
      })) {}

void bind_device(nb::module_ &module) {
  module.def("list_devices", list_devices);
  nb::class_<Device>(module, "Device")
      .def(nb::init<const std::string &>())
      .def_ro("is_host", &Device::is_host)
      .def("info", [](const Device &self) { return fields_of(*pnt_device_get_info(self.handle.get())); });
  bind_streams(module);
  bind_buffer(module);
}

} // namespace pantile
