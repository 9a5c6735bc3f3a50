#include "figures.h"

#include "report.h"

#include <stdlib.h>
#include <string.h>

typedef struct names {
  const cli_options *options;
  const cli_settings *scalars, *macros;
} names;

static const char *value_of(const names *known, const char *name) {
  const char *value = cli_settings_find(known->scalars, name);
  if (value || known->macros) return value ? value : cli_settings_find(known->macros, name);
  size_t length = strlen(name);
  for (const char *const *define = known->options->defines.items; *define; define++)
    if (!strncmp(*define, name, length) && (*define)[length] == '=') value = *define + length + 1;
  return value;
}

static bool read_factor(const names *known, const char **text, uint64_t *factor) {
  size_t length = strcspn(*text, "*/,:");
  char *word = cli_format("%.*s", (int)length, *text);
  const char *value = value_of(known, word);
  bool is_read = cli_parse_count(value ? value : word, factor);
  free(word);
  *text += length;
  return is_read;
}

static bool read_product(const names *known, const char **text, uint64_t *product) {
  if (!read_factor(known, text, product)) return false;
  while (**text == '*' || **text == '/') {
    bool divides = *(*text)++ == '/';
    uint64_t factor = 0;
    if (!read_factor(known, text, &factor) || (divides && !factor)) return false;
    if (divides) *product = *product / factor + (*product % factor != 0);
    else if (__builtin_mul_overflow(*product, factor, product)) return false;
  }
  return true;
}

/* Gives how many products the list has, or 0 if it is no such list or has more than three. */
static int read_list(const names *known, const char *text, char separator, uint64_t figures[3]) {
  for (int count = 0; count < 3 && read_product(known, &text, &figures[count++]); text++)
    if (*text != separator) return *text ? 0 : count;
  return 0;
}

static void read_sizes(const names *known, const char *option, const char *text, uint32_t sizes[3]) {
  uint64_t figures[3] = {1, 1, 1};
  bool is_valid = read_list(known, text, ',', figures);
  for (int axis = 0; axis < 3; axis++) {
    is_valid &= figures[axis] >= 1 && figures[axis] <= INT32_MAX;
    sizes[axis] = (uint32_t)figures[axis];
  }
  if (!is_valid)
    cli_fail_usage("%s takes X[,Y[,Z]], each from 1 to %d, as in 16,16 or n/256, not '%s'", option, INT32_MAX, text);
}

static void read_scratch(const names *known, const char *text, pnt_launch_options *launch) {
  uint64_t figures[3] = {0};
  if (read_list(known, text, ':', figures) < 2 || figures[0] > 1)
    cli_fail_usage("--scratch takes LEVEL:PER_TEAM[:PER_THREAD] with level 0 or 1, as in 0:4096, not '%s'", text);
  launch->scratch[figures[0]] = (pnt_scratch){figures[1], figures[2]};
}

pnt_launch_options cli_figures_evaluate(const cli_options *options, const cli_settings *scalars,
                                        const cli_settings *macros) {
  names known = {options, scalars, macros};
  pnt_launch_options launch = options->launch;
  if (options->grid) read_sizes(&known, "--grid", options->grid, launch.grid);
  if (options->block) read_sizes(&known, "--block", options->block, launch.block);
  for (size_t i = 0; i < options->scratch.count; i++) read_scratch(&known, options->scratch.items[i], &launch);
  return launch;
}
