/* The figures of a launch: --grid, --block and --scratch. Each is a product, as in `n/256` or `4*TILE*TILE`, of
 * numbers, integer arguments and macros from -D. Division rounds up, so that a grid covers its problem. */
#ifndef CLI_FIGURES_H
#define CLI_FIGURES_H

#include "options.h"

/* The options' launch, with the figures that these scalars and macros give. `macros` may be NULL for those of the
 * command line. Wrong usage ends the process. */
pnt_launch_options cli_figures_evaluate(const cli_options *options, const cli_settings *scalars,
                                        const cli_settings *macros);

#endif
