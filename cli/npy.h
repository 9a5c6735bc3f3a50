/* NumPy's .npy files. A file that cannot be read exactly, or written, ends the process with the reason. */
#ifndef CLI_NPY_H
#define CLI_NPY_H

#include "array.h"

#include <stdio.h>

/* Reads versions 1 to 3, in either byte order and either element order, into the host's byte order and C order. */
cli_array cli_npy_read(const char *path);
/* The same for a file that is open, which messages call `path`. */
cli_array cli_npy_read_from(FILE *file, const char *path);
void cli_npy_write(const char *path, const cli_array *array);

#endif
