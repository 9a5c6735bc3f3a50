/* The errors for scratch that does not fit. They account for every byte, so that nobody has to guess what is over. */
#include "base/text.h"
#include "plan/planner.h"

#include <inttypes.h>

typedef struct account {
  const pnt_planner *planner;
  pnt_status status;
  const char *what; /* NULL for the limit of level 0 */
  int64_t limit;
} account;

static void put_bytes(pnt_text *text, int64_t bytes) {
  if (bytes == PNT_TOO_LARGE) pnt_text_put(text, "more than 2^63 bytes");
  else pnt_text_printf(text, "%" PRId64 " bytes", bytes);
}

/* Gives the sum of the bytes listed. */
static int64_t list_arrays(const pnt_planner *p, pnt_text *text, ir_home home) {
  int64_t sum = 0;
  for (int i = 0; i < p->region->arrays.count; i++) {
    const ir_array *array = &p->region->arrays.items[i];
    const pnt_item *item = &p->items[i];
    if (item->home != home) continue;
    pnt_text_printf(text, "\n  '%s'", array->name);
    for (int d = 0; d < array->rank; d++) pnt_text_printf(text, "[%" PRId64 "]", p->plan->arrays[i].extents[d]);
    pnt_text_printf(text, " (%sline %u): %" PRId64 " bytes", array->is_overhead ? "overhead for " : "",
                    pnt_loc_written(array->loc).line, item->bytes);
    if (array->kind == IR_ARRAY_EXCLUSIVE || array->kind == IR_ARRAY_PRIVATE) pnt_text_put(text, " for all threads");
    if (item->held) pnt_text_printf(text, ", %s", item->held);
    sum = pnt_size_add(sum, item->bytes);
  }
  return sum;
}

static int64_t list_arenas(const pnt_planner *p, pnt_text *text, int level) {
  int64_t runners = pnt_planner_block_threads(p) / p->words[IR_WORD_LANES];
  int64_t team = p->arena_bytes[level][0], threads = pnt_size_mul(p->arena_bytes[level][1], runners);
  if (team > 0) {
    pnt_text_printf(text, "\n  the team's level-%d arena: ", level);
    put_bytes(text, team);
  }
  if (threads > 0) {
    pnt_text_printf(text, "\n  the level-%d arenas of %" PRId64 " thread%s at once: ", level, runners,
                    runners == 1 ? "" : "s");
    put_bytes(text, threads);
  }
  return pnt_size_add(team, threads);
}

static void list_level(const pnt_planner *p, pnt_text *text, int level) {
  int64_t sum = list_arrays(p, text, level ? IR_HOME_LEVEL1 : IR_HOME_LEVEL0);
  sum = pnt_size_add(sum, list_arenas(p, text, level));
  int64_t total = p->plan->level_bytes[level];
  if (total == PNT_TOO_LARGE) return;
  if (total > sum) pnt_text_printf(text, "\n  overhead for alignment: %" PRId64 " bytes", total - sum);
  if (total < sum)
    pnt_text_printf(text, "\n  less %" PRId64 " bytes shared by arrays that are never live together", sum - total);
}

static void describe(pnt_ctx *ctx, void *data) {
  const account *a = data;
  const pnt_planner *p = a->planner;
  const int64_t *bytes = p->plan->level_bytes;
  bool counts_level0 = !a->what || (!p->has_blocks && a->status == PNT_ERROR_MEMORY);
  pnt_text head = {.ctx = ctx}, list = {.ctx = ctx};
  pnt_text_put(&head, "a team needs ");
  put_bytes(&head, pnt_size_add(counts_level0 ? bytes[0] : 0, a->what ? bytes[1] : 0));
  if (a->what) pnt_text_printf(&head, " of scratch memory, and %s is %" PRId64 " bytes", a->what, a->limit);
  else pnt_text_printf(&head, " of level-0 scratch, and the limit is %" PRId64 " bytes", a->limit);
  if (!a->what && p->request->no_spill) pnt_text_put(&head, "; the launch forbids spilling");
  if (counts_level0) list_level(p, &list, 0);
  if (a->what) list_level(p, &list, 1);

  pnt_text message = {.ctx = ctx};
  pnt_text_put(&message, pnt_loc_describe(ctx, p->region->loc, "error", pnt_text_string(&head)));
  while (message.length > 0 && message.chars[message.length - 1] == '\n') message.chars[--message.length] = '\0';
  pnt_ctx_fail(ctx, a->status, "%s%s", pnt_text_string(&message), pnt_text_string(&list));
}

static pnt_status fail(account a) {
  pnt_ctx ctx = {0};
  pnt_status status = pnt_ctx_run(&ctx, describe, &a);
  pnt_ctx_clear(&ctx);
  return status;
}

pnt_status pnt_planner_fail_level0(const pnt_planner *p) {
  return fail((account){p, PNT_ERROR_LIMIT, NULL, p->target->shared_bytes});
}

pnt_status pnt_planner_fail_memory(const pnt_planner *p, pnt_status status, const char *what, int64_t limit) {
  bool overflows = p->plan->level_bytes[0] == PNT_TOO_LARGE || p->plan->level_bytes[1] == PNT_TOO_LARGE;
  if (overflows && status == PNT_ERROR_MEMORY)
    return pnt_fail_at(PNT_ERROR_SIZE, p->region->loc, "the size of a team's scratch overflows 64 bits");
  return fail((account){p, status, what, limit});
}
