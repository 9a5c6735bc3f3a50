/* What the planner's tests share. */
#ifndef TESTS_PLAN_SUPPORT_H
#define TESTS_PLAN_SUPPORT_H

#include <pantile.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* A number in [0, count), from a sequence that is the same on every machine. */
static inline int pick(uint64_t *seed, int count) {
  *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
  return (int)((*seed >> 33) % (uint64_t)count);
}

#define PICK(seed, type, ...)                                                                                          \
  ((const type[]){__VA_ARGS__}[pick(seed, sizeof((const type[]){__VA_ARGS__}) / sizeof(type))])

static inline void assert_ok(pnt_status status) {
  if (status != PNT_OK) fail_msg("%s", pnt_last_error());
}

static inline void assert_says(const char *words) {
  if (!strstr(pnt_last_error(), words)) fail_msg("no \"%s\" in:\n%s", words, pnt_last_error());
}

/* A kernel on a device, with its first parameters set to integers and the rest unset. */
typedef struct subject {
  pnt_program *program;
  pnt_kernel *kernel;
  pnt_launch_options options;
  pnt_arg args[8];
  size_t count;
  pnt_plan *plan;
} subject;

static inline subject subject_built(const char *device_name, const char *source, pnt_specialize specialize) {
  subject s = {0};
  pnt_device *device = NULL;
  assert_ok(pnt_device_open(device_name, &device));
  assert_ok(pnt_program_from_string(device, source, &(pnt_build_options){.name = "k.okl", .specialize = specialize},
                                    &s.program));
  assert_ok(pnt_program_kernel(s.program, NULL, &s.kernel));
  pnt_device_free(device);
  s.count = pnt_kernel_param_count(s.kernel);
  return s;
}

static inline subject subject_of(const char *device_name, const char *source) {
  return subject_built(device_name, source, PNT_SPECIALIZE_AUTO);
}

static inline pnt_status subject_plan(subject *s, const int64_t *values, size_t count) {
  for (size_t i = 0; i < count; i++) s->args[i] = pnt_arg_int(values[i]);
  pnt_plan_free(s->plan);
  return pnt_kernel_plan(s->kernel, &s->options, s->args, s->count, &s->plan);
}

#define PLAN(s, ...)                                                                                                   \
  subject_plan(s, (const int64_t[]){__VA_ARGS__}, sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

static inline void subject_free(subject *s) {
  pnt_plan_free(s->plan);
  pnt_program_free(s->program);
}

#endif
