/* The plan for people. Launches that a loop repeats with the same plan are shown once. */
#include "plan_text.h"
#include "units.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SHOWN = 16 };

static const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

bool cli_explain_is_cpu(const pnt_device_info *device) { return strcmp(device->name, "cpu") == 0; }

static void print_teams(FILE *out, const pnt_launch_info *launch, const pnt_device_info *device) {
  fprintf(out, "  teams      %" PRIu64 ", at most %" PRIu64 " at once\n", launch->teams, launch->resident_teams);
  if (launch->threads) fprintf(out, "  threads    %" PRIu64 " a team, ", launch->threads);
  else fprintf(out, "  threads    0 or not known at launch, ");
  if (cli_explain_is_cpu(device)) fprintf(out, "in turn on one worker\n");
  else
    fprintf(out, "on a block of %" PRIu32 " x %" PRIu32 " x %" PRIu32 "%s\n", launch->block[0], launch->block[1],
            launch->block[2], launch->strided ? ", strided" : "");
  fprintf(out, "  level 0    %" PRIu64 " bytes a team", launch->level0_bytes);
  if (device->shared_bytes) fprintf(out, ", of %" PRIu64, device->shared_bytes);
  fprintf(out, "\n  level 1    %" PRIu64 " bytes a team", launch->level1_bytes);
  if (launch->level1_bytes)
    fprintf(out, ", %s for those at once", cli_bytes(launch->level1_bytes * launch->resident_teams).text);
  fputc('\n', out);
  if (launch->limited_by)
    fprintf(out, "  occupancy  %" PRIu32 " team%s a multiprocessor, limited by %s (registers are not counted)\n",
            launch->teams_per_sm, plural(launch->teams_per_sm), launch->limited_by);
  fprintf(out, "  variant    %s\n", launch->specialized ? "specialised" : "general");
}

static void note_reason(size_t nest, const char *reason, void *reasons) { ((char **)reasons)[nest] = strdup(reason); }

static pnt_status print_nests(FILE *out, const pnt_plan *plan, size_t launch, bool is_cpu) {
  const pnt_launch_info *info = pnt_plan_launch(plan, launch);
  char **reasons = calloc(info->nest_count + 1, sizeof *reasons);
  if (!reasons) return cli_explain_out_of_memory();
  pnt_status status = pnt_plan_scalar_nests(plan, launch, note_reason, (void *)reasons);
  for (size_t i = 0; i < info->nest_count; i++) {
    const pnt_nest_info *nest = pnt_plan_nest(plan, launch, i);
    fprintf(out, "%s  nest %-6zuline %d: ", i == 0 ? "\n" : "", i, nest->line);
    for (size_t axis = 0; axis < nest->depth; axis++) {
      if (nest->threads[axis] < 0) fprintf(out, "%s?", axis ? " x " : "");
      else fprintf(out, "%s%" PRId64, axis ? " x " : "", nest->threads[axis]);
    }
    fprintf(out, " threads%s", nest->flattened ? ", flattened" : "");
    if (info->strided && nest->passes > 1) fprintf(out, ", in %" PRIu64 " passes", nest->passes);
    if (reasons[i]) fprintf(out, ", not vectorised: %s", reasons[i]);
    else if (is_cpu && status == PNT_OK) fprintf(out, ", vectorised");
    fputc('\n', out);
    free(reasons[i]);
  }
  free((void *)reasons);
  return status;
}

/* Gives the length of the name with its extents; with a NULL `out`, that is all that it does. */
static int print_name(FILE *out, const pnt_array_info *array) {
  int length = (int)strlen(array->name);
  if (out) fputs(array->name, out);
  for (size_t d = 0; d < array->rank; d++) {
    char extent[32];
    length += snprintf(extent, sizeof extent, "[%" PRId64 "]", array->extents[d]);
    if (out) fputs(extent, out);
  }
  return length;
}

static int name_width(const pnt_plan *plan, size_t launch) {
  int width = (int)strlen("array");
  for (size_t i = 0; i < pnt_plan_launch(plan, launch)->array_count; i++) {
    int length = print_name(NULL, pnt_plan_array(plan, launch, i));
    if (length > width) width = length;
  }
  return width;
}

