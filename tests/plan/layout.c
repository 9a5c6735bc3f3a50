/* Plans random regions on random targets, and checks what every plan promises. */
#include "base/checked.h"
#include "ir/build.h"
#include "plan/plan.h"
#include "support.h"

enum { TRIALS = 20000, STEPS = 6 };

typedef struct trial {
  uint64_t seed;
  int number;
  pnt_target target;
  pnt_plan_request request;
  ir_region region;
  pnt_launch_plan plan;
  int planned, spilled, refused, with_static;
} trial;

#define CHECK(t, condition)                                                                                            \
  do {                                                                                                                 \
    if (!(condition)) fail_msg("trial %d: %s", (t)->number, #condition);                                               \
  } while (0)

static void make_target(trial *t) {
  const char *arch = PICK(&t->seed, char *const, "sm_90", "gfx90a", "opencl", "cpu");
  t->target = (pnt_target){.is_cpu = true, .warp = 1, .units = 4, .vector_bytes = 32};
  if (strcmp(arch, "cpu") != 0) {
    assert_ok(pnt_target_for_arch(arch, &t->target));
    t->target.max_block = PICK(&t->seed, int, 64, 100, 256, 1024);
  }
  t->target.shared_bytes = PICK(&t->seed, int64_t, t->target.shared_bytes, 100, 4096, 16384);
  t->request = (pnt_plan_request){.target = &t->target, .no_spill = pick(&t->seed, 8) == 0};
}

static void make_nests(pnt_ctx *ctx, trial *t) {
  int exclusive_depth = 1 + pick(&t->seed, 3);
  for (int i = pick(&t->seed, 4); i > 0; i--) {
    ir_nest_info nest = {.depth = 1 + pick(&t->seed, 3), .weight = 1 + pick(&t->seed, 9)};
    nest.uses_exclusive = nest.depth == exclusive_depth;
    for (int axis = 0; axis < nest.depth; axis++)
      nest.count[axis] = pnt_expr_int(ctx, PICK(&t->seed, int, 0, 1, 3, 5, 8, 32, 37, axis == 0 ? 2000 : 70));
    pnt_push(ctx, &t->region.nests, nest);
  }
  t->region.lanes = PICK(&t->seed, int, 0, 0, 0, -1, 6, 128);
  t->region.cooperates = pick(&t->seed, 3) == 0;
}

static void make_array(pnt_ctx *ctx, trial *t) {
  int number = t->region.arrays.count;
  ir_array array = {.name = "a", .rank = pick(&t->seed, 3), .level = IR_UNPINNED, .group = number};
  array.kind = PICK(&t->seed, ir_array_kind, IR_ARRAY_SHARED, IR_ARRAY_SHARED, IR_ARRAY_SHARED, IR_ARRAY_EXCLUSIVE,
                    IR_ARRAY_PRIVATE);
  array.element = pnt_type_scalar(PICK(&t->seed, ir_type_kind, IR_U8, IR_I16, IR_F32, IR_F64));
  array.align = pick(&t->seed, 6) ? pnt_type_align(array.element) : PICK(&t->seed, int, 16, 64, 256);
  array.extents = pnt_new_array(ctx, ir_expr *, array.rank);
  for (int d = 0; d < array.rank; d++) array.extents[d] = pnt_expr_int(ctx, pick(&t->seed, array.kind ? 4 : 60));
  array.is_addressed = pick(&t->seed, 2);
  array.first = pick(&t->seed, STEPS);
  array.last = array.first + pick(&t->seed, 4) - (pick(&t->seed, 8) == 0);
  array.uses = 1 + pick(&t->seed, 100);
  if (number > 0 && pick(&t->seed, 4) == 0) array.group = t->region.arrays.items[pick(&t->seed, number)].group;
  else if (pick(&t->seed, 10) == 0) array.level = pick(&t->seed, 2);
  pnt_push(ctx, &t->region.arrays, array);
}

static void make_region(pnt_ctx *ctx, trial *t) {
  t->region = (ir_region){.teams = pnt_stmt_new(ctx, IR_NEST, (pnt_loc){0})};
  t->region.teams->nest.depth = 2;
  for (int axis = 0; axis < 2; axis++) {
    t->region.teams->nest.index[axis] = pnt_var_new(ctx, "team", pnt_type_scalar(IR_I64), (pnt_loc){0});
    t->region.teams->nest.count[axis] =
        pnt_expr_long(ctx, PICK(&t->seed, int64_t, 1, 7, 70000, 3000000000 >> 8 * axis));
  }
  make_nests(ctx, t);
  for (int i = pick(&t->seed, 9); i > 0; i--) make_array(ctx, t);
  for (int i = 0; i < 4; i++) {
    t->region.arenas[i / 2][i % 2] = (ir_arena){.used = pick(&t->seed, 6) == 0, .align = PICK(&t->seed, int, 8, 32)};
    *(i % 2 ? &t->request.scratch[i / 2].per_thread : &t->request.scratch[i / 2].per_team) =
        (uint64_t)pick(&t->seed, 90);
  }
}

static int64_t word(const trial *t, int array, ir_array_word which) {
  return t->plan.words[pnt_word_of_array(array, which)];
}
static int64_t block_threads(const trial *t) { return (int64_t)t->plan.block[0] * t->plan.block[1] * t->plan.block[2]; }
static bool is_gpu(const trial *t) { return t->target.dialect != PNT_DIALECT_C; }

static bool takes_bytes(const trial *t, int array) {
  return t->plan.arrays[array].level >= 0 && t->plan.arrays[array].bytes > 0;
}

static void check_copies(const trial *t, int i) {
  const ir_array *array = &t->region.arrays.items[i];
  const int64_t *shape = &t->plan.words[IR_WORD_SHAPE];
  int64_t size = pnt_type_bytes(array->element), elements = 1, stride = word(t, i, IR_ARRAY_STRIDE);
  int64_t copies = array->kind == IR_ARRAY_EXCLUSIVE ? shape[0] * shape[1] * shape[2] : block_threads(t);
  for (int d = 0; d < array->rank; d++) elements *= array->extents[d]->integer;
  if (array->kind == IR_ARRAY_SHARED) {
    CHECK(t, t->plan.arrays[i].bytes == elements * size);
  } else if (array->is_addressed) {
    CHECK(t,
          stride >= elements && stride * size % array->align == 0 && t->plan.arrays[i].bytes == copies * stride * size);
  } else {
    CHECK(t, stride >= copies && t->plan.arrays[i].bytes == elements * stride * size);
  }
}

static void check_array(const trial *t, int i) {
  const ir_array *array = &t->region.arrays.items[i];
  const pnt_array_plan *placed = &t->plan.arrays[i];
  CHECK(t, (word(t, i, IR_ARRAY_HOME) == IR_HOME_NONE) == (array->first > array->last));
  if (array->first > array->last) return;
  check_copies(t, i);
  CHECK(t, array->level == IR_UNPINNED || placed->level == array->level);
  CHECK(t, !(placed->spilled && (t->request.no_spill || placed->level != 1)));
  if (takes_bytes(t, i)) {
    CHECK(t, placed->offset % array->align == 0 && word(t, i, IR_ARRAY_OFFSET) % array->align == 0);
    CHECK(t, placed->offset + placed->bytes <= t->plan.level_bytes[placed->level]);
  }
  if (word(t, i, IR_ARRAY_HOME) == IR_HOME_LEVEL0 && is_gpu(t)) {
    int64_t slack = pnt_max(t->plan.words[IR_WORD_REALIGN] - t->target.shared_align, 0);
    CHECK(t, array->align <= pnt_max(t->target.shared_align, t->plan.words[IR_WORD_REALIGN]));
    CHECK(t, t->plan.words[IR_WORD_HAS_DYNAMIC] &&
                 slack + word(t, i, IR_ARRAY_OFFSET) + placed->bytes <= t->plan.dynamic_bytes);
  }
  for (int j = 0; j < i; j++) {
    const ir_array *other = &t->region.arrays.items[j];
    const pnt_array_plan *beside = &t->plan.arrays[j];
    if (other->first > other->last) continue;
    CHECK(t, other->group != array->group || beside->level == placed->level);
    if (!takes_bytes(t, i) || !takes_bytes(t, j) || beside->level != placed->level) continue;
    bool apart = placed->offset + placed->bytes <= beside->offset || beside->offset + beside->bytes <= placed->offset;
    bool is_static = word(t, i, IR_ARRAY_HOME) == IR_HOME_STATIC || word(t, j, IR_ARRAY_HOME) == IR_HOME_STATIC;
    CHECK(t, apart || (!is_static && (array->last < other->first || other->last < array->first)));
  }
}

static void check_arenas(const trial *t, int level) {
  int64_t base = level == 0 && is_gpu(t) ? t->plan.level_bytes[0] - t->plan.dynamic_bytes : 0, end = 0;
  for (int i = 0; i < t->region.arrays.count; i++)
    if (takes_bytes(t, i) && t->plan.arrays[i].level == level)
      end = pnt_max(end, t->plan.arrays[i].offset + t->plan.arrays[i].bytes);
  for (int per_thread = 1; per_thread >= 0; per_thread--) {
    const ir_arena *arena = &t->region.arenas[level][per_thread];
    const pnt_scratch *asked = &t->request.scratch[level];
    int64_t offset = t->plan.words[IR_WORD_ARENA_OFFSET + 2 * level + per_thread];
    int64_t bytes = t->plan.words[IR_WORD_ARENA_BYTES + 2 * level + per_thread];
    CHECK(t, bytes == (arena->used
                           ? pnt_round_up((int64_t)(per_thread ? asked->per_thread : asked->per_team), arena->align)
                           : 0));
    if (bytes == 0) continue;
    CHECK(t, offset % arena->align == 0 && base + offset >= end);
    end = base + offset + bytes * (per_thread ? block_threads(t) / t->plan.words[IR_WORD_LANES] : 1);
  }
  CHECK(t, end <= t->plan.level_bytes[level]);
}

static void check_block(const trial *t) {
  const int64_t *words = t->plan.words;
  CHECK(t, block_threads(t) >= 1 && block_threads(t) <= words[IR_WORD_BLOCK_CLASS]);
  CHECK(t, words[IR_WORD_BLOCK_CLASS] <= t->target.max_block && t->plan.block[0] % words[IR_WORD_LANES] == 0);
  CHECK(t, !t->region.cooperates || block_threads(t) % t->target.warp == 0);
  for (int axis = 0; axis < 3; axis++) {
    CHECK(t, t->plan.block[axis] <= t->target.max_block_axis[axis] && t->plan.grid[axis] <= t->target.max_grid[axis]);
    CHECK(t, !t->target.max_grid_threads || t->plan.grid[axis] * t->plan.block[axis] <= t->target.max_grid_threads);
    CHECK(t, words[IR_WORD_TEAM_LOOP] || t->plan.grid[axis] == words[IR_WORD_TEAMS + axis]);
    int64_t runners = t->plan.block[axis] / (axis == 0 ? words[IR_WORD_LANES] : 1);
    for (int i = 0; i < t->region.nests.count; i++) {
      bool is_flat = words[pnt_word_of_nest(&t->region, i)] == IR_MAP_FLAT;
      CHECK(t, !(is_flat && t->region.nests.items[i].uses_exclusive));
      CHECK(t, is_flat || words[IR_WORD_STRIDED] || t->plan.nests[i].count[axis] <= runners);
    }
  }
  if (t->plan.level_bytes[1] == 0) return;
  CHECK(t, words[IR_WORD_TEAM_LOOP] && words[IR_WORD_SLOT_BYTES] >= t->plan.level_bytes[1]);
  CHECK(t, t->plan.grid[0] >= 1 && t->plan.grid[0] * words[IR_WORD_SLOT_BYTES] <= t->plan.pool_bytes);
}

/* With spilling allowed, only pins and arenas can be too much. */
static bool may_be_refused(const trial *t) {
  bool is_held = t->request.no_spill || t->region.arenas[0][0].used || t->region.arenas[0][1].used;
  for (int i = 0; i < t->region.arrays.count; i++) is_held |= t->region.arrays.items[i].level == 0;
  return is_held;
}

static void run_trial(pnt_ctx *ctx, void *data) {
  trial *t = data;
  make_target(t);
  make_region(ctx, t);
  ir_summary summary = {.regions = {&t->region, 1, 1}};
  void *space = pnt_alloc(ctx, pnt_plan_space(&summary), 1);
  memset(space, 0x5a, pnt_plan_space(&summary));
  pnt_status status =
      pnt_plan_region(&summary, 0, &t->request, (const unsigned char *)"", pick(&t->seed, 2), space, &t->plan);
  if (status != PNT_OK) {
    CHECK(t, status == PNT_ERROR_LIMIT && may_be_refused(t));
    t->refused++;
    return;
  }
  t->planned++;
  CHECK(t, t->target.shared_bytes == 0 || t->plan.level_bytes[0] <= t->target.shared_bytes);
  for (int i = 0; i < t->region.arrays.count; i++) {
    check_array(t, i);
    t->spilled += t->plan.arrays[i].spilled != NULL;
    t->with_static += word(t, i, IR_ARRAY_HOME) == IR_HOME_STATIC;
  }
  check_arenas(t, 0);
  check_arenas(t, 1);
  if (is_gpu(t)) check_block(t);
  for (int i = 0; i < pnt_word_count(&t->region); i++)
    CHECK(t, t->plan.key[i] == IR_PASSED || t->plan.key[i] == t->plan.words[i]);
}

static void every_plan_keeps_its_promises(void **state) {
  (void)state;
  trial t = {.seed = 1};
  for (; t.number < TRIALS; t.number++) {
    pnt_ctx ctx = {0};
    assert_ok(pnt_ctx_run(&ctx, run_trial, &t));
    pnt_ctx_clear(&ctx);
  }
  assert_true(t.planned > TRIALS / 2 && t.spilled > TRIALS / 10 && t.refused > TRIALS / 100 &&
              t.with_static > TRIALS / 100);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_plan_keeps_its_promises)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
