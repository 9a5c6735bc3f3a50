/* Questions that launch nothing. */
#include "spies.h"
#include "support.h"

#define UNSET ((pnt_arg){0})

TEST(a_plan_lists_launches_and_arrays) {
  pnt_program *program = NULL;
  pnt_kernel *kernel = NULL;
  pnt_plan *plan = NULL;
  OK(pnt_program_from_string(open_device("arch:sm_90"), shared_kernels, NULL, &program));
  OK(pnt_program_kernel(program, "two_steps", &kernel));
  OK(pnt_kernel_plan(kernel, NULL, (pnt_arg[]){pnt_arg_int(300), UNSET}, 2, &plan));
  pnt_program_free(program);

  assert_int_equal(pnt_plan_launch_count(plan), 2);
  assert_null(pnt_plan_launch(plan, 2));
  assert_int_equal(pnt_plan_launch(plan, 0)->array_count, 0);
  const pnt_launch_info *launch = pnt_plan_launch(plan, 1);
  assert_int_equal(launch->teams, 1);
  assert_int_equal(launch->threads, 2);
  assert_int_equal(launch->level0_bytes, 0);
  assert_int_equal(launch->level1_bytes, 360000);
  assert_int_equal(launch->nest_count, 2);
  assert_int_equal(launch->array_count, 1);
  assert_true(launch->teams_per_sm > 0 && launch->limited_by);
  assert_null(pnt_plan_array(plan, 1, 1));
  const pnt_array_info *array = pnt_plan_array(plan, 1, 0);
  assert_string_equal(array->name, "late");
  assert_string_equal(array->kind, "shared");
  assert_int_equal(array->level, 1);
  assert_int_equal(array->bytes, 360000);
  assert_int_equal(array->rank, 2);
  assert_int_equal(array->extents[1], 300);
  assert_int_equal(array->line, launch->line + 1);
  assert_non_null(array->spilled);
  pnt_plan_free(plan);
}

TEST(a_plan_shows_arenas_and_loops) {
  pnt_plan *plan = NULL;
  OK(pnt_kernel_plan(load("rows"), &(pnt_launch_options){.scratch[0].per_team = 100},
                     (pnt_arg[]){pnt_arg_int(9), UNSET, UNSET}, 3, &plan));
  const pnt_launch_info *launch = pnt_plan_launch(plan, 0);
  const pnt_array_info *arena = pnt_plan_array(plan, 0, launch->array_count - 1);
  assert_string_equal(arena->kind, "arena");
  assert_int_equal(arena->bytes, 104);
  assert_int_equal(arena->offset + arena->bytes, launch->level0_bytes);
  pnt_plan_free(plan);

  OK(pnt_kernel_plan(load("staircase"), NULL, (pnt_arg[]){pnt_arg_int(5), UNSET}, 2, &plan));
  assert_int_equal(pnt_plan_launch_count(plan), 5);
  for (size_t i = 0; i < 5; ++i) assert_int_equal(pnt_plan_launch(plan, i)->threads, i + 1);
  pnt_plan_free(plan);
}

TEST(only_the_scalars_that_matter_must_be_set) {
  pnt_plan *plan = NULL;
  char *text = NULL;
  OK(pnt_kernel_plan(load("add"), NULL, (pnt_arg[]){pnt_arg_int(33), UNSET, UNSET}, 3, &plan));
  assert_int_equal(pnt_plan_launch(plan, 0)->teams, 3);
  pnt_plan_free(plan);
  FAILS(pnt_kernel_plan(load("add"), NULL, NULL, 0, &plan), PNT_ERROR_ARGUMENT, "'n'", "needs a value");
  assert_null(plan);

  /* The number of teams matters to the plan, but not to the code. */
  pnt_kernel *mirror = load_with(device, "mirror", PNT_SPECIALIZE_AUTO);
  pnt_arg only_size[] = {UNSET, pnt_arg_int(77), UNSET};
  FAILS(pnt_kernel_plan(mirror, NULL, only_size, 3, &plan), PNT_ERROR_ARGUMENT, "'teams'");
  OK(pnt_kernel_text(mirror, NULL, only_size, 3, PNT_TEXT_SOURCE, &text));
  assert_non_null(strstr(text, "77"));
  pnt_text_free(text);
  FAILS(pnt_kernel_text(mirror, NULL, (pnt_arg[]){pnt_arg_int(1), UNSET, UNSET}, 3, PNT_TEXT_SOURCE, &text),
        PNT_ERROR_ARGUMENT, "'size'");
}

