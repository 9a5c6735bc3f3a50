/* One variant of one region, lowered for one target: what the printer prints and the runtime calls. */
#ifndef PNT_IR_MODULE_H
#define PNT_IR_MODULE_H

#include "ir/ir.h"

typedef enum ir_binding {
  IR_BIND_VALUE,   /* the bytes of the frame at `index` */
  IR_BIND_BUFFER,  /* the pointer in the frame at `index` */
  IR_BIND_STAGED,  /* `bytes` of the frame at `index`, too large for a GPU's parameters: a buffer that holds a copy */
  IR_BIND_WORD,    /* word `index` of the plan, as the parameter's type: int or long */
  IR_BIND_POOL,    /* a buffer: the stream's level-1 pool (GPU) */
  IR_BIND_FAILURE, /* a buffer: a pnt_failure */
  IR_BIND_CHECKER  /* the pnt_checker, which the device supplies */
} ir_binding;

typedef struct ir_module_param {
  ir_var *var;
  ir_binding binding;
  int64_t index, bytes;
} ir_module_param;

typedef struct ir_module {
  const char *kernel; /* the user's name */
  pnt_loc loc;        /* of the kernel */
  const char *entry;  /* the exported symbol */
  PNT_LIST(ir_module_param) params;
  ir_block body;

  /* CPU: the other parameters of a pnt_cpu_entry. */
  ir_var *level[2], *begin, *end;
  const char **scalar_because; /* for each of the region's nests: NULL if it was vectorised, else a fixed text */
  const struct pnt_check_map *check_map; /* of checked code; else NULL */

  /* GPU. */
  ir_var *dynamic_shared;   /* an IR_EXTERN_SHARED array of unsigned char that the body does not declare, or NULL */
  int block_class;          /* the launch bound */
  int block[3];             /* the exact block, or zeros */
  ir_space stored_pointers; /* the space of every pointer type that names none: members, elements of arrays */
} ir_module;

#endif
