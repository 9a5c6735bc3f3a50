/* Each CUDA program preprocesses the same built-in library, which takes several times as long as a short input does.
 * The linker sends the front end's calls here, and the library's tokens are kept from one input to the next. */
#include "fuzz.h"

#include "front/token.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
pnt_preprocessed __real_pnt_preprocess_source(pnt_ctx *ctx, const pnt_front_input *input);
pnt_preprocessed __wrap_pnt_preprocess_source(pnt_ctx *ctx, const pnt_front_input *input);

static pnt_ctx home;
static pnt_preprocessed libraries[2];

/* Its second define says that the build is native. */
static pnt_preprocessed *library_for(const pnt_front_input *input) { return &libraries[input->defines[1] != NULL]; }

static void read_library(pnt_ctx *ctx, void *input) { *library_for(input) = __real_pnt_preprocess_source(ctx, input); }

pnt_preprocessed __wrap_pnt_preprocess_source(pnt_ctx *ctx, const pnt_front_input *input) {
  if (strcmp(input->path, "<library>") != 0) return __real_pnt_preprocess_source(ctx, input);
  if (library_for(input)->tokens.count == 0)
    fuzz_require(pnt_ctx_run(&home, read_library, (void *)input) == PNT_OK, "the library is read");
  return *library_for(input);
}
/* NOLINTEND(bugprone-reserved-identifier) */
