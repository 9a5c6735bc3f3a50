/* Reads and writes bundles: a header, tagged records and a checksum. Numbers are put together byte by byte, so nothing
 * depends on the host, and every read goes through `take`, which holds it inside its record. */
#include "runtime/bundle_format.h"

#include "base/map.h"

#include <inttypes.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

static const char magic[PNT_BUNDLE_MAGIC_BYTES] = {'\x89', 'P', 'N', 'T', '\r', '\n', '\x1a', '\n'};

enum { VERSION = 1, U32 = 4, U64 = 8, TAG_BYTES = 4 };
enum { SIZE_AT = sizeof magic + U32, HEADER_BYTES = SIZE_AT + U64, FRAME_BYTES = HEADER_BYTES + U64 };
enum { FAST_MATH = 1, NO_FMA = 2, FOR_GPU = 4, NATIVE = 8, ALL_FLAGS = 15 };

/* The lists of strings among the options, each with the tag of its items. */
static const struct {
  const char *tag;
  size_t offset;
} lists[] = {{"DEFN", offsetof(pnt_build_options, defines)},
             {"IDIR", offsetof(pnt_build_options, include_dirs)},
             {"INCL", offsetof(pnt_build_options, includes)}};

/* No source has the magic number's first byte, or most of the others. */
bool pnt_bundle_is_likely(const void *bytes, size_t size) {
  int same = 0;
  for (size_t i = 0; i < size && i < sizeof magic; ++i) same += ((const char *)bytes)[i] == magic[i];
  return size > 0 && (*(const char *)bytes == magic[0] || same >= (int)sizeof magic - 2);
}

/* ---- Reading ---- */

typedef struct span {
  const unsigned char *at, *end;
} span;

typedef struct reader {
  pnt_ctx *ctx;
  pnt_bundle *bundle;
  span rest; /* of the record in hand */
  pnt_files contents;
  PNT_LIST(const char *) strings[PNT_COUNT(lists)];
} reader;

static _Noreturn void damaged(const reader *r, const char *why) {
  pnt_ctx_fail(r->ctx, PNT_ERROR_FILE, "%s is damaged: %s", r->bundle->origin, why);
}

static span take(reader *r, uint64_t bytes) {
  if (bytes > (uint64_t)(r->rest.end - r->rest.at)) damaged(r, "a length runs past the end of what holds it");
  r->rest.at += bytes;
  return (span){r->rest.at - bytes, r->rest.at};
}

static uint64_t number_at(const unsigned char *at, int bytes) {
  uint64_t value = 0;
  while (bytes-- > 0) value = value << 8 | at[bytes];
  return value;
}

static uint64_t take_number(reader *r, int bytes) { return number_at(take(r, (uint64_t)bytes).at, bytes); }

static pnt_blob take_bytes(reader *r) {
  span taken = take(r, take_number(r, U64));
  size_t size = (size_t)(taken.end - taken.at);
  return (pnt_blob){pnt_strndup(r->ctx, (const char *)taken.at, size), size};
}

static const char *take_text(reader *r) {
  pnt_blob text = take_bytes(r);
  if (strlen(text.bytes) != text.size) damaged(r, "a name holds a NUL");
  return text.bytes;
}

static void read_program(reader *r) {
  pnt_build_options *options = &r->bundle->options;
  if (options->name) damaged(r, "it holds two programs");
  options->name = take_text(r);
  uint64_t flags = take_number(r, U32), language = take_number(r, U32), warp = take_number(r, U32);
  if (flags > ALL_FLAGS || language > PNT_LANGUAGE_CUDA || (warp != 0 && warp != 32 && warp != 64))
    damaged(r, "its program has options that do not exist");
  options->fast_math = flags & FAST_MATH;
  options->no_fma = flags & NO_FMA;
  options->native = flags & NATIVE;
  options->language = (pnt_language)language;
  options->warp = (uint32_t)warp;
  r->bundle->is_gpu = flags & FOR_GPU;
  const char *disabled = take_text(r);
  options->disable_passes = *disabled ? disabled : NULL;
}

