/* Takes a region and a key to a loaded function: lower, print, look in the cache, compile, load. A cached recipe leads
 * straight to the last step. The program's bundle comes before the cache, and needs neither it nor a compiler. */
#include "runtime/variant.h"

#include "base/temporary.h"
#include "emit/emit.h"
#include "runtime/bundled.h"
#include "runtime/native.h"
#include "runtime/profile/profile.h"
#include "runtime/stream.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

/* ---- Text ---- */

typedef struct generation {
  const pnt_kernel *kernel;
  int region;
  const int64_t *key;
  bool is_plain; /* leave out every optional pass */
  pnt_lines lines;
  const ir_module *module;
  pnt_compile_job job;
} generation;

static void generate(pnt_ctx *ctx, void *data) {
  generation *code = data;
  const pnt_target *target = pnt_device_code_target(code->kernel->device);
  const pnt_pass_options *options = &code->kernel->program->options;
  pnt_pass_options chosen = *options;
  if (code->is_plain) chosen.disabled = "all";
  const char *native = code->kernel->native_text;
  code->module = native ? pnt_native_module(ctx, code->kernel->summary)
                        : pnt_lower(ctx, code->kernel->summary, code->region, code->key, target, &chosen);
  code->job =
      (pnt_compile_job){.text = native ? native : pnt_emit(ctx, code->module, target, options->no_fma, code->lines),
                        .arch = target->arch,
                        .fast_math = options->fast_math,
                        .no_fma = options->no_fma,
                        .has_lines = code->lines == PNT_LINES_EXACT,
                        .is_native = native != NULL,
                        .is_checked = options->is_checked};
}

/* ---- Binaries ---- */

static generation for_binary(const pnt_kernel *kernel, int region, const pnt_variant *variant) {
  return (generation){.kernel = kernel,
                      .region = region,
                      .key = variant->key,
                      .lines = kernel->program->options.is_checked ? PNT_LINES_NONE : PNT_LINES_EXACT};
}

/* The thread's message is the compiler's output. */
static pnt_status report_rejection(const generation *code) {
  static const char *const suffixes[] = {
      [PNT_DIALECT_C] = "c", [PNT_DIALECT_CUDA] = "cu", [PNT_DIALECT_HIP] = "hip", [PNT_DIALECT_OPENCL] = "cl"};
  char *output = strdup(pnt_last_error());
  if (!output) return PNT_ERROR_INTERNAL;
  char folder[PNT_FOLDER_MAX];
  char source[PATH_MAX];
  char log[PATH_MAX];
  pnt_status kept = pnt_temporary_folder("pantile-bug", folder);
  if (kept == PNT_OK) {
    snprintf(source, sizeof source, "%s/kernel.%s", folder,
             suffixes[pnt_device_code_target(code->kernel->device)->dialect]);
    snprintf(log, sizeof log, "%s/output.txt", folder);
    kept = pnt_file_write(source, code->job.text, strlen(code->job.text));
  }
  if (kept == PNT_OK) kept = pnt_file_write(log, output, strlen(output));
  if (kept == PNT_OK) pnt_error_set("The code is kept in %s and the compiler's output in %s", source, log);
  else pnt_error_set("The code could not be kept (%s)", pnt_last_error());
  pnt_error_set("the compiler rejected the code generated for kernel '%s'. Unless the compiler is broken, this is a "
                "bug in Pantile; please report it. %s. The compiler said:\n%s",
                code->kernel->summary->name, pnt_last_error(), output);
  free(output);
  return PNT_ERROR_INTERNAL;
}

static bool backend_compiles(const pnt_device *device) { return device->backend && device->backend->compile; }

/* All that shapes the device's binaries besides the job. The caller frees it. */
static pnt_status identify_compiler(const pnt_device *device, char **identity) {
  if (backend_compiles(device)) {
    *identity = strdup(device->hardware.identity);
    return *identity ? PNT_OK : pnt_out_of_memory();
  }
  if (!device->toolchain)
    return pnt_fail(PNT_ERROR_UNAVAILABLE, "%s only gives text: OpenCL code is built by a device's driver",
                    device->name);
  return device->toolchain->identify(device->hardware.target.arch, identity);
}

