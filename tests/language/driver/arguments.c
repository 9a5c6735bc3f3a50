/* Fills, sends and compares arguments. Each buffer is a slice of a larger one, so a stray store lands in a guard zone;
 * inputs are compared like outputs, so a store into one shows too. */
#include "arguments.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTES = 256, GUARD_FILL = 0xa5 };

/* ---- Elements ---- */

static bool is_real(pnt_type type) { return type == PNT_F32 || type == PNT_F64; }
static bool is_signed(pnt_type type) { return type == PNT_I8 || type == PNT_I16 || type == PNT_I32 || type == PNT_I64; }

static void store_real(pnt_type type, void *to, double value) {
  if (type == PNT_F32) *(float *)to = (float)value;
  else *(double *)to = value;
}

static double load_real(pnt_type type, const void *from) {
  return type == PNT_F32 ? *(const float *)from : *(const double *)from;
}

static void store_integer(pnt_type type, void *to, int64_t value) {
  size_t size = pnt_type_size(type);
  if (is_real(type)) store_real(type, to, (double)value);
  else if (size == 1) *(uint8_t *)to = (uint8_t)value;
  else if (size == 2) *(uint16_t *)to = (uint16_t)value;
  else if (size == 4) *(uint32_t *)to = (uint32_t)value;
  else *(int64_t *)to = value;
}

static int64_t load_integer(pnt_type type, const void *from) {
  switch (type) {
  case PNT_I8: return *(const int8_t *)from;
  case PNT_I16: return *(const int16_t *)from;
  case PNT_U16: return *(const uint16_t *)from;
  case PNT_I32: return *(const int32_t *)from;
  case PNT_U32: return *(const uint32_t *)from;
  case PNT_I64:
  case PNT_U64: return *(const int64_t *)from;
  default: return *(const uint8_t *)from;
  }
}

static char *show(pnt_type type, const void *element) {
  if (is_real(type)) return format("%.17g", load_real(type, element));
  int64_t value = load_integer(type, element);
  return is_signed(type) ? format("%" PRId64, value) : format("%" PRIu64, (uint64_t)value);
}

/* ---- Filling ---- */

/* SplitMix64. */
static uint64_t next_random(uint64_t *state) {
  uint64_t bits = *state += 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
  return bits ^ bits >> 31;
}

typedef struct range {
  int64_t low, high;
} range;

/* Small values keep sums and products exact in every type. The bytes of a struct are such that any member that they
 * make up is a normal number. */
static range default_range(pnt_type type) {
  if (type == PNT_UNTYPED) return (range){0x38, 0x43};
  if (type == PNT_BOOL) return (range){0, 1};
  if (is_real(type)) return (range){-8, 8};
  return is_signed(type) ? (range){-100, 100} : (range){0, 200};
}

static bool fill_random(argument *arg, const test_case *test, const char *bounds) {
  pnt_type type = arg->param->type;
  range span = default_range(type);
  int64_t seed = 0;
  if (*bounds && !(case_integer(test, &bounds, &span.low) && case_integer(test, &bounds, &span.high))) return false;
  if (!case_option(test, "--seed", &seed)) return false;
  uint64_t state = hash_text(arg->param->name) + (uint64_t)seed, width = (uint64_t)span.high - (uint64_t)span.low;
  for (size_t at = 0; at < arg->length; at += pnt_type_size(type)) {
    void *element = arg->initial + arg->first + at;
    uint64_t bits = next_random(&state);
    if (is_real(type)) store_real(type, element, (double)span.low + (double)(bits % (width * 4 + 1)) / 4);
    else
      store_integer(type, element, (int64_t)((uint64_t)span.low + (width == UINT64_MAX ? bits : bits % (width + 1))));
  }
  return true;
}

static bool store_next(pnt_type type, void *to, const test_case *test, const char **text) {
  if (is_real(type)) {
    char *end;
    store_real(type, to, strtod(*text, &end));
    if (end == *text) return FAIL("'%s' is not a number", *text);
    *text = end + (*end == ',');
    return true;
  }
  int64_t value;
  if (!case_integer(test, text, &value)) return false;
  store_integer(type, to, value);
  return true;
}

static bool skip_prefix(const char **text, const char *prefix) {
  if (strncmp(*text, prefix, strlen(prefix)) != 0) return false;
  *text += strlen(prefix);
  return true;
}