static void read_file(reader *r) {
  const char *path = take_text(r);
  pnt_blob contents = take_bytes(r);
  pnt_file file = {path, contents.bytes, contents.size};
  pnt_push(r->ctx, &r->contents, file);
  pnt_push(r->ctx, &r->bundle->files, file);
}

static void read_link(reader *r) {
  const char *path = take_text(r);
  uint64_t number = take_number(r, U32);
  if (number >= (uint64_t)r->contents.count) damaged(r, "a path leads to no file");
  const pnt_file *file = &r->contents.items[number];
  pnt_push(r->ctx, &r->bundle->files, (pnt_file){path, file->bytes, file->size});
}

static void read_variant(reader *r) {
  pnt_bundled variant;
  variant.release = take_text(r);
  variant.machine = take_text(r);
  variant.machine_name = take_text(r);
  variant.kernel = take_text(r);
  variant.label = take_text(r);
  variant.shape = take_number(r, U64);
  variant.key = take_number(r, U64);
  variant.code.high = take_number(r, U64);
  variant.code.low = take_number(r, U64);
  variant.binary = take_bytes(r);
  pnt_push(r->ctx, &r->bundle->variants, variant);
}

/* An unknown record, and what follows the known fields of one, are a later release's, and safe to leave out. */
static void read_record(reader *r, const unsigned char *tag) {
  if (memcmp(tag, "PROG", TAG_BYTES) == 0) read_program(r);
  if (memcmp(tag, "FILE", TAG_BYTES) == 0) read_file(r);
  if (memcmp(tag, "LINK", TAG_BYTES) == 0) read_link(r);
  if (memcmp(tag, "CODE", TAG_BYTES) == 0) read_variant(r);
  for (int i = 0; i < PNT_COUNT(lists); ++i)
    if (memcmp(tag, lists[i].tag, TAG_BYTES) == 0) pnt_push(r->ctx, &r->strings[i], take_text(r));
}

/* The frame is the same in every version, so damage to the version is not taken for a newer one. */
static void check_frame(const reader *r, const unsigned char *bytes, size_t size) {
  if (size > 0 && memcmp(bytes, magic, size < sizeof magic ? size : sizeof magic) != 0)
    damaged(r, "it does not start as a bundle does, and may be none");
  if (size < FRAME_BYTES) damaged(r, pnt_format(r->ctx, "it is cut short, at %zu bytes", size));
  uint64_t stated = number_at(bytes + SIZE_AT, U64), version = number_at(bytes + sizeof magic, U32);
  if (stated != size) damaged(r, pnt_format(r->ctx, "it has %zu bytes, and its header says %" PRIu64, size, stated));
  if (XXH64(bytes, size - U64, 0) != number_at(bytes + size - U64, U64)) damaged(r, "its checksum is wrong");
  if (version == 0) damaged(r, "there is no format version 0");
  if (version > VERSION)
    pnt_ctx_fail(r->ctx, PNT_ERROR_FILE,
                 "%s is from a newer Pantile: its format is version %" PRIu64 ", and Pantile %s reads up to %d",
                 r->bundle->origin, version, PNT_VERSION, VERSION);
}

void pnt_bundle_decode(pnt_ctx *ctx, const void *bytes, size_t size, pnt_bundle *bundle) {
  reader r = {.ctx = ctx, .bundle = bundle};
  const unsigned char *start = bytes;
  check_frame(&r, start, size);
  for (span records = {start + HEADER_BYTES, start + size - U64}; records.at < records.end;) {
    r.rest = records;
    const unsigned char *tag = take(&r, TAG_BYTES).at;
    span record = take(&r, take_number(&r, U64));
    records.at = record.end;
    r.rest = record;
    read_record(&r, tag);
  }
  if (!bundle->options.name || bundle->files.count == 0) damaged(&r, "it holds no program");
  for (int i = 0; i < PNT_COUNT(lists); ++i) {
    pnt_push(ctx, &r.strings[i], NULL);
    memcpy((char *)&bundle->options + lists[i].offset, &r.strings[i].items, sizeof r.strings[i].items);
  }
}

