/* Whether two runs of a kernel wrote the same results. */
#ifndef CLI_COMPARE_H
#define CLI_COMPARE_H

#include "buffers.h"

typedef struct cli_output {
  char *name;
  pnt_type type;
  cli_array contents;
} cli_output;

typedef struct cli_outputs {
  cli_output *items;
  size_t count;
} cli_outputs;

/* Copies the buffers that the kernel may write. The copy outlives the program. */
cli_outputs cli_outputs_read(const cli_buffers *buffers);
/* NULL if they agree, else the first difference as text to free. Integers and structs must be equal; floats may differ
 * by the rounding that another order of summation brings. */
char *cli_outputs_compare(const cli_outputs *expected, const cli_outputs *found);
void cli_outputs_free(cli_outputs *outputs);

#endif
