/* The calling thread's last error, and the log. */
#ifndef PNT_BASE_ERROR_H
#define PNT_BASE_ERROR_H

#include <pantile.h>

#define PNT_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Sets the message that pnt_last_error returns. An argument may be the previous message. */
void pnt_error_set(const char *format, ...) PNT_PRINTF(1);

/* Sets the message and gives `status`: `return pnt_fail(PNT_ERROR_FILE, "cannot read %s", path);`. */
#define pnt_fail(status, ...) (pnt_error_set(__VA_ARGS__), (pnt_status)(status))

/* Returns from the calling function if `call` fails. */
#define PNT_TRY(call)                                                                                                  \
  do {                                                                                                                 \
    pnt_status pnt_try_status = (call);                                                                                \
    if (pnt_try_status != PNT_OK) return pnt_try_status;                                                               \
  } while (0)

void pnt_log(pnt_log_level level, const char *format, ...) PNT_PRINTF(2);

#endif
