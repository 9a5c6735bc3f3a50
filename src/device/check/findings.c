/* Gathers faults into findings, and words them.
 *
 * A finding stands for all faults of one kind that one line makes in one array. It describes the first, and counts the
 * rest. Two lines that race with each other in both orders make one finding. */
#include "device/check/run.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

/* An address this near to zero is taken for an element of a null pointer. */
#define NULL_REACH (INT64_C(1) << 32)

typedef enum fault_kind {
  RACE,
  OUT_OF_BOUNDS,
  UNINITIALIZED,
  NULL_POINTER,
  MISALIGNED,
  AFTER_SCOPE,
  DIVISION
} fault_kind;

static const char *const kind_names[] = {"race",       "out-of-bounds",   "uninitialized",   "null",
                                         "misaligned", "use-after-scope", "division-by-zero"};
static const char *const action_names[] = {"read", "write", "atomic", "division"};
static const char *const verbs[] = {"reads", "writes", "atomically updates", "divides"};

typedef struct check_finding {
  pnt_finding_info info;
  pnt_access_info access, earlier;
  fault_kind kind;
  pnt_loc line, earlier_line;
} check_finding;

/* One bad access. */
typedef struct fault {
  check_run *run;
  fault_kind kind;
  check_stamp stamp, earlier;
  pnt_tagged pointer;
  bool is_same_value;
  bool is_subscript; /* then the pointer is to the array */
  int64_t index, extent;

  const pnt_site *site;
  const check_object *object;
  const pnt_origin *origin; /* NULL if the pointer has none */
} fault;

/* ---- Who, and what ---- */

static const char *spell_point(pnt_ctx *ctx, const int64_t *at, int depth) {
  if (depth == 1) return pnt_format(ctx, "%" PRId64, at[0]);
  if (depth == 2) return pnt_format(ctx, "(%" PRId64 ", %" PRId64 ")", at[0], at[1]);
  return pnt_format(ctx, "(%" PRId64 ", %" PRId64 ", %" PRId64 ")", at[0], at[1], at[2]);
}

/* Fills in `info`, and gives "lane 1 of thread (2, 0) of team 3". */
static const char *describe_access(pnt_ctx *ctx, const check_run *run, check_stamp stamp, pnt_access_info *info) {
  const pnt_site *site = pnt_stamp_site(run, stamp);
  const int64_t *teams = run->job->teams;
  check_actor actor = pnt_check_actor_at(run, stamp);
  pnt_loc loc = pnt_loc_written(site->loc);
  *info = (pnt_access_info){
      .action = action_names[site->action],
      .file = pnt_format(ctx, "%s", loc.source ? loc.source->path : ""),
      .line = (int)loc.line,
      .team_depth = (size_t)run->job->map->team_depth,
      .thread_depth = (size_t)actor.depth,
      .team = {actor.team % teams[0], actor.team / teams[0] % teams[1], actor.team / teams[0] / teams[1]},
      .lane = actor.lane};
  const char *who = pnt_format(ctx, "team %s", spell_point(ctx, info->team, run->job->map->team_depth));
  if (actor.thread < 0) return who;
  pnt_actor_thread(&actor, info->thread);
  who = pnt_format(ctx, "thread %s of %s", spell_point(ctx, info->thread, actor.depth), who);
  return actor.lane < 0 ? who : pnt_format(ctx, "lane %" PRId64 " of %s", actor.lane, who);
}

static int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b < 0); }

/* The array's name with the first `rank` subscripts of the pointer's element. Gives the bytes that are left over. */
static int64_t put_subscripts(pnt_text *text, const fault *f, int rank) {
  int64_t offset = (int64_t)(f->pointer - f->object->start);
  pnt_text_put(text, f->origin->name);
  for (int d = 0; d < rank; ++d) {
    int64_t stride = f->origin->element_bytes;
    for (int k = d + 1; k < f->origin->rank; ++k) stride *= pnt_origin_extents(f->run, f->origin)[k];
    int64_t index = stride ? floor_divide(offset, stride) : 0;
    pnt_text_printf(text, "[%" PRId64 "]", index);
    offset -= index * stride;
  }
  return offset;
}

