/* The command line of a subcommand. One parser serves them all; each names the groups of options that it takes. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <pantile.h>

typedef enum cli_option_group {
  CLI_SOURCE = 1 << 0, /* FILE, NAME=VALUE, the kernel, the device and the build options */
  CLI_ARCH = 1 << 1,
  CLI_LAUNCH = 1 << 2, /* --grid, --block, --scratch and --no-spill */
  CLI_REPEAT = 1 << 3,
  CLI_RETRY = 1 << 4,
  CLI_SAVE = 1 << 5,
  CLI_TARGET = 1 << 6,
  CLI_JSON = 1 << 7,
  CLI_WORDS = 1 << 8, /* plain words, as in "cache info" */
  CLI_OUTPUT = 1 << 9,
  CLI_LISTS = 1 << 10 /* NAME=V1,V2: the subcommand works out the figures of each launch */
} cli_option_group;

typedef struct cli_strings {
  const char **items; /* ends with NULL */
  size_t count;
} cli_strings;

/* NAME=VALUE. */
typedef struct cli_setting {
  char *name;
  const char *value;
} cli_setting;

typedef struct cli_settings {
  cli_setting *items;
  size_t count;
} cli_settings;

typedef struct cli_options {
  const char *file, *kernel, *device, *arch, *target, *grid, *block, *output;
  cli_strings defines, include_dirs, includes, scratch, words;
  cli_settings arguments, saves;
  pnt_build_options build;
  pnt_launch_options launch;
  size_t repeat; /* 0 if not given */
  bool retry, json, help;
} cli_options;

/* `argv[0]` is the subcommand's name. Wrong usage ends the process. The options point into `argv`. */
void cli_options_parse(cli_options *options, unsigned groups, int argc, char **argv);
void cli_options_print_help(unsigned groups);
void cli_options_free(cli_options *options);

/* The value given for a name, or NULL. */
const char *cli_settings_find(const cli_settings *settings, const char *name);

/* Reads a whole string of decimal digits. */
bool cli_parse_count(const char *text, uint64_t *value);

#endif
