/* Work that is repeated takes no more memory, descriptors or mappings than it did at first. */
#include "spies.h"
#include "support.h"

#include <unistd.h>

enum { TEAMS = 4, SIZES = 1000, SLACK_BYTES = 512 << 10 };

typedef struct footprint {
  size_t blocks, descriptors, kernels, resident_bytes;
} footprint;

static footprint measure(void) {
  char line[256] = "";
  FILE *file = fopen("/proc/self/statm", "r");
  assert_non_null(file);
  assert_non_null(fgets(line, sizeof line, file));
  fclose(file);
  return (footprint){spies_live_blocks(), count_files("/proc/self/fd/*"), count_mappings("pantile-"),
                     strtoul(line + strcspn(line, " "), NULL, 10) * (size_t)sysconf(_SC_PAGESIZE)};
}

/* The first `warm_up` rounds may take what they like. Drivers and sanitizers keep freed memory by rules of their own.
 */
static void repeat(void (*round)(long number), long warm_up, long rounds) {
  spies_watch_blocks(true);
  for (long i = 0; i < warm_up; ++i) round(i);
  footprint before = measure();
  for (long i = warm_up; i < warm_up + rounds; ++i) round(i);
  footprint after = measure();
  if (is_long_run())
    print_message("%ld rounds: %zu to %zu blocks, %zu to %zu descriptors, %zu to %zu KiB resident\n", rounds,
                  before.blocks, after.blocks, before.descriptors, after.descriptors, before.resident_bytes >> 10,
                  after.resident_bytes >> 10);
  assert_int_equal(after.blocks, before.blocks);
  assert_int_equal(after.descriptors, before.descriptors);
  assert_int_equal(after.kernels, before.kernels);
  if (on_cpu() && !IS_SANITIZED) assert_in_range(after.resident_bytes, 0, before.resident_bytes + SLACK_BYTES);
}

static pnt_device *owner;
static pnt_kernel *add, *mirror, *rows;
static pnt_buffer *total, *out, *lengths;
static pnt_launch_options options;

static void use(pnt_device *chosen, pnt_specialize policy) {
  set_env("PANTILE_VERIFY", NULL);
  owner = chosen;
  add = load_with(owner, "add", PNT_SPECIALIZE_NEVER);
  rows = load_with(owner, "rows", PNT_SPECIALIZE_NEVER);
  mirror = load_with(owner, "mirror_pooled", policy);
  total = new_ints(owner, 1, 0);
  out = new_ints(owner, TEAMS, 0);
  lengths = new_ints(owner, 1, 100);
  options = (pnt_launch_options){.stream = new_stream(owner), .event = new_event(owner), .scratch[0].per_team = 8};
}

static void launch_a_size(long number) {
  int size = SIZES - (int)(number % SIZES);
  OK(PNT_LAUNCH(mirror, NULL, TEAMS, size, out));
  assert_int_equal(int_at(out, TEAMS - 1), mirror_result(TEAMS - 1, size));
}

/* Now and then one is planned again, is shared among workers, or fails. */
static void launch_once(long number) {
  OK(PNT_LAUNCH(add, NULL, 1, 1, total));
  if (number % 100) return;
  launch_a_size(number / 100);
  OK(PNT_LAUNCH(rows, &options, 1, lengths, out));
  FAILS(pnt_stream_wait(options.stream), PNT_ERROR_SCRATCH, "'rows'");
  FAILS(PNT_LAUNCH(mirror, NULL, TEAMS, -1, out), PNT_ERROR_SIZE, "cells");
}

static void launch_many(long count) {
  repeat(launch_once, 101, count);
  assert_int_equal(int_at(total, 0), count + 101);
}

TEST(launches_leave_nothing) {
  use(device, PNT_SPECIALIZE_NEVER);
  launch_many(!on_cpu() ? 200 : is_long_run() ? 10000000 : 100000);
}

TEST(checked_launches_leave_nothing) {
  if (!on_cpu()) skip();
  use(open_device("check"), PNT_SPECIALIZE_NEVER);
  launch_many(is_long_run() ? 100000 : 500);
}

/* Eight sizes are specialised, and the ninth builds the variant for all the rest. */
TEST(a_thousand_sizes_leave_nothing) {
  if (!on_cpu()) skip();
  use(device, PNT_SPECIALIZE_AUTO);
  repeat(launch_a_size, 9, is_long_run() ? 100 * SIZES : SIZES);
}

static void open_launch_and_free(long number) {
  pnt_device *opened = NULL;
  pnt_program *program = NULL;
  pnt_launch_options own = {0};
  OK(pnt_device_open(device_name, &opened));
  OK(pnt_program_from_string(opened, shared_kernels, &(pnt_build_options){.specialize = PNT_SPECIALIZE_NEVER},
                             &program));
  OK(pnt_program_kernel(program, "mirror", &mirror));
  OK(pnt_buffer_create(opened, PNT_I32, TEAMS, &out));
  OK(pnt_stream_create(opened, &own.stream));
  OK(pnt_event_create(opened, &own.event));
  OK(PNT_LAUNCH(mirror, &own, TEAMS, 10, out));
  launch_a_size(number);
  pnt_device_free(opened);
  pnt_program_free(program);
  pnt_buffer_free(out);
  pnt_stream_free(own.stream);
  pnt_event_free(own.event);
}

TEST(handles_leave_nothing) {
  if (!on_cpu()) skip();
  set_env("PANTILE_VERIFY", NULL);
  repeat(open_launch_and_free, 5, is_long_run() ? 3000 : 50);
}

GROUP(soak, CASE(launches_leave_nothing), CASE(checked_launches_leave_nothing), CASE(a_thousand_sizes_leave_nothing),
      CASE(handles_leave_nothing))
