/* The public functions that belong to no object. */
#include "base/error.h"

#include <stdlib.h>

const char *pnt_version(void) { return PNT_VERSION; }

void pnt_text_free(char *text) { free(text); }

void pnt_last_error_set(const char *message) { pnt_error_set("%s", message ? message : ""); }