static void print_arrays(FILE *out, const pnt_plan *plan, size_t launch) {
  size_t count = pnt_plan_launch(plan, launch)->array_count;
  if (count == 0) return;
  int width = name_width(plan, launch);
  fprintf(out, "\n    %-*s  %-9s  %9s  %10s  %10s  %s\n", width, "array", "kind", "level", "offset", "bytes", "nests");
  for (size_t i = 0; i < count; i++) {
    const pnt_array_info *array = pnt_plan_array(plan, launch, i);
    fprintf(out, "  %c ", cli_explain_symbol(i));
    int length = print_name(out, array);
    fprintf(out, "%*s  %-9s  ", width - length, "", array->kind);
    if (array->level < 0) fprintf(out, "%9s  %10s", "registers", "");
    else fprintf(out, "%9d  %10" PRIu64, array->level, array->offset);
    fprintf(out, "  %10" PRIu64 "  %zu", array->bytes, array->first_nest);
    if (array->last_nest > array->first_nest) fprintf(out, "-%zu", array->last_nest);
    fputc('\n', out);
  }
  for (size_t i = 0; i < count; i++) {
    const pnt_array_info *array = pnt_plan_array(plan, launch, i);
    if (array->spilled) fprintf(out, "  '%s' spilled to level 1: %s\n", array->name, array->spilled);
  }
}

typedef struct conflict_list {
  FILE *out;
  size_t count;
} conflict_list;

static void print_conflict(const pnt_conflict_info *conflict, void *data) {
  conflict_list *list = data;
  FILE *out = list->out;
  if (list->count++ == 0) fputs("\n  bank conflicts\n", out);
  fprintf(out, "  %s:%d: %s '%s': ", conflict->file, conflict->line, conflict->is_write ? "write to" : "read of",
          conflict->array);
  if (!conflict->ways) fputs("unknown, as its index depends on data\n", out);
  else if (!conflict->padding) fprintf(out, "%" PRIu32 "-way conflict\n", conflict->ways);
  else
    fprintf(out, "%" PRIu32 "-way conflict; pad its last extent by %" PRIu32 "\n", conflict->ways, conflict->padding);
}

static pnt_status print_launch(FILE *out, const pnt_device_info *device, const pnt_plan *plan, size_t index,
                               size_t repeats) {
  const pnt_launch_info *launch = pnt_plan_launch(plan, index);
  fprintf(out, "\nlaunch %zu, line %d", index, launch->line);
  if (repeats) fprintf(out, ", and %zu more like it", repeats);
  fputc('\n', out);
  print_teams(out, launch, device);
  pnt_status status = print_nests(out, plan, index, cli_explain_is_cpu(device));
  if (status != PNT_OK) return status;
  print_arrays(out, plan, index);
  for (int level = 0; level < 2 && status == PNT_OK; level++) status = cli_explain_map(out, plan, index, level);
  conflict_list conflicts = {out, 0};
  if (status == PNT_OK) status = pnt_plan_conflicts(plan, index, print_conflict, &conflicts);
  if (status == PNT_OK && !conflicts.count && launch->limited_by && launch->level0_bytes)
    fputs("\n  no bank conflicts\n", out);
  return status;
}

static bool are_alike(const pnt_plan *plan, size_t first, size_t second) {
  const pnt_launch_info *a = pnt_plan_launch(plan, first), *b = pnt_plan_launch(plan, second);
  bool alike = a->line == b->line && a->teams == b->teams && a->hardware_threads == b->hardware_threads &&
               a->nest_count == b->nest_count && a->array_count == b->array_count;
  for (size_t i = 0; alike && i < a->nest_count; i++)
    alike =
        !memcmp(pnt_plan_nest(plan, first, i)->threads, pnt_plan_nest(plan, second, i)->threads, 3 * sizeof(int64_t));
  for (size_t i = 0; alike && i < a->array_count; i++) {
    const pnt_array_info *x = pnt_plan_array(plan, first, i), *y = pnt_plan_array(plan, second, i);
    alike = x->name == y->name && x->bytes == y->bytes && x->rank == y->rank &&
            (x->rank == 0 || !memcmp(x->extents, y->extents, x->rank * sizeof *x->extents));
  }
  return alike;
}

pnt_status cli_explain_text(FILE *out, const char *kernel, const pnt_device_info *device, const pnt_plan *plan) {
  size_t count = pnt_plan_launch_count(plan), shown[MOST_SHOWN], repeats[MOST_SHOWN] = {0}, kinds = 0, left_out = 0;
  for (size_t i = 0; i < count; i++) {
    size_t kind = 0;
    while (kind < kinds && !are_alike(plan, shown[kind], i)) kind++;
    if (kind < kinds) repeats[kind]++;
    else if (kinds < MOST_SHOWN) shown[kinds++] = i;
    else left_out++;
  }
  fprintf(out, "%s on %s: %zu launch%s\n", kernel, device->name, count, count == 1 ? "" : "es");
  pnt_status status = PNT_OK;
  for (size_t kind = 0; kind < kinds && status == PNT_OK; kind++)
    status = print_launch(out, device, plan, shown[kind], repeats[kind]);
  if (left_out) fprintf(out, "\n%zu more are not shown; --json lists them all\n", left_out);
  return status;
}