static const char *spell_element(pnt_ctx *ctx, const fault *f) {
  pnt_text text = {.ctx = ctx};
  const pnt_site *site = f->site;
  bool is_declared = f->is_subscript && site->dimension >= 0;
  int64_t rest = put_subscripts(&text, f, is_declared ? site->dimension : f->origin->rank);
  bool is_member = site->members && site->record_bytes == (uint64_t)f->origin->element_bytes && rest >= 0 &&
                   (uint64_t)rest < site->record_bytes;
  if (is_member) pnt_text_put(&text, site->members);
  if (is_declared || (is_member && f->is_subscript)) pnt_text_printf(&text, "[%" PRId64 "]", f->index);
  else if (rest && !is_member)
    pnt_text_printf(&text, " %c %jd byte%s", rest < 0 ? '-' : '+', imaxabs(rest), imaxabs(rest) == 1 ? "" : "s");
  return pnt_text_string(&text);
}

/* ---- Why, and the cure ---- */

typedef struct wording {
  const char *title;
  const char *remark; /* ends the first line */
  const char *note;   /* stands at the earlier access, or else at the origin; may be NULL */
  const char *cure;
} wording;

static wording word_race(pnt_ctx *ctx, const fault *f, check_finding *finding) {
  const check_run *run = f->run;
  const pnt_site *other = pnt_stamp_site(run, f->earlier);
  const char *who = describe_access(ctx, run, f->earlier, &finding->earlier);
  finding->info.earlier = &finding->earlier;
  finding->earlier_line = pnt_loc_written(other->loc);

  bool of_teams = f->earlier < run->team_began, of_lanes = pnt_span_holds(run->lanes, f->earlier);
  bool of_nests = !of_teams && !of_lanes && !pnt_span_holds(run->threads, f->earlier);
  bool both_write = f->site->action == PNT_ACTION_WRITE && other->action == PNT_ACTION_WRITE;
  const char *order = of_teams   ? "teams run in no set order"
                      : of_lanes ? "the lanes of a @vector loop run in no set order"
                      : of_nests ? "its nest has no barrier"
                                 : "the threads of a nest run in no set order";
  const char *cure = NULL;
  if (of_nests) cure = "remove @nobarrier from that nest";
  else if (f->site->is_update && other->is_update)
    cure = of_teams ? "use `@atomic` for every update" : "use `@atomic` for every update, or `@reduce` into a variable";
  else if (both_write)
    cure = pnt_format(ctx, "let one %s write it, or give each an element of its own",
                      of_teams   ? "team"
                      : of_lanes ? "lane"
                                 : "thread");
  else if (of_teams) cure = "split the work into two @outer nests, or write the results to another buffer";
  else if (of_lanes) cure = "split the @vector loop here, so that one loop reads and another writes";
  else cure = "split the nest here, so that one nest reads and another writes";
  return (wording){"race", "", pnt_format(ctx, "%s %s it here, and %s", who, verbs[other->action], order), cure};
}

static wording word_out_of_bounds(pnt_ctx *ctx, const fault *f) {
  const char *title = "out of bounds", *cure = "guard the access with `if`, or make the array larger";
  if (f->is_subscript)
    return (wording){title,
                     pnt_format(ctx, ", but the subscript is %" PRId64 " and its extent %" PRId64, f->index, f->extent),
                     NULL, cure};
  if (!f->origin)
    return (wording){title, ", which lies in no buffer of this device and in no scratch", NULL,
                     "use only pointers into buffers and scratch"};
  const pnt_origin *origin = f->origin;
  if (origin->kind == PNT_ORIGIN_CONSTANT && f->site->action != PNT_ACTION_READ)
    return (wording){title, ", which is read-only", NULL, "write to a copy"};
  if (origin->kind == PNT_ORIGIN_EXCLUSIVE)
    return (wording){title, ", which is not in its own copy of the exclusive", NULL,
                     "keep to the thread's own copy, or make the array @shared"};
  bool is_whole = f->site->bytes > 0 && f->site->bytes == (uint64_t)origin->element_bytes;
  uint64_t size = is_whole ? f->object->bytes / f->site->bytes : f->object->bytes;
  if (origin->kind == PNT_ORIGIN_BUFFER) cure = "guard the access with `if`, or pass a larger buffer";
  if (origin->kind == PNT_ORIGIN_EXTERN) cure = "guard the access with `if`, or give the launch more level-0 scratch";
  return (wording){title,
                   pnt_format(ctx, ", but '%s' has %" PRIu64 " %s%s", origin->name, size, is_whole ? "element" : "byte",
                              size == 1 ? "" : "s"),
                   NULL, cure};
}

