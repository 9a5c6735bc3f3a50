/* A few figures about a buffer's contents: its ends, its range and its sum. */
#ifndef CLI_SUMMARY_H
#define CLI_SUMMARY_H

#include "array.h"
#include "report.h"

void cli_summary_print(const pnt_param_info *param, const cli_array *array);
json_t *cli_summary_json(const pnt_param_info *param, const cli_array *array);

/* A value of the type, in the fewest digits that read back as the same value. */
cli_short_text cli_value_text(pnt_type type, long double value);

#endif