static pnt_cache_key name_binary(const pnt_compile_job *job, const char *identity) {
  const bool flags[] = {job->fast_math, job->no_fma, job->want_ptx};
  const pnt_cache_part parts[] = {pnt_cache_text(PNT_VERSION),
                                  pnt_cache_text(identity),
                                  pnt_cache_text(job->arch),
                                  {flags, sizeof flags},
                                  pnt_cache_text(job->text)};
  return pnt_cache_key_of(parts, PNT_COUNT(parts));
}

/* A bundle says by itself which machines a binary is for. */
static pnt_cache_key name_code(pnt_compile_job job) {
  job.arch = NULL;
  return name_binary(&job, NULL);
}

static pnt_status compile(const generation *code, const pnt_cache_key *name, pnt_blob *binary) {
  const pnt_device *device = code->kernel->device;
  pnt_status status = PNT_OK;
  PNT_SPAN(status, device, PNT_SPAN_COMPILE, code->kernel->summary->name,
           backend_compiles(device) ? device->backend->compile(device->self, &code->job, binary)
                                    : device->toolchain->compile(&code->job, binary));
  if (status == PNT_OK) pnt_cache_store(PNT_CACHE_BINARY, name, binary->bytes, binary->size);
  if (status == PNT_ERROR_INTERNAL && code->job.is_native)
    return pnt_fail(PNT_ERROR_SOURCE, "kernel '%s': %s", code->kernel->summary->name, pnt_last_error());
  return status == PNT_ERROR_INTERNAL ? report_rejection(code) : status;
}

/* The variant has its recipe. */
static pnt_status load(const pnt_device *device, const pnt_blob *binary, pnt_variant *variant) {
  const pnt_recipe *recipe = variant->recipe;
  void *function = NULL;
  if (device->backend)
    PNT_TRY(device->backend->load(device->self, binary, pnt_recipe_entry(recipe), &function, &variant->max_block));
  variant->function = function;
  for (int i = 0; i < recipe->binding_count; ++i)
    if (recipe->bindings[i].kind == IR_BIND_STAGED) variant->staged_bytes += pnt_staged_bytes(recipe->bindings[i].size);
  return PNT_OK;
}

static pnt_status load_and_keep(const pnt_device *device, pnt_blob binary, pnt_variant *variant) {
  pnt_status status = load(device, &binary, variant);
  if (status == PNT_OK) variant->binary = binary;
  else free(binary.bytes);
  return status;
}

/* A cached binary that no longer loads, after a change that its name did not catch, counts as missing. */
static bool load_cached(const pnt_device *device, pnt_variant *variant) {
  pnt_blob binary = {0};
  return pnt_cache_load(PNT_CACHE_BINARY, &variant->recipe->binary, &binary) &&
         load_and_keep(device, binary, variant) == PNT_OK;
}

static void set_recipe(pnt_variant *variant, pnt_recipe *recipe) {
  free(variant->recipe);
  variant->recipe = recipe;
}

static pnt_status write_recipe(const generation *code, const pnt_cache_key *name, pnt_variant *variant) {
  set_recipe(variant, pnt_recipe_of(code->module, name));
  if (!variant->recipe) return pnt_out_of_memory();
  variant->recipe->code = name_code(code->job);
  return PNT_OK;
}

/* Checked code needs the map that lowering left in the context. */
static pnt_status end_lowering(pnt_ctx *ctx, const generation *code, pnt_status status, pnt_variant *variant) {
  if (status == PNT_OK && code->module->check_map) {
    variant->check_map = code->module->check_map;
    variant->lowered = *ctx;
  } else {
    pnt_ctx_clear(ctx);
  }
  return status;
}

static pnt_status build_from_text(const generation *code, const char *identity, pnt_variant *variant) {
  pnt_cache_key name = name_binary(&code->job, identity);
  PNT_TRY(write_recipe(code, &name, variant));
  if (load_cached(code->kernel->device, variant)) return PNT_OK;
  pnt_blob binary = {0};
  PNT_TRY(compile(code, &name, &binary));
  return load_and_keep(code->kernel->device, binary, variant);
}

static pnt_status build_in(pnt_ctx *ctx, generation *code, const char *identity, pnt_variant *variant) {
  PNT_TRY(pnt_ctx_run(ctx, generate, code));
  return build_from_text(code, identity, variant);
}

