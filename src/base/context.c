#include "base/context.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* AddressSanitizer sees only whole chunks, unless it is told of each block and finds a gap after it. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define IS_SANITIZED
#endif
#endif
#if defined(IS_SANITIZED) || defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
enum { GAP = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
enum { GAP = 0 };
#endif

struct pnt_chunk {
  struct pnt_chunk *next;
  max_align_t bytes[];
};

enum { SMALLEST_CHUNK = 32 << 10, LARGEST_CHUNK = 4 << 20 };

void pnt_ctx_clear(pnt_ctx *ctx) {
  while (ctx->chunks) {
    struct pnt_chunk *chunk = ctx->chunks;
    ctx->chunks = chunk->next;
    free(chunk);
  }
  *ctx = (pnt_ctx){0};
}

pnt_status pnt_ctx_run(pnt_ctx *ctx, void (*work)(pnt_ctx *ctx, void *data), void *data) {
  jmp_buf escape;
  jmp_buf *outer = ctx->escape;
  ctx->escape = &escape;
  ctx->status = PNT_OK;
  if (setjmp(escape) == 0) work(ctx, data);
  ctx->escape = outer;
  /* After an error in the source, a later inconsistency is its consequence and no bug. */
  if (ctx->error_count > 0 && ctx->status != PNT_ERROR_MEMORY) return pnt_fail(PNT_ERROR_SOURCE, "%s", ctx->errors);
  return ctx->status;
}

void pnt_ctx_escape(pnt_ctx *ctx, pnt_status status) {
  ctx->status = status;
  longjmp(*ctx->escape, 1);
}

static _Noreturn void out_of_memory(pnt_ctx *ctx) {
  pnt_ctx_fail(ctx, PNT_ERROR_MEMORY, "out of host memory while compiling");
}

static void add_chunk(pnt_ctx *ctx, size_t needed) {
  size_t size = ctx->total < SMALLEST_CHUNK ? SMALLEST_CHUNK : ctx->total;
  if (size > LARGEST_CHUNK) size = LARGEST_CHUNK;
  if (size < needed) size = needed;
  struct pnt_chunk *chunk = malloc(sizeof *chunk + size);
  if (!chunk) out_of_memory(ctx);
  chunk->next = ctx->chunks;
  ctx->chunks = chunk;
  ctx->next = (char *)chunk->bytes;
  ctx->end = ctx->next + size;
  ctx->total += size;
  ASAN_POISON_MEMORY_REGION(ctx->next, size);
}

void *pnt_alloc(pnt_ctx *ctx, size_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) out_of_memory(ctx);
  size_t taken = (bytes + GAP + _Alignof(max_align_t) - 1) & ~(_Alignof(max_align_t) - 1);
  if (!ctx->next || taken > (size_t)(ctx->end - ctx->next)) add_chunk(ctx, taken);
  void *block = ctx->next;
  ctx->next += taken;
  ASAN_UNPOISON_MEMORY_REGION(block, bytes);
  return memset(block, 0, bytes);
}

void *pnt_list_grow(pnt_ctx *ctx, void *items, int count, int *capacity, size_t size) {
  if (items && count < *capacity) return items;
  if (count > INT_MAX / 2) out_of_memory(ctx);
  *capacity = count < 2 ? 4 : 2 * count;
  void *grown = pnt_alloc(ctx, (size_t)*capacity, size);
  return items ? memcpy(grown, items, (size_t)count * size) : grown;
}

char *pnt_strndup(pnt_ctx *ctx, const char *text, size_t length) {
  char *copy = pnt_alloc(ctx, length + 1, 1);
  return length ? memcpy(copy, text, length) : copy;
}

typedef struct piece {
  const char *chars;
  size_t length;
  char digits[24];
} piece;

static void spell_number(piece *number, long long value) {
  char *end = number->digits + sizeof number->digits, *at = end;
  unsigned long long rest = value < 0 ? 0 - (unsigned long long)value : (unsigned long long)value;
  do *--at = (char)('0' + rest % 10);
  while (rest /= 10);
  if (value < 0) *--at = '-';
  number->chars = at;
  number->length = (size_t)(end - at);
}

/* The printer joins strings and integers thousands of times a kernel, and vsnprintf takes ten times as long over that.
 * Gives NULL for a format with anything but a few %s, %d and %lld. */
static char *join(pnt_ctx *ctx, const char *format, va_list args) {
  piece pieces[16];
  size_t total = 0;
  int count = 0;
  for (const char *at = format; *at; total += pieces[count++].length) {
    if (count == PNT_COUNT(pieces)) return NULL;
    piece *next = &pieces[count];
    if (*at != '%') {
      next->chars = at;
      at = strchrnul(at, '%');
      next->length = (size_t)(at - next->chars);
    } else if (at[1] == 's') {
      next->chars = va_arg(args, const char *);
      if (!next->chars) return NULL;
      next->length = strlen(next->chars);
      at += strlen("%s");
    } else if (at[1] == 'd') {
      spell_number(next, va_arg(args, int));
      at += strlen("%d");
    } else if (strncmp(at, "%lld", strlen("%lld")) == 0) {
      spell_number(next, va_arg(args, long long));
      at += strlen("%lld");
    } else {
      return NULL;
    }
  }
  char *text = pnt_alloc(ctx, total + 1, 1), *end = text;
  for (int i = 0; i < count; ++i) end = mempcpy(end, pieces[i].chars, pieces[i].length);
  return text;
}

char *pnt_vformat(pnt_ctx *ctx, const char *format, va_list args) {
  va_list again;
  va_copy(again, args);
  char *joined = join(ctx, format, again);
  va_end(again);
  if (joined) return joined;

  char head[128];
  va_copy(again, args);
  int length = vsnprintf(head, sizeof head, format, again);
  va_end(again);
  if (length < 0) out_of_memory(ctx);
  if ((size_t)length < sizeof head) return pnt_strndup(ctx, head, (size_t)length);
  char *text = pnt_alloc(ctx, (size_t)length + 1, 1);
  vsnprintf(text, (size_t)length + 1, format, args);
  return text;
}

char *pnt_format(pnt_ctx *ctx, const char *format, ...) {
  va_list args;
  va_start(args, format);
  char *text = pnt_vformat(ctx, format, args);
  va_end(args);
  return text;
}
