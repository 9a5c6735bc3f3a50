/* What is known about integers at one point of a program: the ranges of loop and nest indices, the definitions of fixed
 * variables, and the conditions that hold there.
 *
 * A pass keeps one pnt_facts while it walks down the tree:
 *
 *   int mark = pnt_facts_mark(facts);
 *   pnt_facts_enter(facts, loop);              or pnt_facts_assume(facts, branch->value, true);
 *   ... pnt_facts_interval(facts, index), pnt_facts_decide(facts, guard) ...
 *   pnt_facts_restore(facts, mark);
 *
 * It learns only about stable expressions (see affine.h), so assignments never undo a fact; pnt_mark_uses must be up to
 * date. Nothing may be assumed for a block that a goto enters from outside. Signed arithmetic is taken not to overflow.
 */
#ifndef PNT_PASSES_FACTS_H
#define PNT_PASSES_FACTS_H

#include "base/map.h"
#include "passes/affine.h"

/* Inclusive. A `high` of INT64_MAX means that there is no upper bound. */
typedef struct ir_interval {
  int64_t low, high;
} ir_interval;

typedef enum ir_verdict { IR_NEVER, IR_ALWAYS, IR_UNDECIDED } ir_verdict;

/* Start one as `pnt_facts facts = {.ctx = ctx};`. */
typedef struct pnt_facts {
  pnt_ctx *ctx;
  pnt_map vars;                        /* an ir_var to its latest entry */
  PNT_LIST(struct pnt_fact *) entries; /* all, oldest first */
  struct pnt_fact *bounds;             /* the latest bound on something other than a variable */
  struct pnt_fact *relations;          /* the latest sum that is known not to be negative */
  int depth;                           /* of definitions being looked through */
} pnt_facts;

static inline int pnt_facts_mark(const pnt_facts *facts) { return facts->entries.count; }
/* Forgets all that was learnt since the mark. */
void pnt_facts_restore(pnt_facts *facts, int mark);

/* Learns what holds in the body of an IR_FOR or IR_NEST, or after an IR_DECLARE. A declaration that is not entered is
 * looked up when it is needed, to a limited depth. */
void pnt_facts_enter(pnt_facts *facts, const ir_stmt *stmt);
void pnt_facts_assume(pnt_facts *facts, ir_expr *condition, bool truth);
/* Learns the range of an integer, such as IR_THREAD_ID. */
void pnt_facts_bound(pnt_facts *facts, ir_expr *expr, ir_interval interval);

/* `expr` is an integer. */
ir_interval pnt_facts_interval(pnt_facts *facts, ir_expr *expr);
ir_verdict pnt_facts_decide(pnt_facts *facts, ir_expr *condition);
/* Whether a + slack <= b is sure, for integers of any types, as numbers. */
bool pnt_facts_at_most(pnt_facts *facts, ir_expr *a, int64_t slack, ir_expr *b);

#endif
