/* The `pantile` command: finds the subcommand, parses its options and runs it. */
#include "commands.h"
#include "report.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const cli_command *const commands[] = {&cli_devices, &cli_run,  &cli_check_command, &cli_explain,
                                              &cli_tune,    &cli_emit, &cli_compile,       &cli_cache};
enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static void print_overview(FILE *out) {
  fputs("Pantile runs block-cooperative kernels on CPUs and GPUs, with scratch sized at run time.\n\nUsage:\n", out);
  for (size_t i = 0; i < COMMAND_COUNT; i++)
    fprintf(out, "  pantile %-7s %-46s %s\n", commands[i]->name, commands[i]->operands, commands[i]->summary);
  fputs("  pantile --version\n\n"
        "Examples:\n"
        "  pantile run  transpose.okl rows=300 cols=200 tile=32 in=iota:60000 out=zeros:60000\n"
        "  pantile tune transpose.okl rows=300 cols=200 tile=16,32,64 in=iota:60000 out=zeros:60000\n"
        "  pantile explain transpose.okl --arch sm_90 rows=300 cols=200 tile=32\n"
        "  pantile emit transpose.okl --target cuda\n\n"
        "'pantile COMMAND --help' lists a command's options. Exit status: 0 done, 1 error, 2 wrong usage,\n"
        "3 the checker found faults.\n",
        out);
}

static void print_help(const cli_command *command) {
  printf("Usage: pantile %s %s\n\n%s\nOptions:\n", command->name, command->operands, command->description);
  cli_options_print_help(command->groups);
  printf("\nExamples:\n%s", command->examples);
}

static const cli_command *find_command(const char *name) {
  for (size_t i = 0; i < COMMAND_COUNT; i++)
    if (!strcmp(commands[i]->name, name)) return commands[i];
  cli_fail_usage("there is no command '%s'; see 'pantile --help'", name);
}

static int dispatch(int argc, char **argv) {
  if (!strcmp(argv[0], "--version")) {
    printf("pantile %s\n", pnt_version());
    return CLI_DONE;
  }
  if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h") || !strcmp(argv[0], "help")) {
    if (argc > 1) print_help(find_command(argv[1]));
    else print_overview(stdout);
    return CLI_DONE;
  }
  const cli_command *command = find_command(argv[0]);
  cli_options options;
  cli_options_parse(&options, command->groups, argc, argv);
  int status = CLI_DONE;
  if (options.help) print_help(command);
  else status = command->run(&options);
  cli_options_free(&options);
  return status;
}

int main(int argc, char **argv) {
  if (argc < 2) {
    print_overview(stderr);
    return CLI_USAGE;
  }
  pnt_log_set(cli_log, NULL);
  int status = dispatch(argc - 1, argv + 1);
  if (fflush(stdout) || ferror(stdout)) cli_fail("cannot write standard output: %s", strerror(errno));
  return status;
}
