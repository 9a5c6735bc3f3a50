/* Whole files. */
#ifndef PNT_BASE_FILE_H
#define PNT_BASE_FILE_H

#include "base/error.h"

/* A malloc'ed block with a NUL after its last byte. */
typedef struct pnt_blob {
  char *bytes;
  size_t size;
} pnt_blob;

/* On failure errno tells why, and the message names the path. */
pnt_status pnt_file_read(const char *path, pnt_blob *contents);
pnt_status pnt_file_write(const char *path, const void *bytes, size_t size);
/* Writes a file for the user, with the usual permissions. A reader sees the old one or the new one, whole. */
pnt_status pnt_file_replace(const char *path, const void *bytes, size_t size);

/* On failure errno tells why; there is no message. */
bool pnt_write_all(int fd, const void *bytes, size_t size);

#endif
