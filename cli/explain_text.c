/* The plan for people. Launches that a loop repeats with the same plan are shown once. */
#include "explain.h"
#include "report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SHOWN = 16 };

static const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

static void print_teams(const pnt_launch_info *launch, const pnt_device_info *device) {
  printf("  teams      %" PRIu64 ", at most %" PRIu64 " at once\n", launch->teams, launch->resident_teams);
  if (launch->threads) printf("  threads    %" PRIu64 " a team, ", launch->threads);
  else printf("  threads    0 or not known at launch, ");
  if (!strcmp(device->name, "cpu")) printf("in turn on one worker\n");
  else
    printf("on a block of %" PRIu32 " x %" PRIu32 " x %" PRIu32 "%s\n", launch->block[0], launch->block[1],
           launch->block[2], launch->strided ? ", strided" : "");
  printf("  level 0    %" PRIu64 " bytes a team", launch->level0_bytes);
  if (device->shared_bytes) printf(", of %" PRIu64, device->shared_bytes);
  printf("\n  level 1    %" PRIu64 " bytes a team", launch->level1_bytes);
  if (launch->level1_bytes)
    printf(", %s for those at once", cli_bytes(launch->level1_bytes * launch->resident_teams).text);
  putchar('\n');
  if (launch->limited_by)
    printf("  occupancy  %" PRIu32 " team%s a multiprocessor, limited by %s (registers are not counted)\n",
           launch->teams_per_sm, plural(launch->teams_per_sm), launch->limited_by);
  printf("  variant    %s\n", launch->specialized ? "specialised" : "general");
}

static void note_reason(size_t nest, const char *reason, void *reasons) {
  ((char **)reasons)[nest] = cli_format("%s", reason);
}

static void print_nests(const pnt_plan *plan, size_t launch, bool is_cpu) {
  const pnt_launch_info *info = pnt_plan_launch(plan, launch);
  char **reasons = cli_alloc(info->nest_count + 1, sizeof *reasons);
  cli_check(pnt_plan_scalar_nests(plan, launch, note_reason, (void *)reasons));
  for (size_t i = 0; i < info->nest_count; i++) {
    const pnt_nest_info *nest = pnt_plan_nest(plan, launch, i);
    printf("%s  nest %-6zuline %d: ", i == 0 ? "\n" : "", i, nest->line);
    for (size_t axis = 0; axis < nest->depth; axis++) {
      if (nest->threads[axis] < 0) printf("%s?", axis ? " x " : "");
      else printf("%s%" PRId64, axis ? " x " : "", nest->threads[axis]);
    }
    printf(" threads%s", nest->flattened ? ", flattened" : "");
    if (info->strided && nest->passes > 1) printf(", in %" PRIu64 " passes", nest->passes);
    if (reasons[i]) printf(", not vectorised: %s", reasons[i]);
    else if (is_cpu) printf(", vectorised");
    putchar('\n');
    free(reasons[i]);
  }
  free((void *)reasons);
}

static char *spell_array(const pnt_array_info *array) {
  char *text = cli_format("%s", array->name);
  for (size_t d = 0; d < array->rank; d++) {
    char *longer = cli_format("%s[%" PRId64 "]", text, array->extents[d]);
    free(text);
    text = longer;
  }
  return text;
}

static int name_width(const pnt_plan *plan, size_t launch) {
  size_t width = strlen("array");
  for (size_t i = 0; i < pnt_plan_launch(plan, launch)->array_count; i++) {
    char *name = spell_array(pnt_plan_array(plan, launch, i));
    if (strlen(name) > width) width = strlen(name);
    free(name);
  }
  return (int)width;
}

static void print_arrays(const pnt_plan *plan, size_t launch) {
  size_t count = pnt_plan_launch(plan, launch)->array_count;
  if (count == 0) return;
  int width = name_width(plan, launch);
  printf("\n    %-*s  %-9s  %9s  %10s  %10s  %s\n", width, "array", "kind", "level", "offset", "bytes", "nests");
  for (size_t i = 0; i < count; i++) {
    const pnt_array_info *array = pnt_plan_array(plan, launch, i);
    char *name = spell_array(array);
    printf("  %c %-*s  %-9s  ", cli_explain_symbol(i), width, name, array->kind);
    if (array->level < 0) printf("%9s  %10s", "registers", "");
    else printf("%9d  %10" PRIu64, array->level, array->offset);
    printf("  %10" PRIu64 "  %zu", array->bytes, array->first_nest);
    if (array->last_nest > array->first_nest) printf("-%zu", array->last_nest);
    putchar('\n');
    free(name);
  }
  for (size_t i = 0; i < count; i++) {
    const pnt_array_info *array = pnt_plan_array(plan, launch, i);
    if (array->spilled) printf("  '%s' spilled to level 1: %s\n", array->name, array->spilled);
  }
}

static void print_conflict(const pnt_conflict_info *conflict, void *count) {
  if ((*(size_t *)count)++ == 0) puts("\n  bank conflicts");
  printf("  %s:%d: %s '%s': ", conflict->file, conflict->line, conflict->is_write ? "write to" : "read of",
         conflict->array);
  if (!conflict->ways) puts("unknown, as its index depends on data");
  else if (!conflict->padding) printf("%" PRIu32 "-way conflict\n", conflict->ways);
  else printf("%" PRIu32 "-way conflict; pad its last extent by %" PRIu32 "\n", conflict->ways, conflict->padding);
}

static void print_launch(const cli_job *job, const pnt_plan *plan, size_t index, size_t repeats) {
  const pnt_launch_info *launch = pnt_plan_launch(plan, index);
  printf("\nlaunch %zu, line %d", index, launch->line);
  if (repeats) printf(", and %zu more like it", repeats);
  putchar('\n');
  print_teams(launch, pnt_device_get_info(job->device));
  print_nests(plan, index, cli_explain_is_cpu(job));
  print_arrays(plan, index);
  cli_explain_map(plan, index, 0);
  cli_explain_map(plan, index, 1);
  size_t conflicts = 0;
  cli_check(pnt_plan_conflicts(plan, index, print_conflict, &conflicts));
  if (!conflicts && launch->limited_by && launch->level0_bytes) puts("\n  no bank conflicts");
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

void cli_explain_text(const cli_job *job, const pnt_plan *plan) {
  size_t count = pnt_plan_launch_count(plan), shown[MOST_SHOWN], repeats[MOST_SHOWN] = {0}, kinds = 0, left_out = 0;
  for (size_t i = 0; i < count; i++) {
    size_t kind = 0;
    while (kind < kinds && !are_alike(plan, shown[kind], i)) kind++;
    if (kind < kinds) repeats[kind]++;
    else if (kinds < MOST_SHOWN) shown[kinds++] = i;
    else left_out++;
  }
  printf("%s on %s: %zu launch%s\n", job->kernel_name, pnt_device_get_info(job->device)->name, count,
         count == 1 ? "" : "es");
  for (size_t kind = 0; kind < kinds; kind++) print_launch(job, plan, shown[kind], repeats[kind]);
  if (left_out) printf("\n%zu more are not shown; --json lists them all\n", left_out);
}
