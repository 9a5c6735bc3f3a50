/* A block reduction over a large struct, with the thread count a run-time value. With 1000 threads a team needs
 * 570 KiB, more than any GPU has on chip; Pantile then moves the array to main memory, and the log says so.
 *
 *   moments [THREADS]         PANTILE_DEVICE picks the device
 */
#include "moments.h"
#include "example.h"

enum { POINTS = 10007, VALUES = POINTS * DIMENSIONS };

static void print_log(pnt_log_level level, const char *message, void *user) {
  (void)level, (void)user;
  puts(message);
}

/* The coordinates are whole numbers, so the order of the additions does not matter. */
static bool is_right(const moments *found, const double (*points)[DIMENSIONS], int count) {
  for (int a = 0; a < DIMENSIONS; ++a)
    for (int b = 0; b < DIMENSIONS; ++b) {
      double sum = 0, product = 0;
      for (int i = 0; i < count; ++i) sum += points[i][a], product += points[i][a] * points[i][b];
      if (found->sum[a] != sum || found->product[a][b] != product) return false;
    }
  return found->count == count;
}

int main(int argc, char **argv) {
  const int threads = argument(argc, argv, 1, 1000, POINTS), blocks = (POINTS + threads - 1) / threads;
  double(*points)[DIMENSIONS] = zeroed(POINTS, sizeof *points);
  for (int i = 0; i < POINTS; ++i)
    for (int a = 0; a < DIMENSIONS; ++a) points[i][a] = (i * (2 * a + 3) + a) % 101 - 50;

  pnt_device *device;
  pnt_program *program;
  pnt_kernel *kernel;
  pnt_log_set(print_log, NULL);
  check(pnt_device_open("auto", &device));
  check(pnt_program_from_file(device, KERNEL_DIR "/moments.okl", NULL, &program));
  check(pnt_program_kernel(program, "block_moments", &kernel));

  /* A buffer of structs is untyped and counts bytes. The struct has the host's layout on every device. */
  const size_t bytes = blocks * sizeof(moments);
  moments *found = zeroed(blocks, sizeof *found);
  pnt_buffer *in = upload(device, PNT_F64, VALUES, points), *out;
  check(pnt_buffer_create(device, PNT_UNTYPED, bytes, &out));
  check(PNT_LAUNCH(kernel, NULL, POINTS, threads, in, out));
  check(pnt_buffer_read(out, 0, bytes, found, NULL));

  bool right = true;
  for (int b = 0, first = 0; b < blocks; ++b, first += threads)
    right &= is_right(&found[b], (const double(*)[DIMENSIONS])points + first,
                      POINTS - first < threads ? POINTS - first : threads);
  printf("Reduced %d points in blocks of %d structs of %zu bytes on %s: %s\n", POINTS, threads, sizeof(moments),
         pnt_device_get_info(device)->name, right ? "correct" : "WRONG");

  pnt_buffer_free(in);
  pnt_buffer_free(out);
  pnt_program_free(program);
  pnt_device_free(device);
  free(points);
  free(found);
  return !right;
}
