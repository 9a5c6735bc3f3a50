/* The plan as one JSON object. */
#include "explain.h"
#include "report.h"

/* Finding conflicts takes milliseconds, and a launch-level loop may make a million launches. */
enum { MOST_ANALYSED = 256 };

static json_t *number(uint64_t value) { return json_integer((json_int_t)value); }

static json_t *array_json(const pnt_array_info *array) {
  json_t *extents = json_array();
  for (size_t d = 0; d < array->rank; d++) json_array_append_new(extents, json_integer(array->extents[d]));
  return json_pack("{s:o, s:s, s:i, s:o, s:o, s:o, s:o, s:o, s:o, s:i}", "name", cli_json_string(array->name), "kind",
                   array->kind, "level", array->level, "offset", number(array->offset), "bytes", number(array->bytes),
                   "extents", extents, "first_nest", number(array->first_nest), "last_nest", number(array->last_nest),
                   "spilled", cli_json_string(array->spilled), "line", array->line);
}

static json_t *nest_json(const pnt_nest_info *nest) {
  json_t *threads = json_array();
  for (size_t axis = 0; axis < nest->depth; axis++)
    json_array_append_new(threads, nest->threads[axis] < 0 ? json_null() : json_integer(nest->threads[axis]));
  return json_pack("{s:i, s:o, s:o, s:b}", "line", nest->line, "threads", threads, "passes",
                   nest->passes ? number(nest->passes) : json_null(), "flattened", nest->flattened);
}

static void add_conflict(const pnt_conflict_info *conflict, void *list) {
  json_array_append_new(list, json_pack("{s:o, s:o, s:i, s:s, s:o, s:o}", "array", cli_json_string(conflict->array),
                                        "file", cli_json_string(conflict->file), "line", conflict->line, "access",
                                        conflict->is_write ? "write" : "read", "ways",
                                        conflict->ways ? number(conflict->ways) : json_string("unknown"), "padding",
                                        conflict->padding ? number(conflict->padding) : json_null()));
}

static void mark_scalar(size_t nest, const char *reason, void *nests) {
  json_object_set_new(json_array_get(nests, nest), "vectorized", json_false());
  json_object_set_new(json_array_get(nests, nest), "scalar_because", json_string(reason));
}

static void add_vectorization(const pnt_plan *plan, size_t index, json_t *nests) {
  for (size_t i = 0; i < json_array_size(nests); i++) {
    json_object_set_new(json_array_get(nests, i), "vectorized", index < MOST_ANALYSED ? json_true() : json_null());
    json_object_set_new(json_array_get(nests, i), "scalar_because", json_null());
  }
  if (index < MOST_ANALYSED) cli_check(pnt_plan_scalar_nests(plan, index, mark_scalar, nests));
}

static json_t *launch_json(const pnt_plan *plan, size_t index, bool is_cpu) {
  const pnt_launch_info *launch = pnt_plan_launch(plan, index);
  json_t *result = json_pack(
      "{s:i, s:o, s:o, s:o, s:[o,o,o], s:b, s:b, s:o, s:o, s:o}", "line", launch->line, "teams", number(launch->teams),
      "threads", number(launch->threads), "hardware_threads", number(launch->hardware_threads), "block",
      number(launch->block[0]), number(launch->block[1]), number(launch->block[2]), "strided", launch->strided,
      "specialized", launch->specialized, "resident_teams", number(launch->resident_teams), "level0_bytes",
      number(launch->level0_bytes), "level1_bytes", number(launch->level1_bytes));
  if (launch->limited_by) {
    json_object_set_new(result, "teams_per_sm", number(launch->teams_per_sm));
    json_object_set_new(result, "limited_by", json_string(launch->limited_by));
  }
  json_t *nests = json_array(), *arrays = json_array(), *conflicts = index < MOST_ANALYSED ? json_array() : json_null();
  for (size_t i = 0; i < launch->nest_count; i++)
    json_array_append_new(nests, nest_json(pnt_plan_nest(plan, index, i)));
  for (size_t i = 0; i < launch->array_count; i++)
    json_array_append_new(arrays, array_json(pnt_plan_array(plan, index, i)));
  if (index < MOST_ANALYSED) cli_check(pnt_plan_conflicts(plan, index, add_conflict, conflicts));
  if (is_cpu) add_vectorization(plan, index, nests);
  json_object_set_new(result, "nests", nests);
  json_object_set_new(result, "arrays", arrays);
  json_object_set_new(result, "bank_conflicts", conflicts);
  return result;
}

void cli_explain_json(const cli_job *job, const pnt_plan *plan) {
  json_t *launches = json_array();
  bool is_cpu = cli_explain_is_cpu(pnt_device_get_info(job->device));
  for (size_t i = 0; i < pnt_plan_launch_count(plan); i++)
    json_array_append_new(launches, launch_json(plan, i, is_cpu));
  cli_json_print(json_pack("{s:o, s:o, s:o}", "kernel", cli_json_string(job->kernel_name), "device",
                           cli_json_string(pnt_device_get_info(job->device)->name), "launches", launches));
}
