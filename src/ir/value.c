/* Scalar arithmetic. Integers are computed in 64 bits and then narrowed to their type, which is where signed overflow
 * shows. A float is computed in double and rounded, which is exact for + - * and /; the maths functions use the C
 * library's function of the right width. */
#include "ir/value.h"

#include <math.h>
#include <string.h>

static bool is_real(ir_type_kind kind) { return kind == IR_F32 || kind == IR_F64; }
static bool is_integer(ir_type_kind kind) { return (kind >= IR_BOOL && kind <= IR_U64) || kind == IR_POINTER; }
static bool is_signed(ir_type_kind kind) { return kind == IR_I8 || kind == IR_I16 || kind == IR_I32 || kind == IR_I64; }

static int width_of(ir_type_kind kind) {
  switch (kind) {
  case IR_BOOL:
  case IR_I8:
  case IR_U8: return 8;
  case IR_I16:
  case IR_U16: return 16;
  case IR_I32:
  case IR_U32:
  case IR_F32: return 32;
  default: return 64;
  }
}

static int64_t narrow(ir_type_kind kind, uint64_t bits) {
  switch (kind) {
  case IR_BOOL: return bits != 0;
  case IR_I8: return (int8_t)bits;
  case IR_U8: return (uint8_t)bits;
  case IR_I16: return (int16_t)bits;
  case IR_U16: return (uint16_t)bits;
  case IR_I32: return (int32_t)bits;
  case IR_U32: return (uint32_t)bits;
  default: return (int64_t)bits;
  }
}

static ir_fault give_integer(int64_t integer, ir_value *result) {
  result->integer = integer;
  return IR_EXACT;
}

static ir_fault give_real(ir_type_kind kind, double real, ir_value *result) {
  result->real = kind == IR_F32 ? (double)(float)real : real;
  return IR_EXACT;
}

/* `wide` is the result in 64 bits, and `wrapped` says that it did not fit even there. */
static ir_fault give_narrowed(ir_type_kind kind, int64_t wide, bool wrapped, ir_value *result) {
  result->integer = narrow(kind, (uint64_t)wide);
  return is_signed(kind) && (wrapped || result->integer != wide) ? IR_OVERFLOW : IR_EXACT;
}

static bool is_true(ir_type_kind kind, ir_value a) { return is_real(kind) ? a.real != 0 : a.integer != 0; }

static bool is_less(ir_type_kind kind, ir_value a, ir_value b) {
  if (is_real(kind)) return a.real < b.real;
  return kind == IR_U64 ? (uint64_t)a.integer < (uint64_t)b.integer : a.integer < b.integer;
}

static bool is_equal(ir_type_kind kind, ir_value a, ir_value b) {
  return is_real(kind) ? a.real == b.real : a.integer == b.integer;
}

ir_fault pnt_value_unary(ir_op op, ir_type_kind kind, ir_value a, ir_value *result) {
  if (!is_real(kind) && !is_integer(kind)) return IR_NOT_COMPUTABLE;
  if (op == IR_NOT) return give_integer(!is_true(kind, a), result);
  if (op == IR_NEG && is_real(kind)) return give_real(kind, -a.real, result);
  if (op == IR_NEG) return pnt_value_binary(IR_SUB, kind, (ir_value){0}, a, result);
  if (op == IR_COMPLEMENT && is_integer(kind)) return give_integer(narrow(kind, ~(uint64_t)a.integer), result);
  return IR_NOT_COMPUTABLE;
}

static ir_fault real_binary(ir_op op, ir_type_kind kind, double a, double b, ir_value *result) {
  switch (op) {
  case IR_ADD: return give_real(kind, a + b, result);
  case IR_SUB: return give_real(kind, a - b, result);
  case IR_MUL: return give_real(kind, a * b, result);
  case IR_DIV: return give_real(kind, a / b, result);
  default: return IR_NOT_COMPUTABLE;
  }
}

static ir_fault divide(ir_op op, ir_type_kind kind, int64_t a, int64_t b, ir_value *result) {
  if (b == 0) return IR_DIVISION_BY_ZERO;
  if (kind == IR_U64)
    return give_integer((int64_t)(op == IR_DIV ? (uint64_t)a / (uint64_t)b : (uint64_t)a % (uint64_t)b), result);
  if (b != -1) return give_integer(op == IR_DIV ? a / b : a % b, result);
  ir_fault fault = give_narrowed(kind, (int64_t)(0 - (uint64_t)a), a == INT64_MIN, result);
  if (op == IR_MOD) result->integer = 0;
  return fault;
}

