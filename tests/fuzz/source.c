/* Kernel source, through the preprocessor, the parser and the summary. FILE_NAME decides its language.
 *
 * What follows the first form feed is the file "part.h". Both lie in memory, so no #include reaches the disk. */
#include "fuzz.h"

enum { MOST_KERNELS = 8 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  const uint8_t *feed = memchr(bytes, '\f', size);
  size_t first = feed ? (size_t)(feed - bytes) : size;
  const pnt_file files[] = {{FILE_NAME, bytes, first}, {"part.h", bytes + first, size - first}, {0}};
  /* One size in four of CUDA source takes the other way, to the text for the vendor's compiler. */
  const pnt_build_options options = {.files = files, .native = strstr(FILE_NAME, ".cu") && size % 4 == 0};
  pnt_program *program = NULL;
  if (!fuzz_passes(pnt_program_from_file(fuzz_device(), FILE_NAME, &options, &program))) return 0;
  pnt_kernel *kernel = NULL;
  for (size_t i = 0; i < pnt_program_kernel_count(program) && i < MOST_KERNELS; ++i)
    fuzz_passes(pnt_program_kernel(program, pnt_program_kernel_name(program, i), &kernel));

  /* The name of a CUDA kernel is parsed too. A first line of "//NAME" asks for one. */
  const uint8_t *end = memchr(bytes, '\n', size);
  if (end && end - bytes > 2 && memcmp(bytes, "//", 2) == 0) {
    char *name = strndup((const char *)bytes + 2, (size_t)(end - bytes) - 2);
    fuzz_passes(pnt_program_kernel(program, name, &kernel));
    free(name);
  }
  pnt_program_free(program);
  return 0;
}
