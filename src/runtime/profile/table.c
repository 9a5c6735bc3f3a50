/* Sums spans by kernel and device, and prints the sums, the longest first. */
#include "runtime/profile/parts.h"

#include "base/checked.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct row {
  char *name, *device;
  bool is_copy;
  int64_t count, total, least, most; /* of launches or copies; times are nanoseconds */
  int64_t level_bytes[2];            /* the most for one team */
  int64_t builds, build_time;
} row;

static row *rows;
static size_t row_count;

/* NULL if memory is exhausted. */
static row *row_of(const char *name, const char *device, bool is_copy) {
  for (row *each = rows; each && each < rows + row_count; ++each)
    if (each->is_copy == is_copy && strcmp(each->name, name) == 0 && strcmp(each->device, device) == 0) return each;
  row *more = realloc(rows, (row_count + 1) * sizeof *rows);
  if (!more) return NULL;
  rows = more;
  row *added = &rows[row_count];
  *added = (row){.name = strdup(name), .device = strdup(device), .is_copy = is_copy};
  if (added->name && added->device) return &rows[row_count++];
  free(added->name);
  free(added->device);
  return NULL;
}

void pnt_table_add(const pnt_span *span, const char *device) {
  if (span->kind == PNT_SPAN_PARSE || span->kind == PNT_SPAN_COMPILE) return;
  row *sum = row_of(span->name, device, span->kind == PNT_SPAN_COPY);
  if (!sum) return;
  if (span->kind == PNT_SPAN_BUILD) {
    ++sum->builds;
    sum->build_time += span->duration;
    return;
  }
  sum->least = sum->count++ ? pnt_min(sum->least, span->duration) : span->duration;
  sum->most = pnt_max(sum->most, span->duration);
  sum->total += span->duration;
  for (int level = 0; level < 2; ++level)
    sum->level_bytes[level] = pnt_max(sum->level_bytes[level], span->level_bytes[level]);
}

void pnt_table_forget(void) {
  for (size_t i = 0; i < row_count; ++i) {
    free(rows[i].name);
    free(rows[i].device);
  }
  free(rows);
  rows = NULL;
  row_count = 0;
}

static int compare_rows(const void *left, const void *right) {
  const row *a = left, *b = right;
  if (a->is_copy != b->is_copy) return a->is_copy - b->is_copy;
  return a->total != b->total ? (a->total < b->total) - (a->total > b->total) : strcmp(a->name, b->name);
}

static void put_row(FILE *out, const row *sum, int width) {
  int length = fprintf(out, sum->is_copy ? "(%s)" : "%s", sum->name);
  fprintf(out, "%*s  %-9s %8lld %11.3f %10.1f %10.1f %10.1f", width - length, "", sum->device, (long long)sum->count,
          (double)sum->total / 1e6, (double)sum->total / 1e3 / (double)pnt_max(sum->count, 1), (double)sum->least / 1e3,
          (double)sum->most / 1e3);
  if (!sum->is_copy)
    fprintf(out, " %9lld %9lld %6lld %9.1f", (long long)sum->level_bytes[0], (long long)sum->level_bytes[1],
            (long long)sum->builds, (double)sum->build_time / 1e6);
  fputs("\n", out);
}

/* In one write, so that the tables of several processes do not mix. */
void pnt_table_print(const pnt_process *process) {
  char *text = NULL;
  size_t size = 0;
  FILE *out = row_count ? open_memstream(&text, &size) : NULL;
  if (!out) return;
  qsort(rows, row_count, sizeof *rows, compare_rows);
  int width = (int)strlen("kernel");
  for (size_t i = 0; i < row_count; ++i)
    width = (int)pnt_max(width, (int64_t)strlen(rows[i].name) + (rows[i].is_copy ? 2 : 0));
  fprintf(out, "Pantile profile of process %d", process->id);
  if (process->rank >= 0) fprintf(out, ", rank %d", process->rank);
  fprintf(out, "\n%-*s  %-9s %8s %11s %10s %10s %10s %9s %9s %6s %9s\n", width, "kernel", "device", "launches",
          "total ms", "mean us", "min us", "max us", "level 0", "level 1", "builds", "build ms");
  for (size_t i = 0; i < row_count; ++i) put_row(out, &rows[i], width);
  if (fclose(out) == 0) fwrite(text, 1, size, stderr);
  free(text);
}