/* As every compiler has it, a one may be shifted into the sign bit; only losing bits beyond that is an overflow. */
static ir_fault shift(ir_op op, ir_type_kind kind, int64_t a, int64_t distance, ir_value *result) {
  int width = width_of(kind);
  if (distance < 0 || distance >= width) return IR_BAD_SHIFT;
  if (op == IR_SHR) return give_integer(is_signed(kind) ? a >> distance : (int64_t)((uint64_t)a >> distance), result);
  result->integer = narrow(kind, (uint64_t)a << distance);
  if (!is_signed(kind)) return IR_EXACT;
  int64_t lost = a >> (width - 1 - distance);
  return lost >= -1 && lost <= 1 ? IR_EXACT : IR_OVERFLOW;
}

static ir_fault integer_binary(ir_op op, ir_type_kind kind, int64_t a, int64_t b, ir_value *result) {
  int64_t wide = 0;
  bool wrapped = false;
  switch (op) {
  case IR_ADD: wrapped = __builtin_add_overflow(a, b, &wide); break;
  case IR_SUB: wrapped = __builtin_sub_overflow(a, b, &wide); break;
  case IR_MUL: wrapped = __builtin_mul_overflow(a, b, &wide); break;
  case IR_AND: wide = a & b; break;
  case IR_OR: wide = a | b; break;
  case IR_XOR: wide = a ^ b; break;
  case IR_DIV:
  case IR_MOD: return divide(op, kind, a, b, result);
  case IR_SHL:
  case IR_SHR: return shift(op, kind, a, b, result);
  default: return IR_NOT_COMPUTABLE;
  }
  return give_narrowed(kind, wide, wrapped, result);
}

ir_fault pnt_value_binary(ir_op op, ir_type_kind kind, ir_value a, ir_value b, ir_value *result) {
  if (!is_real(kind) && !is_integer(kind)) return IR_NOT_COMPUTABLE;
  switch (op) {
  case IR_EQ: return give_integer(is_equal(kind, a, b), result);
  case IR_NE: return give_integer(!is_equal(kind, a, b), result);
  case IR_LT: return give_integer(is_less(kind, a, b), result);
  case IR_LE: return give_integer(is_less(kind, a, b) || is_equal(kind, a, b), result);
  case IR_GT: return give_integer(is_less(kind, b, a), result);
  case IR_GE: return give_integer(is_less(kind, b, a) || is_equal(kind, a, b), result);
  case IR_LOGICAL_AND: return give_integer(is_true(kind, a) && is_true(kind, b), result);
  case IR_LOGICAL_OR: return give_integer(is_true(kind, a) || is_true(kind, b), result);
  default: break;
  }
  if (kind == IR_POINTER) return IR_NOT_COMPUTABLE; /* it would need the size of an element */
  if (is_real(kind)) return real_binary(op, kind, a.real, b.real, result);
  return integer_binary(op, kind, a.integer, b.integer, result);
}

static ir_fault real_to_integer(ir_type_kind to, double real, ir_value *result) {
  double whole = trunc(real);
  double limit = ldexp(1, width_of(to) - is_signed(to));
  if (!(whole < limit && whole >= (is_signed(to) ? -limit : 0))) return IR_OVERFLOW;
  return give_integer(is_signed(to) ? (int64_t)whole : (int64_t)(uint64_t)whole, result);
}

ir_fault pnt_value_cast(ir_type_kind to, ir_type_kind from, ir_value a, ir_value *result) {
  if (!(is_real(to) || is_integer(to)) || !(is_real(from) || is_integer(from))) return IR_NOT_COMPUTABLE;
  if (to == IR_BOOL) return give_integer(is_true(from, a), result);
  if (is_real(from)) return is_real(to) ? give_real(to, a.real, result) : real_to_integer(to, a.real, result);
  if (is_integer(to)) return give_integer(narrow(to, (uint64_t)a.integer), result);
  /* Straight to float: by way of double it would be rounded twice. */
  if (to == IR_F32) return give_real(to, from == IR_U64 ? (float)(uint64_t)a.integer : (float)a.integer, result);
  return give_real(to, from == IR_U64 ? (double)(uint64_t)a.integer : (double)a.integer, result);
}

