/* Launching and timing a job whose arguments are all set. */
#ifndef CLI_LAUNCH_H
#define CLI_LAUNCH_H

#include "buffers.h"

/* Launches and waits. With `retry`, a failed allocation restores the buffers, grows the arenas in `launch` and starts
 * again. */
pnt_status cli_launch(const cli_job *job, const cli_buffers *buffers, pnt_launch_options *launch, bool retry);

/* The median of `repeat` launches. Each starts from the buffers' first contents, which are restored off the clock. */
pnt_status cli_launch_time(const cli_job *job, const cli_buffers *buffers, const pnt_launch_options *launch,
                           size_t repeat, double *median_ms);

#endif
