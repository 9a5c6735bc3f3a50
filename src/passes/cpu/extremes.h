/* The lowest and highest value that an integer takes over the loops of a scope, as expressions to evaluate before them.
 */
#ifndef PNT_PASSES_CPU_EXTREMES_H
#define PNT_PASSES_CPU_EXTREMES_H

#include "passes/cpu/analysis.h"

/* Both are longs, or both NULL. */
typedef struct cpu_extremes {
  ir_expr *low, *high;
} cpu_extremes;

/* `expr` is resolved. The answer holds, and can be evaluated, if the conditions that this adds to `provided` hold; each
 * of those can be evaluated if the ones before it hold. */
cpu_extremes pnt_extremes(const cpu_scope *scope, ir_expr *expr, ir_exprs *provided);

/* A guess at the value of a number or condition in a team in the middle of a large problem, at the start of every loop
 * of the scope. It may steer a choice between two correct programs, and nothing else. */
double pnt_typical_value(pnt_lowering *lowering, const cpu_scope *scope, const cpu_scope *team, ir_expr *expr);

#endif
