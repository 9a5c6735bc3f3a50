/* A program to be profiled. Its argument says what it does after one launch:
 *   threads   four threads launch on two streams and copy; all is checked and freed
 *   abandon   it launches twice more, and ends without a wait
 *   fork      a child launches twice and calls exit, and another launches three times and calls _exit */
#include <pantile.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 24, THREADS = 4, ROUNDS = 25 };

static const char source[] = "@kernel void bump(int n, int *data) {\n"
                             "  for (int b = 0; b < 1; ++b; @outer) {\n"
                             "    @shared int old[n];\n"
                             "    for (int i = 0; i < n; ++i; @inner) old[i] = data[i];\n"
                             "    for (int i = 0; i < n; ++i; @inner) data[i] = old[n - 1 - i] + 1;\n"
                             "  }\n"
                             "}\n";

static pnt_device *device;
static pnt_program *program;
static pnt_kernel *kernel;
static pnt_buffer *data;

static void require(bool holds, const char *otherwise) {
  if (holds) return;
  fprintf(stderr, "%s\n", otherwise);
  exit(EXIT_FAILURE);
}

static void check(pnt_status status) { require(status == PNT_OK, pnt_last_error()); }

static void launch(int times, pnt_buffer *buffer, pnt_stream *stream) {
  for (int i = 0; i < times; ++i) check(PNT_LAUNCH(kernel, &(pnt_launch_options){.stream = stream}, COUNT, buffer));
}

static void *work(void *stream) {
  pnt_buffer *own = NULL;
  int values[COUNT] = {0};
  check(pnt_buffer_create(device, PNT_I32, COUNT, &own));
  check(pnt_buffer_write(own, 0, COUNT, values, stream));
  launch(ROUNDS, own, stream);
  check(pnt_buffer_copy(own, 0, own, COUNT / 2, COUNT / 2, stream));
  check(pnt_buffer_read(own, 0, COUNT, values, stream));
  check(pnt_stream_wait(stream));
  for (int i = 0; i < COUNT; ++i) require(values[i] == ROUNDS, "the work ran out of order");
  pnt_buffer_free(own);
  return NULL;
}

static void run_threads(void) {
  pnt_stream *streams[2];
  pthread_t threads[THREADS];
  for (int i = 0; i < 2; ++i) check(pnt_stream_create(device, &streams[i]));
  for (int i = 0; i < THREADS; ++i) require(pthread_create(&threads[i], NULL, work, streams[i % 2]) == 0, "no thread");
  for (int i = 0; i < THREADS; ++i) pthread_join(threads[i], NULL);
  for (int i = 0; i < 2; ++i) pnt_stream_free(streams[i]);
  pnt_buffer_free(data);
  pnt_program_free(program);
  pnt_device_free(device);
}

static void run_child(int launches, void (*leave)(int)) {
  pid_t child = fork();
  if (child == 0) {
    launch(launches, data, NULL);
    leave(EXIT_SUCCESS);
  }
  int ending = -1;
  require(child > 0 && waitpid(child, &ending, 0) == child && ending == 0, "the child failed");
}

int main(int argc, char **argv) {
  require(argc == 2, "usage: profile_host threads|abandon|fork");
  check(pnt_device_open("auto", &device));
  check(pnt_program_from_string(device, source, NULL, &program));
  check(pnt_program_kernel(program, NULL, &kernel));
  check(pnt_buffer_create(device, PNT_I32, COUNT, &data));
  check(pnt_buffer_fill(data, 0, COUNT, &(int){0}, NULL));
  launch(1, data, NULL);
  if (strcmp(argv[1], "threads") == 0) run_threads();
  if (strcmp(argv[1], "abandon") == 0) launch(2, data, NULL);
  if (strcmp(argv[1], "fork") == 0) {
    run_child(2, exit);
    run_child(3, _exit);
  }
  return EXIT_SUCCESS;
}
