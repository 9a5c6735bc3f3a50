/* What a bundle holds, and its bytes. docs/bundles.md specifies them, and every later release must read them. */
#ifndef PNT_RUNTIME_BUNDLE_FORMAT_H
#define PNT_RUNTIME_BUNDLE_FORMAT_H

#include "base/text.h"
#include "front/front.h"
#include "runtime/cache.h"

enum { PNT_BUNDLE_MAGIC_BYTES = 8 };

/* One built variant. */
typedef struct pnt_bundled {
  const char *release;      /* of the Pantile that built it; no other can interpret the three hashes */
  const char *machine;      /* all that decides where it may run */
  const char *machine_name; /* these three are for messages */
  const char *kernel, *label;
  uint64_t shape, key; /* of the launches that it serves */
  pnt_cache_key code;  /* of the text that was compiled */
  pnt_blob binary;
} pnt_bundled;

/* It lies in a context, and refers to nothing outside. */
typedef struct pnt_bundle {
  const char *origin;        /* what messages call it; NULL if the program was made from source */
  pnt_build_options options; /* only those that shape the program. `name` is the path of the main file */
  bool is_gpu;
  pnt_files files; /* the main one first, with an empty path if it was a string */
  PNT_LIST(pnt_bundled) variants;
} pnt_bundle;

/* Whether the first bytes of a file are those of a bundle, even a damaged one. */
bool pnt_bundle_is_likely(const void *bytes, size_t size);

/* Fills a bundle that has only its origin. Fails with PNT_ERROR_FILE if the bytes are damaged or too new. */
void pnt_bundle_decode(pnt_ctx *ctx, const void *bytes, size_t size, pnt_bundle *bundle);
pnt_text pnt_bundle_encode(pnt_ctx *ctx, const pnt_bundle *bundle);

#endif