TEST(text_has_each_variant_once) {
  char *text = NULL;
  pnt_device *absent = open_device("arch:sm_90");
  OK(pnt_kernel_text(load_with(absent, "two_steps", PNT_SPECIALIZE_AUTO), NULL, NULL, 0, PNT_TEXT_SOURCE, &text));
  assert_int_equal(occurrences(text, "__global__"), 2);
  pnt_text_free(text);
  pnt_arg args[] = {pnt_arg_int(20), UNSET};
  OK(pnt_kernel_text(load_with(absent, "staircase", PNT_SPECIALIZE_NEVER), NULL, args, 2, PNT_TEXT_SOURCE, &text));
  assert_int_equal(occurrences(text, "__global__"), 1);
  pnt_text_free(text);
  FAILS(pnt_kernel_text(load_with(open_device("cpu"), "add", PNT_SPECIALIZE_AUTO), NULL, NULL, 0, PNT_TEXT_PTX, &text),
        PNT_ERROR_ARGUMENT, "PTX is for CUDA");
}

TEST(ptx_needs_no_gpu) {
  char *text = NULL;
  pnt_kernel *kernel = load_with(open_device("arch:sm_90"), "mirror", PNT_SPECIALIZE_AUTO);
  /* The doubles of the CUDA libraries give no real PTX. */
  if (!on_cpu()) skip();
  pnt_status status = pnt_kernel_text(kernel, NULL, NULL, 0, PNT_TEXT_PTX, &text);
  if (status == PNT_ERROR_UNAVAILABLE) skip();
  OK(status);
  assert_true(strstr(text, ".target sm_90") && strstr(text, ".extern .shared"));
  pnt_text_free(text);
}

TEST(a_prepared_launch_builds_nothing) {
  set_env("PANTILE_CACHE_DIR", temporary("cache"));
  pnt_buffer *out = new_ints(device, 3, 0);
  pnt_kernel *general = load("mirror");
  pnt_kernel *special = load_with(device, "mirror", PNT_SPECIALIZE_AUTO);
  uint64_t entries = 0;
  OK(pnt_kernel_prepare(general, NULL, NULL, 0));
  OK(pnt_kernel_prepare(special, NULL, (pnt_arg[]){pnt_arg_int(3), pnt_arg_int(10), UNSET}, 3));
  OK(pnt_cache_info(NULL, &entries, NULL));
  assert_int_equal(entries, 2);
  assert_int_equal(int_at(out, 2), 0);

  OK(pnt_cache_clear());
  OK(PNT_LAUNCH(special, NULL, 3, 10, out));
  if (on_cpu()) OK(PNT_LAUNCH(general, NULL, 3, 10, out));
  OK(pnt_cache_info(NULL, &entries, NULL));
  assert_int_equal(entries, 0);
  assert_int_equal(int_at(out, 2), mirror_result(2, 10));
}

TEST(the_largest_arena_launches_and_one_more_byte_does_not) {
  for (int limited = on_cpu(); limited < 2; ++limited) {
    pnt_device *owner = limited ? open_device(",shared=5000") : device;
    pnt_kernel *kernel = load_with(owner, "rows", PNT_SPECIALIZE_NEVER);
    pnt_buffer *out = new_ints(owner, 1, 0);
    pnt_arg args[] = {pnt_arg_int(1), pnt_arg_buffer(new_ints(owner, 1, 1000)), pnt_arg_buffer(out)};
    pnt_launch_options options = {0};
    OK(pnt_kernel_max_scratch(kernel, NULL, args, 3, 0, false, &options.scratch[0].per_team));
    uint64_t limit = pnt_device_get_info(owner)->shared_bytes;
    assert_in_range(options.scratch[0].per_team, limit - 64, limit);
    OK(pnt_kernel_launch(kernel, &options, args, 3));
    assert_int_equal(int_at(out, 0), 500500);
    ++options.scratch[0].per_team;
    FAILS(pnt_kernel_launch(kernel, &options, args, 3), PNT_ERROR_LIMIT, "arena");

    uint64_t bytes = 0;
    FAILS(pnt_kernel_max_scratch(kernel, NULL, args, 3, 1, true, &bytes), PNT_ERROR_ARGUMENT, "no per-thread arena");
    FAILS(pnt_kernel_max_scratch(kernel, NULL, args, 3, 2, false, &bytes), PNT_ERROR_ARGUMENT, "level 2");
  }
}