static bool is_vectorised(const generation *code) {
  const char **obstacles = code->module->scalar_because;
  for (int i = 0; obstacles && i < code->kernel->summary->regions.items[code->region].nests.count; ++i)
    if (!obstacles[i]) return true;
  return false;
}

/* Vector code has crashed C compilers. A slow kernel and a warning serve a user better than none, but not a test. */
static pnt_status build_plainly(pnt_ctx *ctx, generation *code, const char *identity, pnt_variant *variant) {
  const pnt_kernel *kernel = code->kernel;
  if (kernel->program->options.verify || !code->job.text || !is_vectorised(code)) return PNT_ERROR_INTERNAL;
  pnt_log(PNT_LOG_WARNING, "building again without optimisation, because %s", pnt_last_error());
  code->is_plain = true;
  return build_in(ctx, code, identity, variant);
}

static pnt_status build_with(const pnt_kernel *kernel, int region, const char *identity, pnt_variant *variant) {
  pnt_cache_key name;
  bool is_named = pnt_recipe_name(kernel, region, variant->key, identity, &name);
  set_recipe(variant, is_named ? pnt_recipe_load(&name) : NULL);
  if (variant->recipe && load_cached(kernel->device, variant)) return PNT_OK;

  pnt_ctx ctx = {0};
  generation code = for_binary(kernel, region, variant);
  pnt_status status = build_in(&ctx, &code, identity, variant);
  if (status == PNT_ERROR_INTERNAL) status = build_plainly(&ctx, &code, identity, variant);
  /* The crash may have had a passing cause, so the next process tries the optimised code again. */
  if (status == PNT_OK && is_named && !code.is_plain) pnt_recipe_store(&name, variant->recipe);
  return end_lowering(&ctx, &code, status, variant);
}

static pnt_status build_afresh(const pnt_kernel *kernel, int region, pnt_variant *variant) {
  char *identity = NULL;
  PNT_TRY(identify_compiler(kernel->device, &identity));
  pnt_status status = PNT_OK;
  PNT_SPAN(status, kernel->device, PNT_SPAN_BUILD, kernel->summary->name,
           build_with(kernel, region, identity, variant));
  free(identity);
  return status;
}

/* The bundle may hold what build_plainly made. */
static pnt_status load_bundled_in(pnt_ctx *ctx, generation *code, pnt_variant *variant) {
  for (int attempt = 0; attempt < 2 && pnt_bundled_find(code->kernel, code->region, code->key, NULL); ++attempt) {
    code->is_plain = attempt > 0;
    PNT_TRY(pnt_ctx_run(ctx, generate, code));
    PNT_TRY(write_recipe(code, &(pnt_cache_key){0}, variant));
    const pnt_bundled *held = pnt_bundled_find(code->kernel, code->region, code->key, &variant->recipe->code);
    if (held) return load(code->kernel->device, &held->binary, variant);
  }
  return pnt_bundled_fail(code->kernel, code->region, code->key);
}

static pnt_status build_from_bundle(const pnt_kernel *kernel, int region, pnt_variant *variant) {
  pnt_ctx ctx = {0};
  generation code = for_binary(kernel, region, variant);
  pnt_status status = PNT_OK;
  PNT_SPAN(status, kernel->device, PNT_SPAN_BUILD, kernel->summary->name, load_bundled_in(&ctx, &code, variant));
  if (end_lowering(&ctx, &code, status, variant) == PNT_OK || status == PNT_ERROR_MEMORY) return status;
  if (kernel->program->never_compile)
    return pnt_fail(status, "%s; and the program was told never to compile", pnt_last_error());

  char *reason = strdup(pnt_last_error());
  if (!reason) return pnt_out_of_memory();
  status = build_afresh(kernel, region, variant);
  if (status == PNT_OK) pnt_log(PNT_LOG_NOTE, "%s; so it was built", reason);
  else pnt_error_set("%s; and it cannot be built: %s", reason, pnt_last_error());
  free(reason);
  return status;
}

static pnt_status build(const pnt_kernel *kernel, int region, pnt_variant *variant) {
  const pnt_program *program = kernel->program;
  return (program->bundle.origin || program->never_compile ? build_from_bundle : build_afresh)(kernel, region, variant);
}

