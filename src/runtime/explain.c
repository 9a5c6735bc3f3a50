/* The public plan: a copy of what the planner decided for each launch of a call, which outlives the program. */
#include "runtime/query.h"

#include "base/checked.h"
#include "plan/banks.h"

#include <stdlib.h>
#include <string.h>

typedef struct planned_launch {
  pnt_launch_info info;
  PNT_LIST(pnt_array_info) arrays;
  pnt_nest_info *nests;
  int region;
  const int64_t *key;
  unsigned char *frame; /* from which it is planned again if its bank conflicts are asked for */
} planned_launch;

struct pnt_plan {
  pnt_ctx ctx;
  pnt_kernel *kernel; /* retained, for the names; its device may be gone */
  PNT_LIST(planned_launch) launches;
  const pnt_step *next; /* the one being added */
  pnt_target target;
  pnt_plan_request request;
  bool *unset; /* for each parameter: no value was given */
};

static int line_of(pnt_loc loc) { return (int)pnt_loc_written(loc).line; }

static const char *kind_name(const ir_array *array) {
  if (array->is_overhead || array->kind == IR_ARRAY_PARTIALS) return "overhead";
  return array->kind == IR_ARRAY_SHARED ? "shared" : array->kind == IR_ARRAY_EXCLUSIVE ? "exclusive" : "private";
}

static pnt_array_info describe_array(pnt_ctx *ctx, const ir_array *array, const pnt_array_plan *placed) {
  int64_t *extents = pnt_new_array(ctx, int64_t, array->rank);
  for (int axis = 0; axis < array->rank; ++axis) extents[axis] = placed->extents[axis];
  return (pnt_array_info){.name = array->name,
                          .kind = kind_name(array),
                          .level = placed->level,
                          .offset = (uint64_t)placed->offset,
                          .bytes = (uint64_t)placed->bytes,
                          .rank = (size_t)array->rank,
                          .extents = extents,
                          .first_nest = (size_t)pnt_max(0, array->first_nest),
                          .last_nest = (size_t)pnt_max(0, array->last_nest),
                          .spilled = placed->spilled,
                          .line = line_of(array->loc)};
}

static int64_t block_threads(const pnt_launch_plan *plan) {
  return pnt_max(1, (int64_t)plan->block[0] * plan->block[1] * plan->block[2]);
}

static pnt_array_info describe_arena(const ir_region *region, const pnt_launch_plan *plan, bool is_gpu, int level,
                                     bool per_thread) {
  int which = 2 * level + per_thread;
  int64_t runners = per_thread && is_gpu ? block_threads(plan) / pnt_max(1, plan->words[IR_WORD_LANES]) : 1;
  int64_t static_bytes = is_gpu && level == 0 ? plan->level_bytes[0] - plan->dynamic_bytes : 0;
  return (pnt_array_info){.name = per_thread ? "thread arena" : "team arena",
                          .kind = "arena",
                          .level = level,
                          .offset = (uint64_t)(static_bytes + plan->words[IR_WORD_ARENA_OFFSET + which]),
                          .bytes = (uint64_t)pnt_size_mul(runners, plan->words[IR_WORD_ARENA_BYTES + which]),
                          .last_nest = (size_t)pnt_max(0, region->nests.count - 1),
                          .line = line_of(region->loc)};
}

static void describe_scratch(pnt_ctx *ctx, const pnt_plan *result, planned_launch *launch) {
  const pnt_launch_plan *plan = &result->next->plan;
  const ir_region *region = &result->kernel->summary->regions.items[plan->region];
  bool is_gpu = result->target.dialect != PNT_DIALECT_C;
  for (int i = 0; i < region->arrays.count; ++i) {
    pnt_array_info array = describe_array(ctx, &region->arrays.items[i], &plan->arrays[i]);
    if (array.bytes || strcmp(array.kind, "overhead") != 0) pnt_push(ctx, &launch->arrays, array);
  }
  for (int level = 0; level < 2; ++level)
    for (int per_thread = 0; per_thread < 2; ++per_thread)
      if (region->arenas[level][per_thread].used)
        pnt_push(ctx, &launch->arrays, describe_arena(region, plan, is_gpu, level, per_thread));
  launch->info.array_count = (size_t)launch->arrays.count;
}

