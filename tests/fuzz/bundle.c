/* Bundles. The size and the checksum are put right first, so that damage reaches the records and the source in them. */
#include "fuzz.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { SIZE_AT = 12, WORD = 8, FRAME_BYTES = SIZE_AT + 2 * WORD };

static void put_word(uint8_t *at, uint64_t value) {
  for (int i = 0; i < WORD; ++i) at[i] = (uint8_t)(value >> 8 * i);
}

static const pnt_build_options options = {.never_compile = true};

static void require_same_when_saved(pnt_program *program) {
  char *bytes = NULL;
  size_t size = 0;
  pnt_program *again = NULL;
  fuzz_require(pnt_program_bundle(program, &bytes, &size) == PNT_OK, "a program can be saved");
  fuzz_require(pnt_program_from_bundle(fuzz_device(), bytes, size, &options, &again) == PNT_OK, "what is saved loads");
  fuzz_require(pnt_program_kernel_count(again) == pnt_program_kernel_count(program), "it has the same kernels");
  pnt_program_free(again);
  pnt_text_free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  uint8_t *sealed = malloc(size ? size : 1);
  if (!sealed) return 0;
  memcpy(sealed, bytes, size);
  if (size >= FRAME_BYTES) {
    put_word(sealed + SIZE_AT, size);
    put_word(sealed + size - WORD, XXH64(sealed, size - WORD, 0));
  }
  pnt_program *program = NULL;
  bool is_loaded = fuzz_passes(pnt_program_from_bundle(fuzz_device(), sealed, size, &options, &program));
  free(sealed);
  if (!is_loaded) return 0;
  pnt_kernel *kernel = NULL;
  /* This searches the variants, and explains why none will do. */
  if (fuzz_passes(pnt_program_kernel(program, pnt_program_kernel_name(program, 0), &kernel)))
    fuzz_passes(pnt_kernel_prepare(kernel, NULL, NULL, 0));
  require_same_when_saved(program);
  pnt_program_free(program);
  return 0;
}
