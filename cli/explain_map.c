/* A map of one level: a row for each nest, and the bytes from left to right. The columns are cut where an array begins
 * or ends, and each piece gets at least one character, so that a scalar beside a large tile is still seen. */
#include "plan_text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 56 };

char cli_explain_symbol(size_t array) {
  static const char symbols[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz#";
  return symbols[array < sizeof symbols - 2 ? array : sizeof symbols - 2];
}

static int compare_offsets(const void *a, const void *b) {
  uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
  return (x > y) - (x < y);
}

/* Two arrays can hold a byte under one nest's number, if one lives only in the team-level code next to it. */
static char holder(const pnt_plan *plan, size_t launch, int level, size_t nest, uint64_t offset) {
  char found = '.';
  for (size_t i = 0; i < pnt_plan_launch(plan, launch)->array_count; i++) {
    const pnt_array_info *array = pnt_plan_array(plan, launch, i);
    if (array->level != level || nest < array->first_nest || nest > array->last_nest) continue;
    if (offset < array->offset || offset - array->offset >= array->bytes) continue;
    if (found != '.') return '+';
    found = cli_explain_symbol(i);
  }
  return found;
}

pnt_status cli_explain_map(FILE *out, const pnt_plan *plan, size_t launch, int level) {
  const pnt_launch_info *info = pnt_plan_launch(plan, launch);
  uint64_t total = level ? info->level1_bytes : info->level0_bytes;
  if (total == 0 || info->nest_count == 0) return PNT_OK;
  uint64_t *cuts = calloc(2 * info->array_count + 2, sizeof *cuts);
  if (!cuts) return cli_explain_out_of_memory();
  size_t count = 2;
  cuts[1] = total;
  for (size_t i = 0; i < info->array_count; i++) {
    const pnt_array_info *array = pnt_plan_array(plan, launch, i);
    if (array->level != level || array->bytes == 0) continue;
    cuts[count++] = array->offset;
    cuts[count++] = array->offset + array->bytes;
  }
  qsort(cuts, count, sizeof *cuts, compare_offsets);

  fprintf(out, "\n  level %d, bytes 0 to %" PRIu64 "\n", level, total);
  for (size_t nest = 0; nest < info->nest_count; nest++) {
    fprintf(out, "  nest %-3zu|", nest);
    for (size_t i = 0; i + 1 < count; i++) {
      if (cuts[i] == cuts[i + 1]) continue;
      int width = (int)((double)(cuts[i + 1] - cuts[i]) / (double)total * WIDTH);
      char symbol = holder(plan, launch, level, nest, cuts[i]);
      do fputc(symbol, out);
      while (--width > 0);
    }
    fputs("|\n", out);
  }
  free(cuts);
  return PNT_OK;
}
