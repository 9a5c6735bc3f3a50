// Borrows other libraries' arrays. The buffer protocol comes first, since it is the quicker and knows records.
#include "core.hpp"

#include <cstring>

namespace pantile {
namespace {

using Code = nb::dlpack::dtype_code;

pnt_type type_of(Code code, size_t size) {
  static const pnt_type signed_types[] = {PNT_I8, PNT_I16, PNT_I32, PNT_I64};
  static const pnt_type unsigned_types[] = {PNT_U8, PNT_U16, PNT_U32, PNT_U64};
  if (code == Code::Complex) return type_of(Code::Float, size / 2);
  if (code == Code::Float) return size == 4 ? PNT_F32 : size == 8 ? PNT_F64 : PNT_UNTYPED;
  if (code == Code::Bool) return size == 1 ? PNT_BOOL : PNT_UNTYPED;
  for (int i = 0; i < 4 && (code == Code::Int || code == Code::UInt); ++i)
    if (size == size_t(1) << i) return code == Code::Int ? signed_types[i] : unsigned_types[i];
  return PNT_UNTYPED;
}

// The names of a record's fields stand between colons.
void check_format(const char *format) {
  const char *foreign_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ">!" : "<";
  bool in_name = false;
  for (const char *at = format; *at; ++at) {
    in_name ^= *at == ':';
    if (!in_name && *at == 'O') throw Refusal("the array holds Python objects");
    if (!in_name && strchr(foreign_order, *at)) throw Refusal("the array is not in this machine's byte order");
  }
}

// `format` is in the syntax of the struct module.
pnt_type type_of_format(const char *format, size_t size) {
  format += strspn(format, "@=<>!");
  if (!strcmp(format, "Zf") || !strcmp(format, "Zd")) return type_of(Code::Complex, size);
  if (strlen(format) != 1) return PNT_UNTYPED;
  if (strchr("fd", *format)) return type_of(Code::Float, size);
  if (strchr("bhilqn", *format)) return type_of(Code::Int, size);
  if (strchr("BHILQN", *format)) return type_of(Code::UInt, size);
  return *format == '?' ? type_of(Code::Bool, size) : PNT_UNTYPED;
}

[[noreturn]] void refuse_strides() {
  throw Refusal("the array is not contiguous in C order; pass a copy that is, such as numpy.ascontiguousarray makes");
}

[[noreturn]] void refuse_read_only() { throw Refusal("the array is read-only, but would be written"); }

bool is_contiguous(const nb::ndarray<nb::ro> &tensor) {
  int64_t expected = 1;
  for (size_t axis = tensor.ndim(); axis-- > 0 && tensor.size() > 0;) {
    if (tensor.shape(axis) > 1 && tensor.stride(axis) != expected) return false;
    expected *= int64_t(tensor.shape(axis));
  }
  return true;
}

// Only the capsule of DLPack 1 can say that an array is read-only; older libraries do not know how to give it.
nb::object call_dlpack(nb::handle method, nb::handle stream) {
  try {
    return method("stream"_a = stream, "max_version"_a = nb::make_tuple(1, 1), "copy"_a = false);
  } catch (const nb::python_error &error) {
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return stream.is_none() ? method() : method("stream"_a = stream);
}

nb::object capsule_of(nb::handle object, nb::handle stream) {
  nb::object method = nb::getattr(object, "__dlpack__", nb::none());
  if (method.is_none()) throw Refusal(std::string("expected an array, but got ") + nb::inst_name(object).c_str());
  try {
    return call_dlpack(method, stream);
  } catch (const nb::python_error &error) {
    if (!error.matches(PyExc_Exception)) throw;
    throw Refusal(std::string("the array cannot be shared: ") + nb::str(error.value()).c_str());
  }
}

} // namespace

void Elements::check_for(const pnt_param_info &param) const {
  if (type != PNT_UNTYPED || (param.type == PNT_UNTYPED && (param.size == 1 || param.size == size))) return;
  std::string found = "elements of " + std::to_string(size) + " bytes";
  if (param.type != PNT_UNTYPED)
    throw Refusal(std::string("expected ") + pnt_type_name(param.type) + " elements, but got other " + found);
  throw Refusal("expected structs of " + std::to_string(param.size) + " bytes, but got " + found +
                "; a dtype needs align=True to be laid out as in C");
}

Array::~Array() {
  if (view.obj) PyBuffer_Release(&view);
}

bool Array::borrow_bytes(nb::handle object) {
  if (!PyObject_CheckBuffer(object.ptr())) return false;
  if (PyObject_GetBuffer(object.ptr(), &view, PyBUF_RECORDS_RO) != 0) {
    view.obj = nullptr;
    PyErr_Clear();
    return false;
  }
  if (!PyBuffer_IsContiguous(&view, 'C')) refuse_strides();
  if (view.format) check_format(view.format);
  data = view.buf;
  bytes = size_t(view.len);
  return true;
}

void Array::borrow_tensor(nb::handle object, bool to_write, nb::handle stream) {
  nb::object capsule = exchanged_capsule(object);
  if (!capsule.is_valid() || !stream.is_none()) capsule = capsule_of(object, stream);
  nb::ndarray<> writable;
  if (nb::try_cast(capsule, writable, false)) tensor = nb::ndarray<nb::ro>(writable);
  else if (!nb::try_cast(capsule, tensor, false)) throw Refusal("its __dlpack__ did not give a tensor");
  else if (to_write) refuse_read_only();
  if (!is_contiguous(tensor)) refuse_strides();

  nb::dlpack::dtype dtype = tensor.dtype();
  if (dtype.bits % 8 != 0) throw Refusal("the array's elements are not whole bytes");
  elements = {type_of(Code(dtype.code), dtype.bits / 8), size_t(dtype.bits / 8) * dtype.lanes};
  data = const_cast<void *>(tensor.data());
  bytes = tensor.size() * elements.size;
}

void Array::borrow(nb::handle object, bool to_write, nb::handle stream) {
  // Managed memory has both protocols, and only DLPack orders the work on it.
  if (!stream.is_none() || !borrow_bytes(object)) return borrow_tensor(object, to_write, stream);
  if (to_write && view.readonly) refuse_read_only();
  elements = {type_of_format(view.format ? view.format : "B", size_t(view.itemsize)), size_t(view.itemsize)};
}

void Array::borrow_for(const pnt_param_info &param, nb::handle object, nb::handle stream) {
  borrow(object, param.may_write, stream);
  elements.check_for(param);
  // Where a library has no records, bytes stand for them.
  if (elements.type == PNT_U8 && param.type == PNT_UNTYPED && bytes % std::max<size_t>(param.size, 1) == 0)
    elements = {PNT_UNTYPED, param.size};
}

void Array::require_host() const {
  int place = tensor.is_valid() ? tensor.device_type() : nb::device::cpu::value;
  if (place != nb::device::cpu::value && place != nb::device::cuda_host::value && place != nb::device::rocm_host::value)
    throw Refusal("the array is on a GPU, but is needed in the host's memory");
}

void bind_arrays(nb::module_ &module) {
  nb::class_<Array>(module, "Array")
      .def_static(
          "on_host",
          [](nb::handle object, bool to_write) {
            auto array = std::make_unique<Array>();
            array->borrow(object, to_write, nb::none());
            array->require_host();
            return array.release();
          },
          "array"_a, "to_write"_a)
      .def_prop_ro("address", [](const Array &self) { return uintptr_t(self.data); })
      .def_ro("nbytes", &Array::bytes)
      .def_prop_ro("type", [](const Array &self) { return int(self.elements.type); })
      .def_prop_ro("itemsize", [](const Array &self) { return self.elements.size; });
}

} // namespace pantile