TEST(the_largest_scalar_does_not_spill_and_one_more_does) {
  pnt_device *small = open_device(",shared=10000");
  pnt_kernel *kernel = load_with(small, "two_steps", PNT_SPECIALIZE_NEVER);
  pnt_buffer *out = new_ints(small, 2, 0);
  pnt_launch_options options = {.no_spill = true};
  long processes = spies.processes;
  int64_t size = 0;
  const pnt_arg starts[] = {UNSET, pnt_arg_int(7), pnt_arg_int(9999), pnt_arg_int(-1)};
  for (size_t i = 0; i < COUNT(starts); ++i) {
    OK(pnt_kernel_max_scalar(kernel, NULL, (pnt_arg[]){starts[i], UNSET}, 2, "size", &size));
    assert_int_equal(size, 50);
  }
  assert_int_equal(spies.processes, processes);
  OK(PNT_LAUNCH(kernel, &options, size, out));
  assert_int_equal(int_at(out, 1), 5);
  FAILS(PNT_LAUNCH(kernel, &options, size + 1, out), PNT_ERROR_LIMIT, "late");
  FAILS(pnt_kernel_max_scalar(kernel, NULL, NULL, 0, "out", &size), PNT_ERROR_ARGUMENT, "no integer parameter 'out'");

  kernel = load_with(small, "mirror", PNT_SPECIALIZE_NEVER);
  FAILS(pnt_kernel_max_scalar(kernel, NULL, (pnt_arg[]){UNSET, pnt_arg_int(9999), UNSET}, 3, "teams", &size),
        PNT_ERROR_LIMIT, "no value of 'teams'", "cells");
  OK(pnt_kernel_max_scalar(kernel, NULL, (pnt_arg[]){UNSET, pnt_arg_int(9), UNSET}, 3, "teams", &size));
  assert_int_equal(size, INT32_MAX);
}

static void count_nest(size_t nest, const char *reason, void *count) {
  (void)nest, (void)reason;
  ++*(int *)count;
}

/* For AddressSanitizer. */
TEST(a_plan_outlives_its_device) {
  pnt_device *owner = NULL;
  pnt_program *program = NULL;
  pnt_kernel *kernel = NULL;
  pnt_plan *plan = NULL;
  int nests = 0;
  OK(pnt_device_open("check", &owner));
  OK(pnt_program_from_string(owner, shared_kernels, NULL, &program));
  OK(pnt_program_kernel(program, "mirror", &kernel));
  OK(pnt_kernel_plan(kernel, NULL, (pnt_arg[3]){pnt_arg_int(2), pnt_arg_int(10)}, 3, &plan));
  pnt_program_free(program);
  pnt_device_free(owner);
  OK(pnt_plan_scalar_nests(plan, 0, count_nest, &nests));
  assert_int_equal(nests, 0);
  pnt_plan_free(plan);
}

GROUP(queries, CASE(a_plan_outlives_its_device), CASE(a_plan_lists_launches_and_arrays),
      CASE(a_plan_shows_arenas_and_loops), CASE(only_the_scalars_that_matter_must_be_set),
      CASE(text_has_each_variant_once), CASE(ptx_needs_no_gpu), CASE(a_prepared_launch_builds_nothing),
      CASE(the_largest_arena_launches_and_one_more_byte_does_not),
      CASE(the_largest_scalar_does_not_spill_and_one_more_does))
