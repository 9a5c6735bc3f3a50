/* Worker processes take files from a shared counter. The parent opens no device, since drivers do not survive a fork;
 * when a worker dies it reports what that worker was doing, and starts another for the files that are left. A worker
 * also retires after a file that failed, because a fault on a GPU lasts until its process ends. */
#include "suite.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_JOBS = 64 };

typedef struct board {
  atomic_size_t next;
  pid_t workers[MAX_JOBS];
  progress tallies[MAX_JOBS];
} board;

static _Noreturn void work(const settings *how, char *const *paths, size_t count, board *shared, progress *tally) {
  pnt_device *device = NULL;
  if (!how->only_references && pnt_device_open(how->device, &device)) {
    printf("FAIL %s: %s\n", how->device, pnt_last_error());
    ++tally->failed;
    exit(0);
  }
  int failed_before = tally->failed;
  for (size_t i; tally->failed == failed_before && (i = atomic_fetch_add(&shared->next, 1)) < count;)
    suite_run_file(how, device, paths[i], tally);
  snprintf(tally->doing, sizeof tally->doing, "closing %s", how->device);
  pnt_device_free(device);
  exit(0);
}

static void start(const settings *how, char *const *paths, size_t count, board *shared, int slot) {
  progress *tally = &shared->tallies[slot];
  tally->doing[0] = 0;
  fflush(stdout);
  pid_t worker = fork();
  if (worker == 0) work(how, paths, count, shared, tally);
  shared->workers[slot] = worker;
  if (worker > 0) return;
  puts("FAIL cannot start a worker");
  ++tally->failed;
}

static void report_death(const settings *how, progress *tally, int status) {
  printf("FAIL %s: ", tally->doing[0] ? tally->doing : how->device);
  if (!WIFSIGNALED(status)) printf("the process ended with status %d\n", WEXITSTATUS(status));
  else if (WTERMSIG(status) == SIGALRM) printf("no result after %d s\n", how->timeout);
  else printf("%s\n", strsignal(WTERMSIG(status)));
  ++tally->failed;
}

progress suite_run(const settings *how, char *const *paths, size_t count) {
  board *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return (progress){.failed = 1};
  for (int slot = 0; slot < how->jobs && slot < MAX_JOBS && (size_t)slot < count; ++slot)
    start(how, paths, count, shared, slot);
  int status;
  for (pid_t ended; (ended = wait(&status)) > 0;)
    for (int slot = 0; slot < MAX_JOBS; ++slot) {
      if (shared->workers[slot] != ended) continue;
      if (status) report_death(how, &shared->tallies[slot], status);
      bool had_begun = shared->tallies[slot].doing[0];
      if (had_begun && shared->next < count) start(how, paths, count, shared, slot);
    }
  progress total = {0};
  for (const progress *tally = shared->tallies; tally < shared->tallies + MAX_JOBS; ++tally) {
    total.passed += tally->passed;
    total.failed += tally->failed;
    total.skipped += tally->skipped;
  }
  munmap(shared, sizeof *shared);
  return total;
}
