/* Every combination of the values in lists such as tile=16,32. The last list changes fastest. */
#ifndef CLI_SWEEP_H
#define CLI_SWEEP_H

#include "options.h"

typedef struct cli_axis {
  char *text; /* the list, cut at its commas */
  const char **values;
  size_t count, position;
} cli_axis;

typedef struct cli_sweep {
  cli_settings current; /* a setting for each axis */
  cli_axis *axes;
} cli_sweep;

cli_sweep cli_sweep_create(size_t capacity);
/* Cuts `list` at the commas outside brackets and quotes, or leaves it whole if `split` is false. */
void cli_sweep_add(cli_sweep *sweep, const char *name, const char *list, bool split);
/* Saturates at SIZE_MAX. */
size_t cli_sweep_size(const cli_sweep *sweep);
/* Moves to the next combination. After the last it returns false, back at the first. */
bool cli_sweep_next(cli_sweep *sweep);
void cli_sweep_free(cli_sweep *sweep);

#endif
