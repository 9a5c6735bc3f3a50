/* The command's .npy reader, on a file and on a stream of unknown size, which must agree.
 *
 * The reader ends the process when it refuses a file. Here that is a jump, after which its blocks are freed. */
#include "fuzz.h"

#include "npy.h"
#include "report.h"

#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_BLOCKS = 16, MOST_BYTES = 1 << 20 };

static jmp_buf refusal;
static void *blocks[MOST_BLOCKS];

static void *keep(void *block) {
  int place = 0;
  while (place < MOST_BLOCKS && blocks[place]) ++place;
  fuzz_require(place < MOST_BLOCKS, "the reader frees what it is done with");
  return blocks[place] = block;
}

/* The reader is compiled to call this for free. */
void fuzz_free(void *block);
void fuzz_free(void *block) {
  for (int i = 0; i < MOST_BLOCKS; ++i)
    if (blocks[i] == block) blocks[i] = NULL;
  free(block);
}

void cli_fail(const char *format, ...) {
  char message[256];
  va_list args;
  va_start(args, format);
  vsnprintf(message, sizeof message, format, args);
  va_end(args);
  longjmp(refusal, 1);
}

void *cli_alloc(size_t count, size_t size) {
  if (size && count > MOST_BYTES / size) cli_fail("out of memory");
  return keep(calloc(count ? count : 1, size ? size : 1));
}

char *cli_format(const char *format, ...) {
  char *text = NULL;
  va_list args;
  va_start(args, format);
  fuzz_require(vasprintf(&text, format, args) >= 0, "there is memory");
  va_end(args);
  return keep(text);
}

static bool try_to_read(FILE *file, cli_array *array) {
  if (setjmp(refusal)) return false;
  *array = cli_npy_read_from(file, "input");
  return true;
}

static bool read_and_close(FILE *file, cli_array *array) {
  fuzz_require(file != NULL, "the input opens");
  bool is_read = try_to_read(file, array);
  fclose(file);
  return is_read;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  if (size == 0) return 0;
  int file = memfd_create("input", 0);
  fuzz_require(pwrite(file, bytes, size, 0) == (ssize_t)size, "the input is written");
  cli_array a = {0}, b = {0};
  bool is_read = read_and_close(fdopen(file, "rb"), &a);
  fuzz_require(is_read == read_and_close(fmemopen((void *)bytes, size, "rb"), &b), "a pipe is taken as a file is");
  if (is_read) {
    size_t needed = a.dtype.size;
    for (size_t axis = 0; axis < a.rank; ++axis) needed *= a.shape[axis];
    fuzz_require(a.bytes == needed && a.bytes < size, "the data is that of the shape");
    fuzz_require(a.bytes == b.bytes && memcmp(a.data, b.data, a.bytes) == 0, "a pipe gives what a file gives");
  }
  for (int i = 0; i < MOST_BLOCKS; ++i) fuzz_free(blocks[i]);
  return 0;
}