static void describe_nests(pnt_ctx *ctx, const ir_region *region, const pnt_launch_plan *plan, bool is_gpu,
                           planned_launch *launch) {
  launch->nests = pnt_new_array(ctx, pnt_nest_info, region->nests.count);
  for (int i = 0; i < region->nests.count; ++i) {
    const pnt_nest_plan *planned = &plan->nests[i];
    pnt_nest_info *nest = &launch->nests[i];
    *nest = (pnt_nest_info){.depth = (size_t)region->nests.items[i].depth,
                            .passes = (uint64_t)pnt_plan_passes(region, plan, i, planned->count),
                            .flattened = plan->words[pnt_word_of_nest(region, i)] == IR_MAP_FLAT,
                            .line = line_of(region->nests.items[i].loc)};
    for (int axis = 0; axis < 3; ++axis) {
      nest->threads[axis] = planned->is_known[axis] ? planned->count[axis] : -1;
      if (!planned->is_known[axis]) nest->passes = 0;
    }
    launch->info.strided |= is_gpu && nest->passes > 1;
  }
}

static void add_launch(pnt_ctx *ctx, void *data) {
  pnt_plan *result = data;
  const pnt_launch_plan *plan = &result->next->plan;
  const ir_region *region = &result->kernel->summary->regions.items[plan->region];
  planned_launch launch = {
      .info = {.teams = (uint64_t)plan->teams,
               .threads = (uint64_t)plan->threads,
               .hardware_threads = (uint64_t)block_threads(plan),
               .resident_teams = (uint64_t)plan->resident,
               .level0_bytes = (uint64_t)plan->level_bytes[0],
               .level1_bytes = (uint64_t)plan->level_bytes[1],
               .block = {(uint32_t)plan->block[0], (uint32_t)plan->block[1], (uint32_t)plan->block[2]},
               .teams_per_sm = (uint32_t)plan->teams_per_unit,
               .limited_by = plan->limited_by,
               .specialized = plan->words[IR_WORD_SPECIALIZED] != 0,
               .nest_count = (size_t)region->nests.count,
               .line = line_of(region->loc)},
      .region = plan->region};
  size_t frame_bytes = (size_t)result->kernel->summary->frame_bytes;
  launch.frame = memcpy(pnt_alloc(ctx, frame_bytes, 1), result->next->frame, frame_bytes);
  size_t key_bytes = pnt_key_bytes(result->kernel, plan->region);
  launch.key = memcpy(pnt_new_array(ctx, int64_t, (int)(key_bytes / sizeof(int64_t))), plan->key, key_bytes);
  describe_nests(ctx, region, plan, result->target.dialect != PNT_DIALECT_C, &launch);
  describe_scratch(ctx, result, &launch);
  pnt_push(ctx, &result->launches, launch);
}

static pnt_status add_step(pnt_call *call, pnt_step *step, void *data) {
  (void)call;
  pnt_plan *result = data;
  result->next = step;
  return pnt_ctx_run(&result->ctx, add_launch, result);
}

static pnt_status add_steps(pnt_call *call, void *data) {
  pnt_plan *result = data;
  result->target = *call->request.target;
  result->request = call->request;
  result->request.target = &result->target;
  return pnt_call_walk(call, true, add_step, data);
}

static pnt_status note_unset(pnt_plan *plan, const pnt_arg *args) {
  int count = plan->kernel->summary->params.count;
  plan->unset = calloc((size_t)count + 1, sizeof *plan->unset);
  if (!plan->unset) return pnt_out_of_memory();
  for (int i = 0; i < count; ++i) plan->unset[i] = !args || args[i].kind == PNT_ARG_UNSET;
  return PNT_OK;
}

pnt_status pnt_kernel_plan(pnt_kernel *kernel, const pnt_launch_options *options, const pnt_arg *args, size_t count,
                           pnt_plan **plan) {
  PNT_REQUIRE(plan);
  *plan = NULL;
  PNT_REQUIRE(kernel);
  pnt_plan *made = calloc(1, sizeof *made);
  if (!made) return pnt_out_of_memory();
  made->kernel = pnt_kernel_retain(kernel);
  pnt_status status = pnt_query_run(&(pnt_query){kernel, options, args, count, .builds = false}, add_steps, made);
  if (status == PNT_OK) status = note_unset(made, args);
  if (status == PNT_OK) *plan = made;
  else pnt_plan_free(made);
  return status;
}

