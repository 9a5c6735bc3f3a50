/* What the examples share: stopping on an error, and moving an array to a device. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <pantile.h>
#include <stdio.h>
#include <stdlib.h>

/* Where the kernel files are. */
#ifndef KERNEL_DIR
#define KERNEL_DIR "."
#endif

static inline void check(pnt_status status) {
  if (status == PNT_OK) return;
  fprintf(stderr, "%s\n", pnt_last_error());
  exit(1);
}

static inline void *zeroed(size_t count, size_t size) {
  void *memory = calloc(count, size);
  if (memory) return memory;
  fputs("out of memory\n", stderr);
  exit(1);
}

static inline pnt_buffer *upload(pnt_device *device, pnt_type type, size_t count, const void *values) {
  pnt_buffer *buffer;
  check(pnt_buffer_create(device, type, count, &buffer));
  check(pnt_buffer_write(buffer, 0, count, values, NULL));
  return buffer;
}

/* The command line's argument `index` as a number from 1 to `most`, or `otherwise` if there is none. */
static inline int argument(int argc, char **argv, int index, int otherwise, int most) {
  if (index >= argc) return otherwise;
  char *end;
  long value = strtol(argv[index], &end, 10);
  if (!*end && value >= 1 && value <= most) return (int)value;
  fprintf(stderr, "'%s' is not a number from 1 to %d\n", argv[index], most);
  exit(2);
}

#endif
