// A plan's figures as dictionaries, and its text.
#include "core.hpp"

extern "C" {
#include "plan_text.h"
}

namespace pantile {
namespace {

template <class Number> nb::tuple tuple_of(const Number *numbers, size_t count) {
  return nb::tuple(nb::cast(std::vector<Number>(numbers, numbers + count)));
}

Fields array_fields(const pnt_array_info &array) {
  nb::dict fields;
  fields["name"] = text_of(array.name);
  fields["kind"] = array.kind;
  fields["level"] = array.level;
  fields["offset"] = array.offset;
  fields["bytes"] = array.bytes;
  fields["extents"] = tuple_of(array.extents, array.rank);
  fields["first_nest"] = array.first_nest;
  fields["last_nest"] = array.last_nest;
  fields["spilled"] = text_of(array.spilled);
  fields["line"] = array.line;
  return nb::borrow<Fields>(fields);
}

Fields launch_fields(const Plan &plan, size_t index) {
  const pnt_launch_info *launch = pnt_plan_launch(plan.handle.get(), index);
  if (!launch) throw nb::index_error();
  nb::dict fields;
  fields["line"] = launch->line;
  fields["teams"] = launch->teams;
  fields["threads"] = launch->threads;
  fields["hardware_threads"] = launch->hardware_threads;
  fields["resident_teams"] = launch->resident_teams;
  fields["level0_bytes"] = launch->level0_bytes;
  fields["level1_bytes"] = launch->level1_bytes;
  fields["block"] = tuple_of(launch->block, 3);
  fields["teams_per_sm"] = launch->teams_per_sm;
  fields["limited_by"] = text_of(launch->limited_by);
  fields["specialized"] = launch->specialized;
  fields["strided"] = launch->strided;
  nb::list arrays;
  for (size_t i = 0; i < launch->array_count; ++i)
    arrays.append(array_fields(*pnt_plan_array(plan.handle.get(), index, i)));
  fields["arrays"] = arrays;
  return nb::borrow<Fields>(fields);
}

nb::str plan_text(const Plan &plan, const std::string &kernel, const Device &device) {
  auto text = create<Owned<char, free>>([&](char **made) {
    size_t size = 0;
    FILE *out = open_memstream(made, &size);
    if (!out) return cli_explain_out_of_memory();
    pnt_status status =
        cli_explain_text(out, kernel.c_str(), pnt_device_get_info(device.handle.get()), plan.handle.get());
    return fclose(out) == 0 ? status : cli_explain_out_of_memory();
  });
  return nb::borrow<nb::str>(text_of(text.get()));
}

} // namespace

void bind_plan(nb::module_ &module) {
  nb::class_<Plan>(module, "Plan")
      .def("launch_count", [](const Plan &self) { return pnt_plan_launch_count(self.handle.get()); })
      .def("launch", launch_fields)
      .def("text", plan_text);
}

} // namespace pantile
