/* Summarises a buffer as text or JSON. NaNs are counted, and left out of the range and the sum. */
#include "summary.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SHOWN_FIRST = 8, SHOWN_LAST = 2 };

typedef struct totals {
  long double min, max, sum;
  size_t nans;
} totals;

static bool is_float(pnt_type type) { return type == PNT_F32 || type == PNT_F64; }

static size_t count_elements(const pnt_param_info *param, const cli_array *array) {
  return param->size ? array->bytes / param->size : array->bytes;
}

static totals add_up(pnt_type type, const void *values, size_t count) {
  totals result = {INFINITY, -INFINITY, 0, 0};
  for (size_t i = 0; i < count; i++) {
    long double value = cli_value_get(type, values, i);
    if (isnan(value)) result.nans++;
    else result.sum += value;
    if (value < result.min) result.min = value;
    if (value > result.max) result.max = value;
  }
  return result;
}

cli_short_text cli_value_text(pnt_type type, long double value) {
  cli_short_text result;
  if (!is_float(type) || (value == floorl(value) && fabsl(value) < 1e15L)) {
    snprintf(result.text, sizeof result.text, "%.0Lf", value);
    return result;
  }
  for (int digits = 1; digits <= DBL_DECIMAL_DIG; digits++) {
    snprintf(result.text, sizeof result.text, "%.*Lg", digits, value);
    if (type == PNT_F32 ? strtof(result.text, NULL) == (float)value : strtod(result.text, NULL) == (double)value) break;
  }
  return result;
}

static void print_ends(pnt_type type, const void *values, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (i == SHOWN_FIRST && count > SHOWN_FIRST + SHOWN_LAST) {
      printf(", ...");
      i = count - SHOWN_LAST;
    }
    printf("%s%s", i ? ", " : "", cli_value_text(type, cli_value_get(type, values, i)).text);
  }
}

void cli_summary_print(const pnt_param_info *param, const cli_array *array) {
  pnt_type type = param->type;
  size_t count = count_elements(param, array);
  if (type == PNT_UNTYPED) {
    printf("%s: %zu elements, %zu bytes; -o %s=FILE.npy saves them\n", param->name, count, array->bytes, param->name);
    return;
  }
  printf("%s: %s[%zu] = {", param->name, pnt_type_name(type), count);
  print_ends(type, array->data, count);
  printf("}");
  totals all = add_up(type, array->data, count);
  if (count > 1 && all.nans < count)
    printf("  min %s  max %s  sum %s", cli_value_text(type, all.min).text, cli_value_text(type, all.max).text,
           cli_value_text(type, all.sum).text);
  if (all.nans) printf("  NaNs %zu", all.nans);
  putchar('\n');
}

static json_t *number(pnt_type type, long double value) {
  bool is_integer = !is_float(type) && value >= INT64_MIN && value <= INT64_MAX;
  return is_integer ? json_integer((json_int_t)value) : cli_json_real((double)value);
}

json_t *cli_summary_json(const pnt_param_info *param, const cli_array *array) {
  pnt_type type = param->type;
  size_t count = count_elements(param, array);
  json_t *object = json_pack("{s:o, s:s, s:I}", "name", cli_json_string(param->name), "type", pnt_type_name(type),
                             "count", (json_int_t)count);
  if (type == PNT_UNTYPED) return object;
  totals all = add_up(type, array->data, count);
  json_object_set_new(object, "min", number(type, all.min));
  json_object_set_new(object, "max", number(type, all.max));
  json_object_set_new(object, "sum", number(type, all.sum));
  json_object_set_new(object, "nans", json_integer((json_int_t)all.nans));
  return object;
}
