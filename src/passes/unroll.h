/* Unrolling that a target's own compiler cannot do, because the loop holds nests. */
#ifndef PNT_PASSES_UNROLL_H
#define PNT_PASSES_UNROLL_H

#include "passes/lowering.h"

/* On the region form: unrolls each small team-level loop whose course follows from constants, such as a tree's
 * `for (s = 128; s > 0; s /= 2)`, and writes the values of the team's variables into each copy. On a GPU a loop that
 * merely counts is unrolled only if it picks elements of an exclusive, or if its author asks; on a CPU,
 * only if it is small or does more with its index than to add it to subscripts. */
void pnt_unroll_team_loops(pnt_lowering *lowering);

#endif