static bool make_room(argument *arg, const test_case *test, int64_t count) {
  int64_t offset = 0;
  if (!case_option(test, "--offset", &offset)) return false;
  if (count < 0) return FAIL("%s has a negative count", arg->param->name);
  size_t size = arg->param->size ? arg->param->size : 1;
  bool is_void = arg->param->type == PNT_UNTYPED && size == 1; /* it may be read as any type */
  arg->first = GUARD_BYTES + (size_t)offset * (is_void ? sizeof(double) : size);
  arg->length = (size_t)count * size;
  arg->bytes = arg->first + arg->length + GUARD_BYTES;
  arg->initial = allocate(arg->bytes);
  memset(arg->initial, GUARD_FILL, arg->bytes);
  memset(arg->initial + arg->first, 0, arg->length);
  return true;
}

static bool fill_buffer(argument *arg, const test_case *test, const char *text) {
  pnt_type type = arg->param->type;
  size_t step = pnt_type_size(type);
  int64_t count = 1;
  if (skip_prefix(&text, "list:")) {
    for (const char *c = text; *c; ++c) count += *c == ',';
    if (!make_room(arg, test, count)) return false;
    for (size_t at = 0; at < arg->length; at += step)
      if (!store_next(type, arg->initial + arg->first + at, test, &text)) return false;
    return true;
  }
  bool iota = skip_prefix(&text, "iota:"), random = skip_prefix(&text, "random:");
  if (!iota && !random && !skip_prefix(&text, "zeros:")) return FAIL("'%s' does not describe a buffer", text);
  if (!case_integer(test, &text, &count) || !make_room(arg, test, count)) return false;
  for (size_t i = 0; iota && i * step < arg->length; ++i)
    store_integer(type, arg->initial + arg->first + i * step, (int64_t)i);
  return !random || fill_random(arg, test, text);
}

static bool make_buffer(arguments *args, size_t index, const test_case *test, const char *text) {
  argument *arg = &args->list[index];
  args->for_reference[index] = &arg->pointer;
  if (!strcmp(text, "null")) return true;
  if (skip_prefix(&text, "same:")) {
    for (size_t i = 0; i < index; ++i)
      if (!strcmp(args->list[i].param->name, text)) arg->pointer = args->list[i].pointer;
    return arg->pointer || FAIL("no buffer '%s' comes before %s", text, arg->param->name);
  }
  if (!fill_buffer(arg, test, text)) return false;
  arg->expected = memcpy(allocate(arg->bytes), arg->initial, arg->bytes);
  arg->actual = allocate(arg->bytes);
  arg->pointer = arg->expected + arg->first;
  return true;
}

static bool make_value(arguments *args, size_t index, const test_case *test, const char *text) {
  argument *arg = &args->list[index];
  pnt_type type = arg->param->type;
  arg->length = arg->param->size;
  args->for_reference[index] = arg->initial = allocate(arg->length);
  if (type == PNT_UNTYPED) {
    args->for_launch[index] = pnt_arg_bytes(arg->initial, arg->length);
    if (!skip_prefix(&text, "random")) return FAIL("the struct %s must be 'random'", arg->param->name);
    return fill_random(arg, test, text + (*text == ':'));
  }
  if (!store_next(type, arg->initial, test, &text)) return false;
  if (is_real(type)) args->for_launch[index] = pnt_arg_float(load_real(type, arg->initial));
  else if (is_signed(type)) args->for_launch[index] = pnt_arg_int(load_integer(type, arg->initial));
  else args->for_launch[index] = pnt_arg_uint((uint64_t)load_integer(type, arg->initial));
  return true;
}

bool arguments_make(arguments *args, const pnt_kernel *kernel, const test_case *test) {
  memset(args, 0, sizeof *args);
  if (pnt_kernel_param_count(kernel) > MAX_WORDS) return FAIL("the kernel has too many parameters");
  args->count = pnt_kernel_param_count(kernel);
  for (size_t i = 0; i < args->count; ++i) {
    const pnt_param_info *param = args->list[i].param = pnt_kernel_param(kernel, i);
    const char *text = case_value(test, param->name);
    if (!text) return FAIL("the case gives no value for %s", param->name);
    if (!(param->is_buffer ? make_buffer : make_value)(args, i, test, text)) return false;
  }
  return true;
}

void arguments_free(arguments *args) {
  for (argument *arg = args->list; arg < args->list + args->count; ++arg) {
    pnt_buffer_free(arg->slice);
    pnt_buffer_free(arg->whole);
    free(arg->initial);
    free(arg->expected);
    free(arg->actual);
  }
}

