/* What every subcommand that takes a kernel file starts with: the device, the program and a kernel's scalars.
 * A failure ends the process. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "options.h"

typedef struct cli_job {
  pnt_device *device;
  pnt_program *program;
  pnt_kernel *kernel;
  const char *kernel_name;
  pnt_arg *args; /* one for each parameter, unset until given */
  size_t arg_count;
} cli_job;

/* Opens the device that -d or --arch names. */
pnt_device *cli_device_open(const cli_options *options);

/* Opens the device, reads the file, selects the kernel of -k and sets the scalars given. Buffers stay unset, so this
 * is all that a query needs. */
cli_job cli_job_open(const cli_options *options);
void cli_job_close(cli_job *job);

/* The steps of cli_job_open, for a job whose device and program are set. `name` may be NULL if there is one kernel. */
void cli_job_select(cli_job *job, const char *name);
/* Sets the scalars that `settings` name, and returns how many that is. Other names are passed over. */
size_t cli_job_set_scalars(cli_job *job, const cli_settings *settings);
/* Frees the arguments and the program, and leaves the device open. */
void cli_job_drop_program(cli_job *job);

/* The index of a parameter, or SIZE_MAX. */
size_t cli_job_find(const cli_job *job, const char *name);
/* Fails unless every name in `settings` is a parameter. */
void cli_job_require_known(const cli_job *job, const cli_settings *settings);
/* Fails unless `settings` has a value for every parameter. */
void cli_job_require_all(const cli_job *job, const cli_settings *settings);

#endif
