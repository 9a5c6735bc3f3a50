/* A kernel's buffer arguments, each with the host array that it starts from. A failure ends the process. */
#ifndef CLI_BUFFERS_H
#define CLI_BUFFERS_H

#include "array.h"
#include "job.h"

typedef struct cli_buffer {
  const pnt_param_info *param;
  pnt_buffer *handle;
  cli_array initial;
} cli_buffer;

typedef struct cli_buffers {
  cli_buffer *items;
  size_t count;
} cli_buffers;

/* Makes and fills every buffer of the job's kernel, and sets it as the job's argument. `settings` names them all. */
cli_buffers cli_buffers_create(cli_job *job, const cli_settings *settings);
/* Puts the first contents back into those that the kernel may write. */
void cli_buffers_restore(const cli_buffers *buffers);
void cli_buffers_free(cli_buffers *buffers);

/* The present contents, in the shape and type that the buffer was given in. */
cli_array cli_buffer_read(const cli_buffer *buffer);

#endif
