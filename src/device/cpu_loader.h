/* Loads shared objects that are held in memory. */
#ifndef PNT_DEVICE_CPU_LOADER_H
#define PNT_DEVICE_CPU_LOADER_H

#include "base/file.h"

/* `*library` is a handle for dlsym. */
pnt_status pnt_cpu_library_open(const pnt_blob *binary, void **library);
void pnt_cpu_library_close(void *library);

#endif
