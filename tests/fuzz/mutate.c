/* Mutations for source text. Most changes of a byte end in the lexer, so three in four move whole pieces instead:
 * tokens, bracketed groups and lines. Such text often parses, and reaches the type checker and the passes. */
#include "fuzz.h"

#include <ctype.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second, size_t second_size,
                                 uint8_t *out, size_t capacity, unsigned seed);

typedef enum piece_kind { NAME, NUMBER, OPERATOR, GROUP, LINE, PIECE_KINDS } piece_kind;

typedef struct text {
  const uint8_t *bytes;
  size_t size;
} text;

/* What the input at hand may lack. */
static const text extras[] = {
#define TEXT(string)                                                                                                   \
  { (const uint8_t *)(string), sizeof(string) - 1 }
    [NAME] = TEXT("void bool char short unsigned long float double float4 const volatile static extern auto sizeof "
                  "struct union enum typedef if while do switch NULL INT_MIN min atomicAdd printf template constexpr"),
    [NUMBER] =
        TEXT("0 1 2 3 31 32 64 255 65536 2147483647 4294967295u 9223372036854775807 0x8000000000000000 0.5 1e39f"),
    [OPERATOR] = TEXT("+ - * / % << >> < <= > >= == != & | ^ && || ! ~ = += -= *= /= <<= ++ -- , . -> ? :"),
    [GROUP] = TEXT("() (0) (-1) (void) (int *) [] [0] [-1] [1 << 30] [1L << 62] {} {0} {{1}, 2} {;}"),
    [LINE] =
        TEXT("break;\ncontinue;\nreturn;\ngoto l;\nl:;\ncase 1:;\n{\n}\nelse\nfor (;;)\nif (0)\n__syncthreads();\n"),
};

static size_t below(unsigned *seed, size_t limit) { return (size_t)rand_r(seed) % limit; }
static bool is_in(uint8_t byte, const char *set) { return byte && strchr(set, byte); }
static bool is_word(uint8_t byte) { return isalnum(byte) || byte == '_'; }
static bool is_operator(uint8_t byte) { return is_in(byte, "+-*/%<>=!&|^~,.?:"); }

/* Where the piece that starts at `at` ends; `at` if none of that kind starts there. */
static size_t end_of(text in, size_t at, piece_kind kind) {
  uint8_t before = at ? in.bytes[at - 1] : '\n', first = in.bytes[at];
  size_t end = at;
  if (kind == LINE && before == '\n') {
    while (end < in.size && in.bytes[end++] != '\n') continue;
  } else if (kind == GROUP && is_in(first, "([{")) {
    int depth = 0;
    do depth += is_in(in.bytes[end], "([{") - is_in(in.bytes[end], ")]}");
    while (++end < in.size && depth > 0);
  } else if (kind == OPERATOR && !is_operator(before)) {
    while (end < in.size && is_operator(in.bytes[end])) ++end;
  } else if (kind == (isdigit(first) ? NUMBER : NAME) && !is_word(before)) {
    while (end < in.size && (is_word(in.bytes[end]) || (kind == NUMBER && in.bytes[end] == '.'))) ++end;
  }
  return end;
}

/* The first piece after a random place, which is empty if there is none. */
static text pick(text in, piece_kind kind, unsigned *seed) {
  size_t start = below(seed, in.size);
  for (size_t i = 0; i < in.size; ++i) {
    size_t at = (start + i) % in.size, end = end_of(in, at, kind);
    if (end > at) return (text){in.bytes + at, end - at};
  }
  return (text){in.bytes + start, 0};
}

/* Puts a piece of `donor` in the place of one of `in`, or a line before a line. `out` may be where `in` lies. */
static size_t graft(text in, text donor, piece_kind kind, uint8_t *out, size_t capacity, unsigned *seed) {
  if (in.size == 0 || donor.size == 0) return 0;
  text old = pick(in, kind, seed), added = pick(donor, kind, seed);
  if (kind == LINE && below(seed, 2)) old.size = 0;
  else if (below(seed, 8) == 0) added.size = 0;
  size_t head = (size_t)(old.bytes - in.bytes), tail = in.size - head - old.size, size = head + added.size + tail;
  uint8_t *joined = size > 0 && size <= capacity ? malloc(size) : NULL;
  if (!joined) return 0;
  memcpy(mempcpy(mempcpy(joined, in.bytes, head), added.bytes, added.size), old.bytes + old.size, tail);
  memcpy(out, joined, size);
  free(joined);
  return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed) {
  piece_kind kind = (piece_kind)below(&seed, PIECE_KINDS);
  text in = {bytes, size}, donor = below(&seed, 3) ? in : extras[kind];
  size_t grafted = below(&seed, 4) ? graft(in, donor, kind, bytes, capacity, &seed) : 0;
  return grafted ? grafted : LLVMFuzzerMutate(bytes, size, capacity);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second, size_t second_size,
                                 uint8_t *out, size_t capacity, unsigned seed) {
  piece_kind kind = (piece_kind)below(&seed, PIECE_KINDS);
  return graft((text){first, first_size}, (text){second, second_size}, kind, out, capacity, &seed);
}
