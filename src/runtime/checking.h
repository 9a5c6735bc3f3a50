/* What the runtime does for the `check` device alone. */
#ifndef PNT_RUNTIME_CHECKING_H
#define PNT_RUNTIME_CHECKING_H

#include "device/check/check.h"
#include "runtime/call.h"

/* That device lists the buffers that own memory, since a kernel may reach any of them through a stored address. */
void pnt_checking_add_buffer(pnt_buffer *owner);
void pnt_checking_remove_buffer(pnt_buffer *owner);

/* Runs one launch whose arguments are bound in `call`, and adds to `findings`. */
pnt_status pnt_checking_launch(const pnt_call *call, const pnt_step *step, const pnt_arg *args, pnt_findings *findings);

/* Ends a call that came to `status`: takes over its findings as the thread's last, and gives the call's status. */
pnt_status pnt_checking_finish(const pnt_kernel *kernel, pnt_findings *findings, pnt_status status);

#endif
