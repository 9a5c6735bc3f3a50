/* The source of expected values: a kernel file as sequential C or as C++ on fibers, built by the system's compiler. */
#ifndef LANGUAGE_REFERENCE_H
#define LANGUAGE_REFERENCE_H

#include "cases.h"

#include <pantile.h>

typedef struct reference reference;

/* Loads the file's reference from `folder`, building it there first if it is missing. NULL on failure. */
reference *reference_open(const test_file *file, const char *folder);
/* `args` holds the address of each argument. */
bool reference_call(reference *library, const char *kernel, void **args, const pnt_launch_options *options);
void reference_close(reference *library);

#endif
