/* How the command speaks and how it ends. Results go to standard output and everything else to standard error. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "units.h"

#include <jansson.h>
#include <pantile.h>

#define CLI_PRINTF(string, first) __attribute__((format(printf, string, first)))

enum { CLI_DONE = 0, CLI_ERROR = 1, CLI_USAGE = 2, CLI_FINDINGS = 3 };

/* Each prints "pantile: error: ..." and ends the process, with CLI_ERROR and CLI_USAGE. */
_Noreturn void cli_fail(const char *format, ...) CLI_PRINTF(1, 2);
_Noreturn void cli_fail_usage(const char *format, ...) CLI_PRINTF(1, 2);
/* Ends the process with the library's message unless the call succeeded. */
void cli_check(pnt_status status);
void cli_note(const char *format, ...) CLI_PRINTF(1, 2);
/* Takes the line that shows a check's progress off the terminal. */
void cli_clear_progress(void);
/* The library's log callback. */
void cli_log(pnt_log_level level, const char *message, void *user);

/* These end the process when memory is exhausted. Memory comes zeroed. */
void *cli_alloc(size_t count, size_t size);
char *cli_format(const char *format, ...) CLI_PRINTF(1, 2);

/* A JSON string of any bytes: those that are not UTF-8 become '?'. NULL gives null. */
json_t *cli_json_string(const char *text);
/* A JSON number; null for a NaN or an infinity, which JSON lacks. */
json_t *cli_json_real(double value);
/* Prints the object and releases it. */
void cli_json_print(json_t *object);

#endif
