// DLPack's table of C functions, which a type may offer beside __dlpack__. PyTorch's method is written in Python, and
// takes several times as long as the rest of a call.
#include "core.hpp"

namespace pantile {
namespace {

// DLManagedTensorVersioned and the start of DLPackExchangeAPI, as major version 1 lays them out.
struct ManagedTensor {
  uint32_t major, minor;
  void *manager;
  void (*deleter)(ManagedTensor *);
  uint64_t flags;
  nb::dlpack::dltensor contents;
};

struct ExchangeTable {
  uint32_t major, minor;
  const ExchangeTable *older;
  void (*allocate)();
  int (*tensor_of)(void *object, ManagedTensor **tensor);
};

constexpr char table_name[] = "dlpack_exchange_api", tensor_name[] = "dltensor_versioned";

// A consumer takes the tensor over by renaming the capsule.
void drop_unused(PyObject *capsule) {
  if (!PyCapsule_IsValid(capsule, tensor_name)) return;
  auto *tensor = static_cast<ManagedTensor *>(PyCapsule_GetPointer(capsule, tensor_name));
  if (tensor->deleter) tensor->deleter(tensor);
}

// The names are made once, and never freed.
nb::handle name_of(const char *text) { return PyUnicode_InternFromString(text); }

bool says(nb::handle object, nb::handle name, bool is_method) {
  nb::object answer = nb::getattr(object, name, nb::none());
  return (is_method && !answer.is_none() ? answer() : answer).is(nb::bool_(true));
}

} // namespace

nb::object exchanged_capsule(nb::handle object) {
  static const nb::handle offer = name_of("__dlpack_c_exchange_api__"), requires_grad = name_of("requires_grad"),
                          is_conj = name_of("is_conj"), is_neg = name_of("is_neg");
  // Unlike getattr, this makes no exception where there is nothing to find.
  nb::object offered = nb::borrow(_PyType_Lookup(Py_TYPE(object.ptr()), offer.ptr()));
  if (!PyCapsule_IsValid(offered.ptr(), table_name)) return {};
  // PyTorch's table gives the memory of a tensor whose values are something else, and ignores its gradient.
  if (says(object, is_neg, true)) throw Refusal("the tensor has its negative bit set; pass its resolve_neg()");
  if (says(object, requires_grad, false)) return {};

  auto *table = static_cast<const ExchangeTable *>(PyCapsule_GetPointer(offered.ptr(), table_name));
  while (table && table->major != 1) table = table->older;
  ManagedTensor *tensor = nullptr;
  if (!table || table->tensor_of(object.ptr(), &tensor) != 0) {
    PyErr_Clear();
    return {};
  }
  nb::object capsule = nb::steal(PyCapsule_New(tensor, tensor_name, drop_unused));
  if (!capsule.is_valid()) {
    if (tensor->deleter) tensor->deleter(tensor);
    throw nb::python_error();
  }
  bool is_complex = tensor->contents.dtype.code == uint8_t(nb::dlpack::dtype_code::Complex);
  return is_complex && says(object, is_conj, true) ? nb::object() : capsule;
}

} // namespace pantile
