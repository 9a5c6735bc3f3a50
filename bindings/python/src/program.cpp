// Programs and bundles.
#include "core.hpp"

namespace pantile {
namespace {

using Strings = std::vector<nb::bytes>;

// A list that ends with NULL, and lasts as long as the strings.
std::vector<const char *> list_of(const Strings &strings) {
  std::vector<const char *> list;
  for (const nb::bytes &each : strings) list.push_back(each.c_str());
  list.push_back(nullptr);
  return list;
}

Program build(nb::pointer_and_handle<Device> device, const std::string &kind, const nb::bytes &input,
              const Strings &defines, const Strings &include_dirs, const Strings &includes,
              const std::optional<std::string> &name, int specialize, bool fast_math, bool no_fma, bool never_compile,
              bool native, int language, uint32_t warp) {
  const std::vector<const char *> lists[] = {list_of(defines), list_of(include_dirs), list_of(includes)};
  pnt_build_options options{};
  options.defines = lists[0].data();
  options.include_dirs = lists[1].data();
  options.includes = lists[2].data();
  options.name = name ? name->c_str() : nullptr;
  options.specialize = pnt_specialize(specialize);
  options.fast_math = fast_math;
  options.no_fma = no_fma;
  options.never_compile = never_compile;
  options.native = native;
  options.language = pnt_language(language);
  options.warp = warp;

  pnt_device *on = device.p->handle.get();
  const char *bytes = input.c_str();
  size_t size = input.size();
  return {nb::borrow(device.h), device.p, create<decltype(Program::handle)>([&](pnt_program **made) {
            if (kind == "bundle") return pnt_program_from_bundle(on, bytes, size, &options, made);
            return (kind == "file" ? pnt_program_from_file : pnt_program_from_string)(on, bytes, &options, made);
          })};
}

std::vector<std::string> kernel_names(const Program &program) {
  std::vector<std::string> names;
  for (size_t i = 0; i < pnt_program_kernel_count(program.handle.get()); ++i)
    names.emplace_back(pnt_program_kernel_name(program.handle.get(), i));
  return names;
}

nb::bytes bundle_of(const Program &program) {
  size_t size = 0;
  auto bytes = create<OwnedText>([&](char **made) { return pnt_program_bundle(program.handle.get(), made, &size); });
  return nb::bytes(bytes.get(), size);
}

void save(const Program &program, const nb::bytes &path) {
  const char *name = path.c_str();
  without_gil([&] { return pnt_program_save(program.handle.get(), name); });
}

} // namespace

void bind_program(nb::module_ &module) {
  nb::class_<Program>(module, "Program").def("kernel_names", kernel_names).def("bundle", bundle_of).def("save", save);
  module.def("build", build, "device"_a, "kind"_a, "input"_a, nb::kw_only(), "defines"_a, "include_dirs"_a,
             "includes"_a, "name"_a.none(), "specialize"_a, "fast_math"_a, "no_fma"_a, "never_compile"_a, "native"_a,
             "language"_a, "warp"_a);
}

} // namespace pantile
