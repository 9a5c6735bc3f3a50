/* Takes a program from a bundle, and makes a bundle of a program.
 *
 * The source is kept as the files that the preprocessor read, with the options that it had, and loading runs it again
 * on those alone. So messages quote the user's own lines and macros, and no token or tree is ever stored. */
#include "runtime/bundle.h"

#include "base/path.h"
#include "runtime/bundled.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- Options ---- */

static const char *keep_string(pnt_ctx *ctx, const char *text) {
  return text ? pnt_strndup(ctx, text, strlen(text)) : NULL;
}

static const char *const *keep_list(pnt_ctx *ctx, const char *const *list) {
  PNT_LIST(const char *) kept = {0};
  for (; list && *list; ++list) pnt_push(ctx, &kept, keep_string(ctx, *list));
  pnt_push(ctx, &kept, NULL);
  return kept.items;
}

static pnt_build_options keep_options(pnt_ctx *ctx, const char *path, const pnt_build_options *given) {
  return (pnt_build_options){.defines = keep_list(ctx, given->defines),
                             .include_dirs = keep_list(ctx, given->include_dirs),
                             .includes = keep_list(ctx, given->includes),
                             .name = keep_string(ctx, path),
                             .disable_passes = keep_string(ctx, given->disable_passes),
                             .fast_math = given->fast_math,
                             .no_fma = given->no_fma,
                             .native = given->native,
                             .language = given->language,
                             .warp = given->warp};
}

static const char *join(pnt_ctx *ctx, const char *const *list) {
  pnt_text text = {.ctx = ctx};
  for (; list && *list; ++list) pnt_text_printf(&text, "%s'%s'", text.length ? " " : "", *list);
  return pnt_text_string(&text);
}

static void require_list(pnt_ctx *ctx, const pnt_bundle *bundle, const char *what, const char *const *given,
                         const char *const *own) {
  const char *wanted = join(ctx, given), *had = join(ctx, own);
  if (*wanted && strcmp(wanted, had) != 0)
    pnt_ctx_fail(ctx, PNT_ERROR_ARGUMENT, "%s cannot take the %s %s: it was made with %s", bundle->origin, what, wanted,
                 *had ? had : "none");
}

/* A host program may give the same options whether its file is source or a bundle, but none is silently dropped. */
static void require_same_options(pnt_ctx *ctx, const pnt_bundle *bundle, const pnt_build_options *given) {
  const pnt_build_options *own = &bundle->options;
  require_list(ctx, bundle, "defines", given->defines, own->defines);
  require_list(ctx, bundle, "forced includes", given->includes, own->includes);
  require_list(ctx, bundle, "disabled passes", (const char *[]){given->disable_passes, NULL},
               (const char *[]){own->disable_passes, NULL});
  const char *lacking = given->fast_math && !own->fast_math                       ? "fast_math"
                        : given->no_fma && !own->no_fma                           ? "no_fma"
                        : given->native && !own->native                           ? "native"
                        : given->language && given->language != own->language     ? "language"
                        : given->warp && (given->warp == 64) != (own->warp == 64) ? "warp"
                                                                                  : NULL;
  if (lacking)
    pnt_ctx_fail(ctx, PNT_ERROR_ARGUMENT, "%s was made with another value of the option '%s'", bundle->origin, lacking);
}

/* ---- Loading ---- */

typedef struct decoding {
  pnt_bundle *bundle;
  pnt_file file;
} decoding;

static void decode(pnt_ctx *ctx, void *data) {
  const decoding *job = data;
  job->bundle->origin = job->file.path ? pnt_format(ctx, "the bundle %s", job->file.path) : "the bundle";
  pnt_bundle_decode(ctx, job->file.bytes, job->file.size, job->bundle);
}

/* The name counts too, for a bundle so damaged that nothing else tells. */
static bool is_bundle(const pnt_file *file) {
  const char *suffix = strrchr(file->path, '.');
  return (suffix && strcmp(suffix, ".bundle") == 0) || pnt_bundle_is_likely(file->bytes, file->size);
}

static void decode_listed(pnt_ctx *ctx, pnt_bundle *bundle, const char *path, const pnt_file *file) {
  const char *wanted = pnt_path_normal(ctx, path);
  while (file->path && strcmp(pnt_path_normal(ctx, file->path), wanted) != 0) ++file;
  if (file->path && is_bundle(file)) decode(ctx, &(decoding){bundle, *file});
}

