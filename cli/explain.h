/* The parts of `pantile explain`. */
#ifndef CLI_EXPLAIN_H
#define CLI_EXPLAIN_H

#include "job.h"

void cli_explain_text(const cli_job *job, const pnt_plan *plan);
void cli_explain_json(const cli_job *job, const pnt_plan *plan);
/* Draws which array holds which bytes of a level during each nest. */
void cli_explain_map(const pnt_plan *plan, size_t launch, int level);

/* What stands for an array in the map. */
char cli_explain_symbol(size_t array);
bool cli_explain_is_cpu(const cli_job *job);

#endif
