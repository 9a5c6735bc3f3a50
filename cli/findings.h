/* The findings of the calling thread's last launch on the `check` device. */
#ifndef CLI_FINDINGS_H
#define CLI_FINDINGS_H

#include "job.h"
#include "report.h"

/* Right after PNT_ERROR_FINDINGS. It goes to standard error, with any allocation that failed in the same launch. */
void cli_findings_print(const cli_job *job);
json_t *cli_findings_json(void);

#endif
