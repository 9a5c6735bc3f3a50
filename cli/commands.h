/* The subcommands. Each is a file that defines one of these and a row in the table of main.c. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "options.h"

typedef struct cli_command {
  const char *name;
  const char *operands;                   /* what follows the name in the usage line */
  const char *summary;                    /* a few words for the list of subcommands */
  const char *description, *examples;     /* whole lines for its --help */
  unsigned groups;                        /* the cli_option_group values that it takes */
  int (*run)(const cli_options *options); /* returns the exit status */
} cli_command;

extern const cli_command cli_devices, cli_run, cli_check_command, cli_explain, cli_tune, cli_emit, cli_compile,
    cli_cache;

#endif
