/* A plan as text for people. The Python package prints it too, so this part of the command never ends the process. */
#ifndef CLI_PLAN_TEXT_H
#define CLI_PLAN_TEXT_H

#include <pantile.h>

#include <stdio.h>

pnt_status cli_explain_text(FILE *out, const char *kernel, const pnt_device_info *device, const pnt_plan *plan);
bool cli_explain_is_cpu(const pnt_device_info *device);

/* Draws which array holds which bytes of a level during each nest. */
pnt_status cli_explain_map(FILE *out, const pnt_plan *plan, size_t launch, int level);
/* What stands for an array in the map. */
char cli_explain_symbol(size_t array);

static inline pnt_status cli_explain_out_of_memory(void) {
  pnt_last_error_set("out of host memory");
  return PNT_ERROR_MEMORY;
}

#endif
