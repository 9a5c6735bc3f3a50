/* The public functions that belong to no object. */
#include <pantile.h>

#include <stdlib.h>

const char *pnt_version(void) { return PNT_VERSION; }

void pnt_text_free(char *text) { free(text); }
