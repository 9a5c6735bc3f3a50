/* The rules of the launch, team, thread and lane levels, as far as one function's text shows them. A helper may be
 * called at any level, so what depends on that is checked when it has been inlined. */
#include "front/parse/parser.h"

/* An earlier error may have hidden a loop, and then the level is a guess. */
static void misplaced(parser *p, pnt_loc loc, const char *what, const char *rule) {
  if (p->levels_unknown) p->is_muted = true;
  pnt_parse_error(p, loc, "%s %s", what, rule);
}

static int depth_of(const fence *f) { return f ? f->depth : 0; }

void pnt_level_add_fence(parser *p, const char *array) {
  fence *f = pnt_new(p->ctx, fence);
  *f = (fence){p->around.fence, array, depth_of(p->around.fence) + 1};
  p->around.fence = f;
}

static const char *why_not_here(const parser *p, attribute_kind kind, bool is_tile_loop) {
  code_level level = p->around.level;
  if (kind == AT_OUTER && !p->function->is_kernel)
    return "can only stand in a kernel; mark this function with @kernel, or move the loop to its caller";
  if (level == LEVEL_LANE) return "cannot stand inside a @vector loop, which is the innermost level";
  if (kind == AT_OUTER && level == LEVEL_THREAD && !(is_tile_loop && p->around.in_team_tile))
    return "cannot stand inside an @inner loop; put the @outer loops first";
  if (kind == AT_INNER && level == LEVEL_LAUNCH)
    return "must be inside an @outer loop; add one around it, or use @tile(auto, @outer, @inner)";
  if (kind == AT_VECTOR && (level == LEVEL_LAUNCH || level == LEVEL_TEAM))
    return "must be inside an @inner loop; to spread this loop over a team, use @inner";
  return NULL;
}

void pnt_level_enter_loop(parser *p, const attribute *kind, bool is_tile_loop) {
  const char *rule = why_not_here(p, kind->kind, is_tile_loop);
  if (rule) misplaced(p, kind->loc, pnt_attribute_name(kind), rule);
  p->levels_unknown |= rule != NULL;
  p->has_outer |= kind->kind == AT_OUTER;
  p->around.level = kind->kind == AT_OUTER ? LEVEL_TEAM : kind->kind == AT_INNER ? LEVEL_THREAD : LEVEL_LANE;
  p->around.in_parallel = p->around.in_loop = true;
  p->around.breaks = BREAKS_PARALLEL;
  pnt_level_add_fence(p, NULL);
}

void pnt_level_check_scratch(parser *p, const attribute *storage) {
  const char *name = pnt_attribute_name(storage);
  if (p->around.level == LEVEL_FILE || p->around.level == LEVEL_LAUNCH)
    misplaced(p, storage->loc, name, "memory belongs to a team; declare it inside the @outer loop");
  else if (p->around.level >= LEVEL_THREAD)
    misplaced(p, storage->loc, name,
              "cannot be declared inside an @inner loop; declare it before the loop, or drop the "
              "attribute for a private variable");
}

void pnt_level_check_call(parser *p, ir_builtin builtin, pnt_loc loc) {
  const char *name = pnt_builtin_info(builtin)->name;
  code_level level = p->around.level;
  if (level == LEVEL_HELPER) return;
  if (builtin == IR_THREAD_ALLOC && level == LEVEL_LANE)
    misplaced(p, loc, name, "cannot be called inside a @vector loop; call it before the loop");
  else if (builtin == IR_THREAD_ALLOC && level != LEVEL_THREAD)
    misplaced(p, loc, name, "must be called inside an @inner loop; for one block for the team, use team_alloc");
  else if (builtin == IR_TEAM_ALLOC && level > LEVEL_TEAM)
    misplaced(p, loc, name, "cannot be called inside an @inner loop; call it before the loop, or use thread_alloc");
  else if (builtin == IR_TEAM_SCAN && level > LEVEL_TEAM)
    misplaced(p, loc, name, "cannot be called inside an @inner loop; the whole team calls it, between loops");
  else if ((builtin == IR_TEAM_ALLOC || builtin == IR_TEAM_SCAN) && level < LEVEL_TEAM)
    misplaced(p, loc, name, "must be called inside an @outer loop");
}

void pnt_level_check_exit(parser *p, ir_stmt_kind kind, pnt_loc loc) {
  const surroundings *around = &p->around;
  if (kind == IR_RETURN && around->in_parallel)
    pnt_parse_error(p, loc, "cannot return from inside a parallel loop; use 'continue' to end this iteration");
  else if (kind == IR_BREAK && around->breaks == BREAKS_PARALLEL)
    pnt_parse_error(
        p, loc, "cannot break out of a parallel loop, whose iterations have no order; use 'continue' to end this one");
  else if (kind == IR_BREAK && around->breaks == BREAKS_NOTHING)
    pnt_parse_error(p, loc, "'break' is outside a loop or switch");
  else if (kind == IR_CONTINUE && !around->in_loop) pnt_parse_error(p, loc, "'continue' is outside a loop");
}

void pnt_level_check_jump(parser *p, const fence *from, const fence *to, const char *how, pnt_loc loc) {
  const fence *entered = NULL;
  bool leaves_loop = false;
  while (from != to) {
    if (from && depth_of(from) >= depth_of(to)) {
      leaves_loop |= !from->array;
      from = from->outer;
    } else {
      entered = to;
      to = to->outer;
    }
  }
  if (leaves_loop)
    pnt_parse_error(p, loc, "%s cannot leave a parallel loop; use 'continue' to end this iteration", how);
  else if (entered && !entered->array) pnt_parse_error(p, loc, "%s cannot jump into a parallel loop", how);
  else if (entered)
    pnt_parse_error(
        p, loc, "%s cannot jump past the declaration of '%s', which has a run-time extent; put it in braces of its own",
        how, entered->array);
}
