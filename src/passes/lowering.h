/* What the CPU and GPU lowerings share. */
#ifndef PNT_PASSES_LOWERING_H
#define PNT_PASSES_LOWERING_H

#include "base/map.h"
#include "passes/passes.h"

typedef struct pnt_lowering {
  pnt_ctx *ctx;
  const ir_summary *summary;
  const ir_region *region;
  const int64_t *key;
  const pnt_target *target;
  const pnt_pass_options *options;
  ir_module *module; /* its body starts as one statement: a private copy of the region's @outer nest */
  pnt_map values;    /* a capture to its parameter, or to its constant */
  ir_expr **words;   /* see pnt_lowering_word */
  ir_expr *failure;
  PNT_LIST(const void *) simplified; /* the statements and expressions of the body when it was last simplified */
  void *state;                       /* what one target's passes hand to each other */
} pnt_lowering;

/* One step of a pipeline. An optional one can be switched off by its name. */
typedef struct pnt_pass {
  const char *name;
  void (*run)(pnt_lowering *lowering);
  ir_form gives;
  bool is_optional;
} pnt_pass;

typedef struct pnt_pipeline {
  const pnt_pass *passes;
  int count;
} pnt_pipeline;

extern const pnt_pipeline pnt_cpu_pipeline, pnt_gpu_pipeline, pnt_check_pipeline;
/* The names of the steps that every target shares, in turn, and then NULL. */
const char *pnt_shared_pass_name(int index);

void pnt_lowering_run(pnt_lowering *lowering, const pnt_pass *passes, int count);
bool pnt_pass_is_listed(const char *list, const char *name);
/* Dumps and verifies as the options ask. */
void pnt_after_pass(pnt_ctx *ctx, const pnt_pass_options *options, const char *pass, const ir_block *block,
                    ir_form form);

/* Adds a parameter to the module, and gives a read of it. */
ir_expr *pnt_lowering_param(pnt_lowering *lowering, const char *name, const ir_type *type, ir_binding binding,
                            int64_t index);

/* A word of the plan: its constant from the key, else a parameter that is added at the first request. Teams, and
 * offsets and sizes in bytes at level 1, are long; the rest are int unless the variant is wide. */
ir_expr *pnt_lowering_word(pnt_lowering *lowering, int word);
/* A launch-time expression of the region, such as an extent, in terms of the module's parameters. */
ir_expr *pnt_lowering_value(pnt_lowering *lowering, ir_expr *launch_time);
/* A statement that raises the member of the pnt_failure at `offset` to at least `value`. */
ir_stmt *pnt_report_failure(pnt_lowering *lowering, size_t offset, ir_expr *value);

/* The position of an IR_ELEMENT in its array, in elements. `copy` is the thread's copy, or NULL for a shared array. */
ir_expr *pnt_element_position(pnt_lowering *lowering, const ir_expr *element, ir_expr *copy);
/* The copy of every exclusive that belongs to the current thread of a nest. */
ir_expr *pnt_exclusive_copy(pnt_lowering *lowering, const ir_nest *nest);

/* pnt_simplify on the body, unless the passes since the last time have left it as it was. */
void pnt_lowering_simplify(pnt_lowering *lowering);

/* Passes on the region form that every target runs. */
void pnt_sign_indices(pnt_lowering *lowering);
/* Skips, and reports, a nest whose run-time count passes @max_inner_dims. */
void pnt_check_nest_bounds(pnt_lowering *lowering);
/* Turns team_alloc, thread_alloc and `extern @shared` into pointer arithmetic. `base` is the `unsigned char *` of each
 * level; `runner` numbers the threads that run at once (0 on a CPU). Both are valid throughout the team's body. */
void pnt_lower_arenas(pnt_lowering *lowering, ir_expr *const base[2], ir_expr *runner);
/* Whether allocations in this child of `parent` are released at its end, and not with the block around it. */
bool pnt_block_releases(pnt_ctx *ctx, const ir_stmt *parent, const ir_block *body);

void pnt_lower_for_cpu(pnt_lowering *lowering);
void pnt_lower_for_gpu(pnt_lowering *lowering);
void pnt_lower_for_check(pnt_lowering *lowering);
/* The key that checked code is lowered for, whatever the plan's is: one text serves every size and every hardware. */
const int64_t *pnt_check_key(pnt_ctx *ctx, const ir_region *region);

#endif