/* ---- Writing ---- */

static void set_number(pnt_text *out, size_t at, uint64_t value, int bytes) {
  for (int i = 0; i < bytes; ++i) ((unsigned char *)out->chars)[at + (size_t)i] = (unsigned char)(value >> 8 * i);
}

static void put_number(pnt_text *out, uint64_t value, int bytes) {
  pnt_text_append(out, (const char[U64]){0}, (size_t)bytes);
  set_number(out, out->length - (size_t)bytes, value, bytes);
}

static void put_bytes(pnt_text *out, const void *bytes, size_t size) {
  put_number(out, size, U64);
  pnt_text_append(out, bytes, size);
}

static void put_text(pnt_text *out, const char *text) { put_bytes(out, text, text ? strlen(text) : 0); }

/* Gives where the record's fields start. */
static size_t open_record(pnt_text *out, const char *tag) {
  pnt_text_append(out, tag, TAG_BYTES);
  put_number(out, 0, U64);
  return out->length;
}

static void close_record(pnt_text *out, size_t start) { set_number(out, start - U64, out->length - start, U64); }

static void write_program(pnt_text *out, const pnt_bundle *bundle) {
  const pnt_build_options *options = &bundle->options;
  size_t record = open_record(out, "PROG");
  put_text(out, options->name);
  put_number(out,
             (options->fast_math ? FAST_MATH : 0) | (options->no_fma ? NO_FMA : 0) | (bundle->is_gpu ? FOR_GPU : 0) |
                 (options->native ? NATIVE : 0),
             U32);
  put_number(out, options->language, U32);
  put_number(out, options->warp, U32);
  put_text(out, options->disable_passes);
  close_record(out, record);

  for (int i = 0; i < PNT_COUNT(lists); ++i) {
    const char *const *list = NULL;
    memcpy(&list, (const char *)options + lists[i].offset, sizeof list);
    for (; list && *list; ++list) {
      record = open_record(out, lists[i].tag);
      put_text(out, *list);
      close_record(out, record);
    }
  }
}

static void write_files(pnt_text *out, const pnt_files *files) {
  pnt_map numbers = {0}; /* by the address of the contents */
  uint32_t count = 0;
  for (const pnt_file *file = files->items; file < files->items + files->count; ++file) {
    uint32_t *number = pnt_map_get(&numbers, file->bytes);
    size_t record = open_record(out, number ? "LINK" : "FILE");
    put_text(out, file->path);
    if (number) {
      put_number(out, *number, U32);
    } else {
      put_bytes(out, file->bytes, file->size);
      number = pnt_new(out->ctx, uint32_t);
      *number = count++;
      pnt_map_set(out->ctx, &numbers, file->bytes, number);
    }
    close_record(out, record);
  }
}

static void write_variant(pnt_text *out, const pnt_bundled *variant) {
  const char *const texts[] = {variant->release, variant->machine, variant->machine_name, variant->kernel,
                               variant->label};
  const uint64_t hashes[] = {variant->shape, variant->key, variant->code.high, variant->code.low};
  size_t record = open_record(out, "CODE");
  for (int i = 0; i < PNT_COUNT(texts); ++i) put_text(out, texts[i]);
  for (int i = 0; i < PNT_COUNT(hashes); ++i) put_number(out, hashes[i], U64);
  put_bytes(out, variant->binary.bytes, variant->binary.size);
  close_record(out, record);
}

pnt_text pnt_bundle_encode(pnt_ctx *ctx, const pnt_bundle *bundle) {
  pnt_text out = {.ctx = ctx};
  pnt_text_append(&out, magic, sizeof magic);
  put_number(&out, VERSION, U32);
  put_number(&out, 0, U64);
  write_program(&out, bundle);
  write_files(&out, &bundle->files);
  for (int i = 0; i < bundle->variants.count; ++i) write_variant(&out, &bundle->variants.items[i]);
  set_number(&out, SIZE_AT, out.length + U64, U64);
  put_number(&out, XXH64(pnt_text_string(&out), out.length, 0), U64);
  return out;
}