/* A pipe cannot be looked into and then read again, so only its name can make it a bundle. */
static void decode_on_disk(pnt_ctx *ctx, pnt_bundle *bundle, const char *path) {
  char head[PNT_BUNDLE_MAGIC_BYTES];
  struct stat info;
  int fd = stat(path, &info) == 0 && S_ISREG(info.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  ssize_t got = fd >= 0 ? read(fd, head, sizeof head) : 0;
  if (fd >= 0) close(fd);
  if (!is_bundle(&(pnt_file){path, head, got > 0 ? (size_t)got : 0})) return;

  pnt_blob contents;
  pnt_status status = pnt_file_read(path, &contents);
  if (status == PNT_OK) status = pnt_ctx_run(ctx, decode, &(decoding){bundle, {path, contents.bytes, contents.size}});
  free(contents.bytes);
  if (status != PNT_OK) pnt_ctx_escape(ctx, status);
}

pnt_front_input pnt_bundle_start(pnt_ctx *ctx, pnt_bundle *bundle, const pnt_program_source *source,
                                 const pnt_build_options *given, bool is_gpu) {
  for (const pnt_file *file = given->files; file && file->path; ++file)
    if (!file->bytes && file->size) pnt_ctx_fail(ctx, PNT_ERROR_ARGUMENT, "the bytes of %s are NULL", file->path);
  if (source->bundle) decode(ctx, &(decoding){bundle, *source->bundle});
  else if (!source->text && given->files) decode_listed(ctx, bundle, source->path, given->files);
  else if (!source->text) decode_on_disk(ctx, bundle, source->path);

  pnt_front_input input = {.text = source->text, .files = given->files, .read = &bundle->files};
  if (bundle->origin) {
    require_same_options(ctx, bundle, given);
    pnt_push(ctx, &bundle->files, (pnt_file){0});
    input.files = bundle->files.items;
    input.text = *input.files[0].path ? NULL : input.files[0].bytes;
    input.is_replay = true;
    bundle->files = (pnt_files){0};
  } else {
    bundle->options = keep_options(ctx, source->path, given);
    bundle->is_gpu = is_gpu;
  }
  input.path = bundle->options.name;
  input.defines = bundle->options.defines;
  input.include_dirs = bundle->options.include_dirs;
  input.includes = bundle->options.includes;
  input.language = bundle->options.language;
  input.warp = bundle->options.warp ? (int)bundle->options.warp : 32;
  input.is_gpu = bundle->is_gpu;
  return input;
}

/* ---- Saving ---- */

typedef struct saving {
  pnt_program *program;
  pnt_text bytes;
} saving;

static bool is_same_variant(const pnt_bundled *a, const pnt_bundled *b) {
  return a->shape == b->shape && a->key == b->key && strcmp(a->machine, b->machine) == 0 &&
         strcmp(a->release, b->release) == 0;
}

/* It takes the place of one that could not be used. */
static void add_variant(pnt_ctx *ctx, pnt_bundle *bundle, pnt_bundled added) {
  int at = 0;
  while (at < bundle->variants.count && !is_same_variant(&bundle->variants.items[at], &added)) ++at;
  if (at < bundle->variants.count) bundle->variants.items[at] = added;
  else pnt_push(ctx, &bundle->variants, added);
}

static void add_kernel(pnt_ctx *ctx, pnt_bundle *bundle, pnt_kernel *kernel) {
  for (int region = 0; region < kernel->summary->regions.count; ++region) {
    pnt_variant *variant = atomic_load_explicit(&kernel->regions[region].variants, memory_order_acquire);
    PNT_LIST(pnt_bundled) newest_first = {0};
    for (; variant; variant = variant->next)
      if (atomic_load_explicit(&variant->is_ready, memory_order_acquire) && variant->binary.bytes)
        pnt_push(ctx, &newest_first, pnt_bundled_of(ctx, kernel, region, variant));
    while (newest_first.count > 0) add_variant(ctx, bundle, newest_first.items[--newest_first.count]);
  }
}

/* The variants that it was loaded with stay, whatever they are for, so one bundle can serve several machines. */
static void encode(pnt_ctx *ctx, void *data) {
  saving *job = data;
  pnt_program *program = job->program;
  const pnt_bundle *own = &program->bundle;
  pnt_bundle whole = {.options = own->options, .is_gpu = own->is_gpu, .files = own->files};
  for (int i = 0; i < own->variants.count; ++i) pnt_push(ctx, &whole.variants, own->variants.items[i]);
  for (pnt_kernel *kernel = program->kernels; kernel; kernel = kernel->next) add_kernel(ctx, &whole, kernel);
  job->bytes = pnt_bundle_encode(ctx, &whole);
}

pnt_status pnt_program_bundle(pnt_program *program, char **bytes, size_t *size) {
  PNT_REQUIRE(bytes);
  *bytes = NULL;
  PNT_REQUIRE(size);
  *size = 0;
  PNT_REQUIRE(program);
  pnt_ctx ctx = {0};
  saving job = {.program = program};
  pnt_status status = pnt_ctx_run(&ctx, encode, &job);
  if (status == PNT_OK) *bytes = malloc(job.bytes.length);
  if (*bytes) {
    *size = job.bytes.length;
    memcpy(*bytes, job.bytes.chars, *size);
  }
  pnt_ctx_clear(&ctx);
  PNT_TRY(status);
  return *bytes ? PNT_OK : pnt_out_of_memory();
}

pnt_status pnt_program_save(pnt_program *program, const char *path) {
  PNT_REQUIRE(program);
  PNT_REQUIRE(path);
  char *bytes = NULL;
  size_t size = 0;
  PNT_TRY(pnt_program_bundle(program, &bytes, &size));
  pnt_status status = pnt_file_replace(path, bytes, size);
  free(bytes);
  return status;
}
