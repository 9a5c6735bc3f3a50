/* Arithmetic on sizes that cannot wrap: a result too large for int64_t sticks at PNT_TOO_LARGE. Operands are >= 0. */
#ifndef PNT_BASE_CHECKED_H
#define PNT_BASE_CHECKED_H

#include <stdint.h>

#define PNT_TOO_LARGE INT64_MAX

static inline int64_t pnt_size_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? PNT_TOO_LARGE : sum;
}

static inline int64_t pnt_size_mul(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? PNT_TOO_LARGE : product;
}

static inline int64_t pnt_ceil_div(int64_t a, int64_t b) { return a / b + (a % b != 0); }
static inline int64_t pnt_round_up(int64_t size, int64_t step) { return pnt_size_mul(pnt_ceil_div(size, step), step); }
static inline int64_t pnt_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t pnt_max(int64_t a, int64_t b) { return a > b ? a : b; }

#endif