/* ---- Built-ins ---- */

static double inverse_root(double x) { return 1 / sqrt(x); }
static float inverse_rootf(float x) { return (float)inverse_root(x); }

/* lgamma itself writes to a global. */
static double log_gamma(double x) { return lgamma_r(x, &(int){0}); }
static float log_gammaf(float x) { return lgammaf_r(x, &(int){0}); }

/* clang-format off */
#define BOTH_WIDTHS(name) {name, name##f}
/* clang-format on */

static const struct {
  double (*wide)(double);
  float (*single)(float);
} unary_functions[IR_BUILTIN_COUNT] = {
    [IR_SQRT] = BOTH_WIDTHS(sqrt),
    [IR_RSQRT] = BOTH_WIDTHS(inverse_root),
    [IR_CBRT] = BOTH_WIDTHS(cbrt),
    [IR_EXP] = BOTH_WIDTHS(exp),
    [IR_EXP2] = BOTH_WIDTHS(exp2),
    [IR_EXP10] = BOTH_WIDTHS(exp10),
    [IR_EXPM1] = BOTH_WIDTHS(expm1),
    [IR_LOG] = BOTH_WIDTHS(log),
    [IR_LOG2] = BOTH_WIDTHS(log2),
    [IR_LOG10] = BOTH_WIDTHS(log10),
    [IR_LOG1P] = BOTH_WIDTHS(log1p),
    [IR_LOGB] = BOTH_WIDTHS(logb),
    [IR_SIN] = BOTH_WIDTHS(sin),
    [IR_COS] = BOTH_WIDTHS(cos),
    [IR_TAN] = BOTH_WIDTHS(tan),
    [IR_ASIN] = BOTH_WIDTHS(asin),
    [IR_ACOS] = BOTH_WIDTHS(acos),
    [IR_ATAN] = BOTH_WIDTHS(atan),
    [IR_SINH] = BOTH_WIDTHS(sinh),
    [IR_COSH] = BOTH_WIDTHS(cosh),
    [IR_TANH] = BOTH_WIDTHS(tanh),
    [IR_ASINH] = BOTH_WIDTHS(asinh),
    [IR_ACOSH] = BOTH_WIDTHS(acosh),
    [IR_ATANH] = BOTH_WIDTHS(atanh),
    [IR_ERF] = BOTH_WIDTHS(erf),
    [IR_ERFC] = BOTH_WIDTHS(erfc),
    [IR_TGAMMA] = BOTH_WIDTHS(tgamma),
    [IR_LGAMMA] = BOTH_WIDTHS(log_gamma),
    [IR_FABS] = BOTH_WIDTHS(fabs),
    [IR_FLOOR] = BOTH_WIDTHS(floor),
    [IR_CEIL] = BOTH_WIDTHS(ceil),
    [IR_TRUNC] = BOTH_WIDTHS(trunc),
    [IR_ROUND] = BOTH_WIDTHS(round),
    [IR_RINT] = BOTH_WIDTHS(rint),
    [IR_NEARBYINT] = BOTH_WIDTHS(nearbyint),
};

static const struct {
  double (*wide)(double, double);
  float (*single)(float, float);
} binary_functions[IR_BUILTIN_COUNT] = {
    [IR_POW] = BOTH_WIDTHS(pow),
    [IR_ATAN2] = BOTH_WIDTHS(atan2),
    [IR_HYPOT] = BOTH_WIDTHS(hypot),
    [IR_FMOD] = BOTH_WIDTHS(fmod),
    [IR_REMAINDER] = BOTH_WIDTHS(remainder),
    [IR_FMIN] = BOTH_WIDTHS(fmin),
    [IR_FMAX] = BOTH_WIDTHS(fmax),
    [IR_FDIM] = BOTH_WIDTHS(fdim),
    [IR_COPYSIGN] = BOTH_WIDTHS(copysign),
    [IR_NEXTAFTER] = BOTH_WIDTHS(nextafter),
};

