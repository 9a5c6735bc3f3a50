/* Steps through combinations of listed values like an odometer. */
#include "sweep.h"

#include "report.h"

#include <stdlib.h>
#include <string.h>

cli_sweep cli_sweep_create(size_t capacity) {
  return (cli_sweep){{cli_alloc(capacity, sizeof(cli_setting)), 0}, cli_alloc(capacity, sizeof(cli_axis))};
}

static void cut(cli_axis *axis) {
  int depth = 0;
  bool quoted = false;
  for (char *c = axis->text; *c; c++) {
    if (*c == '"' || *c == '\'') quoted = !quoted;
    if (quoted) continue;
    if (strchr("([{", *c)) depth++;
    if (strchr(")]}", *c)) depth--;
    if (*c != ',' || depth) continue;
    *c = 0;
    axis->values[axis->count++] = c + 1;
  }
}

void cli_sweep_add(cli_sweep *sweep, const char *name, const char *list, bool split) {
  cli_axis *axis = &sweep->axes[sweep->current.count];
  *axis = (cli_axis){cli_format("%s", list), cli_alloc(strlen(list) + 1, sizeof(char *)), 1, 0};
  axis->values[0] = axis->text;
  if (split) cut(axis);
  for (size_t i = 0; axis->count > 1 && i < axis->count; i++)
    if (!*axis->values[i]) cli_fail_usage("the list %s=%s has an empty value", name, list);
  sweep->current.items[sweep->current.count++] = (cli_setting){cli_format("%s", name), axis->values[0]};
}

size_t cli_sweep_size(const cli_sweep *sweep) {
  size_t size = 1;
  for (size_t i = 0; i < sweep->current.count; i++)
    if (__builtin_mul_overflow(size, sweep->axes[i].count, &size)) return SIZE_MAX;
  return size;
}

bool cli_sweep_next(cli_sweep *sweep) {
  for (size_t i = sweep->current.count; i--;) {
    cli_axis *axis = &sweep->axes[i];
    axis->position = (axis->position + 1) % axis->count;
    sweep->current.items[i].value = axis->values[axis->position];
    if (axis->position) return true;
  }
  return false;
}

void cli_sweep_free(cli_sweep *sweep) {
  for (size_t i = 0; i < sweep->current.count; i++) {
    free(sweep->current.items[i].name);
    free(sweep->axes[i].text);
    free(sweep->axes[i].values);
  }
  free(sweep->current.items);
  free(sweep->axes);
}