static wording word_unset(const fault *f) {
  const char *title = "uninitialized";
  if (f->origin && f->origin->kind == PNT_ORIGIN_EXCLUSIVE)
    return (wording){title, ", which this thread never set", NULL,
                     "give the exclusive an initializer, or set it in this thread first"};
  if (f->origin && pnt_origin_is_common(f->origin))
    return (wording){title, ", which this team never wrote", NULL,
                     "write every element that is read, in an earlier nest; scratch starts undefined"};
  return (wording){title, ", which was never set", NULL, "give it a value first"};
}

static wording word_null(const fault *f) {
  const char *title = "null pointer";
  if (!f->origin) return (wording){title, "", NULL, "test the pointer first"};
  if (f->origin->kind == PNT_ORIGIN_BUFFER)
    return (wording){title, ", but the buffer is null", NULL, "pass a buffer, or test the pointer first"};
  return (wording){title, ", but its allocation failed", "it is allocated here",
                   "test the pointer first, or give the launch a larger arena"};
}

static wording word(pnt_ctx *ctx, const fault *f, check_finding *finding) {
  switch (f->kind) {
  case RACE: return word_race(ctx, f, finding);
  case OUT_OF_BOUNDS: return word_out_of_bounds(ctx, f);
  case UNINITIALIZED: return word_unset(f);
  case NULL_POINTER: return word_null(f);
  case MISALIGNED:
    return (wording){"misaligned access",
                     pnt_format(ctx, " as a type that must be aligned to %" PRIu64 " bytes", f->site->align_mask + 1),
                     NULL, "round the offset up to a multiple of the type's alignment"};
  case AFTER_SCOPE:
    return (wording){"use after scope", ", whose block has ended", "it comes from here",
                     "declare or allocate it in a block that holds all its uses"};
  default: return (wording){"division by zero", "", NULL, "test the divisor first"};
  }
}

static void add_finding(pnt_ctx *ctx, void *data) {
  const fault *f = data;
  check_finding *finding = pnt_new(ctx, check_finding);
  finding->kind = f->kind;
  finding->line = pnt_loc_written(f->site->loc);
  pnt_finding_info *info = &finding->info;
  *info = (pnt_finding_info){
      .kind = kind_names[f->kind], .count = 1, .same_value = f->is_same_value, .access = &finding->access};
  const char *what = f->kind == DIVISION       ? "an integer by zero"
                     : f->kind == NULL_POINTER ? "through NULL"
                     : f->is_subscript         ? "an array"
                                               : pnt_format(ctx, "address %#lx", f->pointer);
  if (f->origin) {
    info->array = pnt_format(ctx, "%s", f->origin->name);
    what = info->element = spell_element(ctx, f);
  }
  wording words = word(ctx, f, finding);
  const char *who = describe_access(ctx, f->run, f->stamp, &finding->access);
  info->cure = words.cure;
  info->text =
      pnt_loc_describe(ctx, f->site->loc, "error",
                       pnt_format(ctx, "%s: %s %s %s%s", words.title, who, verbs[f->site->action], what, words.remark));
  if (words.note && f->origin) {
    pnt_loc loc = f->earlier ? pnt_stamp_site(f->run, f->earlier)->loc : f->origin->loc;
    info->text = pnt_format(ctx, "%s\n%s", info->text, pnt_loc_describe(ctx, loc, "note", words.note));
  }
  pnt_push(ctx, &f->run->job->findings->list, finding);
}

/* ---- Gathering ---- */

static bool is_same_line(pnt_loc a, pnt_loc b) { return a.line == b.line && a.source == b.source; }