size_t pnt_plan_launch_count(const pnt_plan *plan) { return plan ? (size_t)plan->launches.count : 0; }

const pnt_launch_info *pnt_plan_launch(const pnt_plan *plan, size_t launch) {
  return launch < pnt_plan_launch_count(plan) ? &plan->launches.items[launch].info : NULL;
}

const pnt_array_info *pnt_plan_array(const pnt_plan *plan, size_t launch, size_t array) {
  const pnt_launch_info *info = pnt_plan_launch(plan, launch);
  return info && array < info->array_count ? &plan->launches.items[launch].arrays.items[array] : NULL;
}

const pnt_nest_info *pnt_plan_nest(const pnt_plan *plan, size_t launch, size_t nest) {
  const pnt_launch_info *info = pnt_plan_launch(plan, launch);
  return info && nest < info->nest_count ? &plan->launches.items[launch].nests[nest] : NULL;
}

typedef struct conflict_search {
  const pnt_plan *plan;
  const planned_launch *launch;
  pnt_conflicts found;
} conflict_search;

static void find_conflicts(pnt_ctx *ctx, void *data) {
  conflict_search *search = data;
  const planned_launch *launch = search->launch;
  const ir_summary *summary = search->plan->kernel->summary;
  pnt_launch_plan again;
  pnt_status status = pnt_plan_region(summary, launch->region, &search->plan->request, launch->frame,
                                      launch->info.specialized, pnt_alloc(ctx, pnt_plan_space(summary), 1), &again);
  if (status != PNT_OK) pnt_ctx_escape(ctx, status);
  search->found = pnt_find_conflicts(ctx, summary, &again, launch->frame, search->plan->unset);
}

pnt_status pnt_plan_conflicts(const pnt_plan *plan, size_t launch,
                              void (*visit)(const pnt_conflict_info *conflict, void *user), void *user) {
  PNT_REQUIRE(plan);
  PNT_REQUIRE(visit);
  if (launch >= pnt_plan_launch_count(plan)) return pnt_fail(PNT_ERROR_ARGUMENT, "the plan has no launch %zu", launch);
  if (plan->target.is_cpu) return PNT_OK;
  pnt_ctx ctx = {0};
  conflict_search search = {.plan = plan, .launch = &plan->launches.items[launch]};
  pnt_status status = pnt_ctx_run(&ctx, find_conflicts, &search);
  for (int i = 0; status == PNT_OK && i < search.found.count; ++i) visit(&search.found.items[i], user);
  pnt_ctx_clear(&ctx);
  return status;
}

typedef struct trial_lowering {
  const pnt_plan *plan;
  const planned_launch *launch;
  const ir_module *module;
} trial_lowering;

static void lower_launch(pnt_ctx *ctx, void *data) {
  trial_lowering *trial = data;
  const pnt_kernel *kernel = trial->plan->kernel;
  trial->module = pnt_lower(ctx, kernel->summary, trial->launch->region, trial->launch->key, &trial->plan->target,
                            &kernel->program->options);
}

pnt_status pnt_plan_scalar_nests(const pnt_plan *plan, size_t launch,
                                 void (*visit)(size_t nest, const char *reason, void *user), void *user) {
  PNT_REQUIRE(plan);
  PNT_REQUIRE(visit);
  if (launch >= pnt_plan_launch_count(plan)) return pnt_fail(PNT_ERROR_ARGUMENT, "the plan has no launch %zu", launch);
  if (plan->target.dialect != PNT_DIALECT_C || plan->kernel->program->options.is_checked) return PNT_OK;
  pnt_ctx ctx = {0};
  trial_lowering trial = {.plan = plan, .launch = &plan->launches.items[launch]};
  pnt_status status = pnt_ctx_run(&ctx, lower_launch, &trial);
  for (size_t i = 0; status == PNT_OK && i < trial.launch->info.nest_count; ++i)
    if (trial.module->scalar_because[i]) visit(i, trial.module->scalar_because[i], user);
  pnt_ctx_clear(&ctx);
  return status;
}

void pnt_plan_free(pnt_plan *plan) {
  if (!plan) return;
  pnt_kernel_release(plan->kernel);
  pnt_ctx_clear(&plan->ctx);
  free(plan->unset);
  free(plan);
}