static pnt_status finish_text(generation *code, pnt_text_kind kind, pnt_blob *text) {
  if (kind == PNT_TEXT_SOURCE) {
    *text = (pnt_blob){strdup(code->job.text), strlen(code->job.text)};
    return text->bytes ? PNT_OK : pnt_out_of_memory();
  }
  char *identity = NULL;
  PNT_TRY(identify_compiler(code->kernel->device, &identity));
  code->job.want_ptx = true;
  pnt_cache_key name = name_binary(&code->job, identity);
  free(identity);
  return pnt_cache_load(PNT_CACHE_BINARY, &name, text) ? PNT_OK : compile(code, &name, text);
}

pnt_status pnt_variant_text(const pnt_kernel *kernel, int region, const int64_t *key, pnt_text_kind kind,
                            pnt_blob *text) {
  pnt_ctx ctx = {0};
  generation code = {.kernel = kernel, .region = region, .key = key};
  code.lines = kind == PNT_TEXT_SOURCE ? PNT_LINES_SPARSE : PNT_LINES_NONE;
  pnt_status status = pnt_ctx_run(&ctx, generate, &code);
  if (status == PNT_OK) status = finish_text(&code, kind, text);
  pnt_ctx_clear(&ctx);
  return status;
}

/* ---- The list ---- */

static pnt_variant *search(pnt_kernel *kernel, int region, const int64_t *key) {
  size_t bytes = pnt_key_bytes(kernel, region);
  uint64_t hash = XXH3_64bits(key, bytes);
  pnt_variant *variant = atomic_load_explicit(&kernel->regions[region].variants, memory_order_acquire);
  while (variant && (variant->hash != hash || memcmp(variant->key, key, bytes) != 0)) variant = variant->next;
  return variant;
}

pnt_variant *pnt_variant_find(pnt_kernel *kernel, int region, const int64_t *key) {
  pnt_variant *variant = search(kernel, region, key);
  return variant && atomic_load_explicit(&variant->is_ready, memory_order_acquire) ? variant : NULL;
}

/* The kernel's brief lock is held. */
static pnt_variant *add(pnt_kernel *kernel, int region, const int64_t *key) {
  size_t bytes = pnt_key_bytes(kernel, region);
  pnt_variant *variant = calloc(1, sizeof *variant + bytes);
  if (!variant) return NULL;
  memcpy(variant->key, key, bytes);
  variant->hash = XXH3_64bits(key, bytes);
  variant->next = kernel->regions[region].variants;
  atomic_store_explicit(&kernel->regions[region].variants, variant, memory_order_release);
  return variant;
}

/* After a fork in the middle of another thread's build, none of what that left can be trusted, even to be freed. */
static void drop_half_done_build(pnt_variant *variant) {
  variant->function = NULL;
  variant->recipe = NULL;
  variant->binary = (pnt_blob){0};
  variant->staged_bytes = 0;
  variant->lowered = (pnt_ctx){0};
}

pnt_status pnt_variant_get(pnt_kernel *kernel, int region, const int64_t *key, pnt_variant **variant) {
  *variant = pnt_variant_find(kernel, region, key);
  if (*variant) return PNT_OK;

  pnt_brief_lock(kernel);
  pnt_variant *wanted = search(kernel, region, key);
  if (!wanted) wanted = add(kernel, region, key);
  pnt_brief_unlock(kernel);
  if (!wanted) return pnt_out_of_memory();

  /* A failed build is not remembered: the compiler or the memory may be there the next time. */
  if (pnt_lock_write(&wanted->build_lock) && !wanted->is_ready) drop_half_done_build(wanted);
  pnt_status status = wanted->is_ready ? PNT_OK : build(kernel, region, wanted);
  if (status == PNT_OK) {
    atomic_store_explicit(&wanted->is_ready, true, memory_order_release);
    *variant = wanted;
  }
  pnt_unlock(&wanted->build_lock);
  return status;
}

void pnt_variants_free(pnt_kernel *kernel) {
  const pnt_device *device = kernel->device;
  for (int region = 0; region < kernel->summary->regions.count; ++region) {
    pnt_variant *variants = atomic_exchange(&kernel->regions[region].variants, NULL);
    while (variants) {
      pnt_variant *variant = variants;
      variants = variant->next;
      if (variant->function) device->backend->unload(device->self, variant->function);
      pnt_ctx_clear(&variant->lowered);
      free(variant->recipe);
      free(variant->binary.bytes);
      free(variant);
    }
  }
}