static check_finding *find_finding(const fault *f) {
  const pnt_findings *findings = f->run->job->findings;
  pnt_loc line = pnt_loc_written(f->site->loc);
  check_finding *mirror = NULL;
  for (int i = 0; i < findings->list.count; ++i) {
    check_finding *finding = findings->list.items[i];
    bool is_mirror = f->earlier && is_same_line(finding->earlier_line, line) &&
                     is_same_line(finding->line, pnt_loc_written(pnt_stamp_site(f->run, f->earlier)->loc));
    if (finding->kind != f->kind || (!is_mirror && !is_same_line(finding->line, line))) continue;
    const char *array = finding->info.array;
    if (f->origin && array ? strcmp(array, f->origin->name) != 0 : f->origin || array) continue;
    if (is_same_line(finding->line, line)) return finding;
    mirror = finding;
  }
  return mirror;
}

static void report(fault f) {
  f.site = pnt_stamp_site(f.run, f.stamp);
  f.object = pnt_check_object_of(f.run, f.pointer);
  f.origin = f.object->origin;
  check_finding *finding = find_finding(&f);
  if (finding) {
    ++finding->info.count;
    finding->info.same_value &= f.is_same_value;
    return;
  }
  pnt_status status = pnt_ctx_run(&f.run->job->findings->ctx, add_finding, &f);
  if (status != PNT_OK) pnt_ctx_escape(&f.run->ctx, status);
}

void pnt_report_race(check_run *run, check_stamp stamp, pnt_tagged pointer, check_stamp earlier, bool is_same_value) {
  report((fault){run, RACE, stamp, earlier, pointer, .is_same_value = is_same_value});
}

void pnt_report_unset(check_run *run, check_stamp stamp, pnt_tagged pointer) {
  report((fault){run, UNINITIALIZED, stamp, .pointer = pointer});
}

void pnt_report_refused(check_run *run, check_stamp stamp, pnt_tagged pointer) {
  const check_object *object = pnt_check_object_of(run, pointer);
  const pnt_site *site = pnt_stamp_site(run, stamp);
  uint64_t offset = pointer - object->start;
  bool is_inside = offset < object->bytes && object->bytes - offset >= site->bytes;
  bool is_null = object->state == CHECK_NULL || pointer + NULL_REACH < 2 * NULL_REACH;
  fault_kind kind = is_null                                     ? NULL_POINTER
                    : object->state == CHECK_ENDED              ? AFTER_SCOPE
                    : is_inside && (pointer & site->align_mask) ? MISALIGNED
                                                                : OUT_OF_BOUNDS;
  report((fault){run, kind, stamp, .pointer = pointer});
}

void pnt_report_subscript(check_run *run, check_stamp stamp, pnt_tagged array, int64_t index, int64_t extent) {
  report((fault){run, OUT_OF_BOUNDS, stamp, .pointer = array, .is_subscript = true, .index = index, .extent = extent});
}

void pnt_report_division(check_run *run, check_stamp stamp) { report((fault){run, DIVISION, .stamp = stamp}); }

/* ---- The whole ---- */

typedef struct summing {
  pnt_findings *findings;
  const char *kernel;
} summing;

static void sum_up(pnt_ctx *ctx, void *data) {
  const summing *all = data;
  pnt_text whole = {.ctx = ctx};
  int count = all->findings->list.count;
  for (int i = 0; i < count; ++i) {
    pnt_finding_info *info = &all->findings->list.items[i]->info;
    const char *times = info->count == 1 ? "once" : pnt_format(ctx, "%" PRIu64 " times", info->count);
    info->text =
        pnt_format(ctx, "%s\n  This happened %s.%s\n  Cure: %s.", info->text, times,
                   info->same_value ? " The values written were the same, but that is a race too." : "", info->cure);
    pnt_text_printf(&whole, "%s\n\n", info->text);
  }
  pnt_ctx_fail(ctx, PNT_ERROR_FINDINGS, "%s%d finding%s in kernel '%s'", pnt_text_string(&whole), count,
               count == 1 ? "" : "s", all->kernel);
}

pnt_status pnt_findings_report(pnt_findings *findings, const char *kernel) {
  return findings->list.count ? pnt_ctx_run(&findings->ctx, sum_up, &(summing){findings, kernel}) : PNT_OK;
}

const pnt_finding_info *pnt_findings_get(const pnt_findings *findings, size_t index) {
  return index < (size_t)findings->list.count ? &findings->list.items[index]->info : NULL;
}