/* ---- The device's copies ---- */

static pnt_status send_buffer(argument *arg, pnt_device *device) {
  size_t size = pnt_type_size(arg->param->type);
  pnt_status status = PNT_OK;
  if (!arg->whole) status = pnt_buffer_create(device, arg->param->type, arg->bytes / size, &arg->whole);
  if (!status && !arg->slice) status = pnt_buffer_slice(arg->whole, arg->first / size, arg->length / size, &arg->slice);
  return status ? status : pnt_buffer_write(arg->whole, 0, arg->bytes / size, arg->initial, NULL);
}

bool arguments_send(arguments *args, pnt_device *device) {
  for (size_t i = 0; i < args->count; ++i) {
    argument *arg = &args->list[i];
    if (!arg->param->is_buffer) continue;
    if (arg->expected && send_buffer(arg, device)) return FAIL("sending %s: %s", arg->param->name, pnt_last_error());
    size_t owner = 0;
    while (owner < i && args->list[owner].pointer != arg->pointer) ++owner;
    args->for_launch[i] = pnt_arg_buffer(args->list[owner].slice);
  }
  return true;
}

bool arguments_fetch(arguments *args) {
  for (argument *arg = args->list; arg < args->list + args->count; ++arg)
    if (arg->whole && pnt_buffer_read(arg->whole, 0, pnt_buffer_count(arg->whole), arg->actual, NULL))
      return FAIL("fetching %s: %s", arg->param->name, pnt_last_error());
  return true;
}

/* ---- Comparing ---- */

static bool agrees(const argument *arg, size_t at, double tolerance) {
  pnt_type type = arg->param->type;
  if (!memcmp(arg->actual + at, arg->expected + at, pnt_type_size(type))) return true;
  if (!is_real(type) || at < arg->first || at >= arg->first + arg->length) return false;
  double actual = load_real(type, arg->actual + at), expected = load_real(type, arg->expected + at);
  if (!isfinite(expected)) return isnan(expected) && isnan(actual);
  return fabs(actual - expected) <= tolerance * fmax(1, fabs(expected));
}

static bool compare_buffer(const argument *arg, double tolerance) {
  const pnt_param_info *param = arg->param;
  size_t size = pnt_type_size(param->type), end = arg->first + arg->length, wrong = 0, first_wrong = 0;
  if (memcmp(arg->expected, arg->initial, arg->first) != 0 ||
      memcmp(arg->expected + end, arg->initial + end, GUARD_BYTES) != 0)
    return FAIL("the test is wrong: its reference writes outside %s", param->name);
  if (!memcmp(arg->actual, arg->expected, arg->bytes)) return true;
  for (size_t at = 0; at < arg->bytes; at += size)
    if (!agrees(arg, at, tolerance) && !wrong++) first_wrong = at;
  if (!wrong) return true;
  char *actual = show(param->type, arg->actual + first_wrong),
       *expected = show(param->type, arg->expected + first_wrong);
  record_failure("%s%s[%td] is %s, expected %s (%s; %zu of %zu differ)", param->type == PNT_UNTYPED ? "byte " : "",
                 param->name, ((ptrdiff_t)first_wrong - (ptrdiff_t)arg->first) / (ptrdiff_t)size, actual, expected,
                 first_wrong < arg->first || first_wrong >= end                        ? "outside the buffer"
                 : memcmp(arg->actual + first_wrong, arg->initial + first_wrong, size) ? "written"
                                                                                       : "as before the launch",
                 wrong, arg->length / size);
  free(actual);
  free(expected);
  return false;
}

static bool is_aliased(const arguments *args, const argument *arg) {
  for (const argument *other = args->list; other < args->list + args->count; ++other)
    if (other != arg && other->pointer == arg->pointer) return true;
  return false;
}

bool arguments_compare(const arguments *args, double tolerance) {
  for (const argument *arg = args->list; arg < args->list + args->count; ++arg) {
    if (!arg->expected) continue;
    if (!compare_buffer(arg, tolerance)) return false;
    if (!arg->param->may_write && !is_aliased(args, arg) && memcmp(arg->expected, arg->initial, arg->bytes) != 0)
      return FAIL("the kernel writes %s, but its signature says that it does not", arg->param->name);
  }
  return true;
}

void arguments_expect_again(arguments *args) {
  for (argument *arg = args->list; arg < args->list + args->count; ++arg)
    if (arg->expected) memcpy(arg->expected, arg->actual, arg->bytes);
}