static ir_fault real_builtin(ir_builtin builtin, ir_type_kind kind, const ir_value *args, ir_value *result) {
  bool single = kind == IR_F32;
  double x = args[0].real;
  if (unary_functions[builtin].wide)
    return give_real(kind, single ? unary_functions[builtin].single((float)x) : unary_functions[builtin].wide(x),
                     result);
  if (binary_functions[builtin].wide) {
    double y = args[1].real;
    if (single) return give_real(kind, binary_functions[builtin].single((float)x, (float)y), result);
    return give_real(kind, binary_functions[builtin].wide(x, y), result);
  }
  switch (builtin) {
  case IR_FMA:
    if (single) return give_real(kind, fmaf((float)x, (float)args[1].real, (float)args[2].real), result);
    return give_real(kind, fma(x, args[1].real, args[2].real), result);
  case IR_ABS: return give_real(kind, fabs(x), result);
  case IR_ISNAN: return give_integer(isnan(x) != 0, result);
  case IR_ISINF: return give_integer(isinf(x) != 0, result);
  case IR_ISFINITE: return give_integer(isfinite(x) != 0, result);
  case IR_SIGNBIT: return give_integer(signbit(x) != 0, result);
  case IR_LDEXP: return give_real(kind, ldexp(x, (int)args[1].integer), result);
  /* Devices differ on ilogb(0) and ilogb(NaN). */
  case IR_ILOGB: return x == 0 || isnan(x) ? IR_NOT_COMPUTABLE : give_integer(ilogb(x), result);
  case IR_LROUND: return real_to_integer(IR_I64, round(x), result);
  case IR_LRINT: return real_to_integer(IR_I64, rint(x), result);
  default: return IR_NOT_COMPUTABLE;
  }
}

static ir_fault integer_builtin(ir_builtin builtin, ir_type_kind kind, ir_value a, ir_value *result) {
  int width = width_of(kind);
  uint64_t bits = (uint64_t)a.integer & (UINT64_MAX >> (64 - width));
  switch (builtin) {
  case IR_ABS:
    return is_signed(kind) && a.integer < 0 ? pnt_value_unary(IR_NEG, kind, a, result)
                                            : give_integer(a.integer, result);
  case IR_POPCOUNT: return give_integer(__builtin_popcountll(bits), result);
  case IR_CLZ: return give_integer(bits ? __builtin_clzll(bits) - (64 - width) : width, result);
  case IR_CTZ: return give_integer(bits ? __builtin_ctzll(bits) : width, result);
  default: return IR_NOT_COMPUTABLE;
  }
}

ir_fault pnt_value_builtin(ir_builtin builtin, ir_type_kind kind, const ir_value *args, ir_value *result) {
  if (builtin > IR_CTZ || kind < IR_BOOL || kind > IR_F64) return IR_NOT_COMPUTABLE;
  if (builtin == IR_MIN || builtin == IR_MAX) {
    bool second = builtin == IR_MIN ? is_less(kind, args[1], args[0]) : is_less(kind, args[0], args[1]);
    *result = args[second];
    return IR_EXACT;
  }
  return is_real(kind) ? real_builtin(builtin, kind, args, result) : integer_builtin(builtin, kind, args[0], result);
}

/* ---- Memory ---- */

#define LOAD(type, member)                                                                                             \
  {                                                                                                                    \
    type loaded;                                                                                                       \
    memcpy(&loaded, bytes, sizeof loaded);                                                                             \
    return (ir_value){.member = loaded};                                                                               \
  }

ir_value pnt_value_load(ir_type_kind kind, const void *bytes) {
  switch (kind) {
  case IR_BOOL: return (ir_value){.integer = *(const uint8_t *)bytes != 0};
  case IR_I8: LOAD(int8_t, integer)
  case IR_U8: LOAD(uint8_t, integer)
  case IR_I16: LOAD(int16_t, integer)
  case IR_U16: LOAD(uint16_t, integer)
  case IR_I32: LOAD(int32_t, integer)
  case IR_U32: LOAD(uint32_t, integer)
  case IR_F32: LOAD(float, real)
  case IR_F64: LOAD(double, real)
  default: LOAD(int64_t, integer)
  }
}

void pnt_value_store(ir_type_kind kind, ir_value value, void *bytes) {
  if (kind == IR_F32) {
    memcpy(bytes, &(float){(float)value.real}, sizeof(float));
    return;
  }
  switch (width_of(kind)) {
  case 8: memcpy(bytes, &(uint8_t){(uint8_t)value.integer}, 1); break;
  case 16: memcpy(bytes, &(uint16_t){(uint16_t)value.integer}, 2); break;
  case 32: memcpy(bytes, &(uint32_t){(uint32_t)value.integer}, 4); break;
  default: memcpy(bytes, &value, 8); break;
  }
}
