/* The parts of `pantile explain`. */
#ifndef CLI_EXPLAIN_H
#define CLI_EXPLAIN_H

#include "job.h"
#include "plan_text.h"

void cli_explain_json(const cli_job *job, const pnt_plan *plan);

#endif
