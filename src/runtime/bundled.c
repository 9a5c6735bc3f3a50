/* A bundle stores binaries and nothing of the compiler's own structures. The hashes of a variant's shape and key lead
 * to a record; the variant is then lowered afresh, and the binary is used only if it was compiled from that very text.
 * So whatever changes in the planner or the passes, an old binary is either right or not used. */
#include "runtime/bundled.h"

#include "base/processor.h"
#include "ir/value.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MOST_UNITS = 1 << 24, MOST_LISTED = 12 };

/* ---- Machines ---- */

typedef struct machine {
  char id[sizeof((pnt_backend_info *)NULL)->identity + 32];
} machine;

/* Generated C has the size of the last-level cache in it. sm_90a is built as sm_90. */
static machine machine_of(const pnt_device *device) {
  const pnt_target *target = pnt_device_code_target(device);
  machine made;
  switch (target->dialect) {
  case PNT_DIALECT_C:
    snprintf(made.id, sizeof made.id, "%s %s %" PRId64, device->name, pnt_processor_get()->identity,
             target->cache_bytes);
    break;
  case PNT_DIALECT_CUDA:
    snprintf(made.id, sizeof made.id, "cuda %.*s", (int)strcspn(target->arch, "a"), target->arch);
    break;
  case PNT_DIALECT_HIP: snprintf(made.id, sizeof made.id, "hip %s", target->arch); break;
  case PNT_DIALECT_OPENCL: snprintf(made.id, sizeof made.id, "opencl %s", device->hardware.identity); break;
  }
  return made;
}

static const char *machine_name(pnt_ctx *ctx, const pnt_device *device) {
  const pnt_target *target = pnt_device_code_target(device);
  if (target->dialect == PNT_DIALECT_C) return pnt_format(ctx, "%s (%s)", device->name, pnt_processor_get()->name);
  if (target->dialect == PNT_DIALECT_OPENCL) return pnt_format(ctx, "opencl (%s)", device->hardware.description);
  return target->arch;
}

/* AMD code for "gfx90a" or "gfx90a:xnack-" runs on "gfx90a:sramecc+:xnack-": a feature that is not named may be either.
 */
static bool runs_on(const char *built, const machine *here) {
  if (strncmp(built, "hip ", strlen("hip ")) != 0) return strcmp(built, here->id) == 0;
  size_t length = strcspn(built, ":");
  if (length != strcspn(here->id, ":") || memcmp(built, here->id, length) != 0) return false;
  for (const char *feature = built + length; *feature; feature += length) {
    length = 1 + strcspn(feature + 1, ":");
    if (!memmem(here->id, strlen(here->id), feature, length)) return false;
  }
  return true;
}

static bool is_ours(const pnt_bundled *variant) { return strcmp(variant->release, PNT_VERSION) == 0; }

/* ---- Names ---- */

static const ir_region *region_of(const pnt_kernel *kernel, int region) {
  return &kernel->summary->regions.items[region];
}

/* Checked code is the same for every launch. */
static bool has_one_variant(const pnt_kernel *kernel) { return kernel->program->options.is_checked; }

/* It covers the values that the user gave, and none of the planner's choices. */
static uint64_t shape_hash(const pnt_kernel *kernel, int region, const int64_t *key) {
  const ir_region *code = region_of(kernel, region);
  uint64_t hash = XXH3_64bits_withSeed(kernel->summary->name, strlen(kernel->summary->name), (uint64_t)region);
  if (has_one_variant(kernel) || !key[IR_WORD_SPECIALIZED]) return hash;
  for (int i = 0; i < code->captures.count; ++i)
    if (code->captures.items[i].var != code->auto_tile)
      hash = XXH3_64bits_withSeed(&key[pnt_word_of_capture(code, i)], sizeof *key, hash);
  return hash;
}

static uint64_t key_hash(const pnt_kernel *kernel, int region, const int64_t *key) {
  return has_one_variant(kernel) ? 0 : XXH3_64bits(key, pnt_key_bytes(kernel, region));
}

static void put_shape(pnt_text *text, const ir_region *code, const int64_t *key) {
  for (int i = 0; key[IR_WORD_SPECIALIZED] && i < code->captures.count; ++i) {
    const ir_var *var = code->captures.items[i].var;
    ir_value value = {.integer = key[pnt_word_of_capture(code, i)]};
    if (!code->captures.items[i].shapes) continue;
    pnt_text_printf(text, "%s%s=", text->length ? " " : "", var->name);
    if (pnt_type_is_float(var->type)) pnt_text_printf(text, "%g", value.real);
    else pnt_text_printf(text, "%" PRId64, value.integer);
  }
  if (!text->length) pnt_text_put(text, "any sizes");
}

/* "tile=32", or "any sizes with blocks of up to 256 and 't' at level 1". */
static const char *label_of(pnt_ctx *ctx, const pnt_kernel *kernel, int region, const int64_t *key) {
  const ir_region *code = region_of(kernel, region);
  pnt_text text = {.ctx = ctx};
  const char *joint = "with";
  if (has_one_variant(kernel)) {
    pnt_text_put(&text, "any sizes");
  } else {
    put_shape(&text, code, key);
    if (kernel->device->hardware.target.dialect != PNT_DIALECT_C) {
      pnt_text_printf(&text, " with blocks of %s%" PRId64, key[IR_WORD_SPECIALIZED] ? "" : "up to ",
                      key[IR_WORD_BLOCK_CLASS]);
      joint = "and";
    }
    for (int i = 0; i < code->arrays.count; ++i) {
      const ir_array *array = &code->arrays.items[i];
      if (key[pnt_word_of_array(i, IR_ARRAY_HOME)] != IR_HOME_LEVEL1 || array->level == 1) continue;
      pnt_text_printf(&text, " %s '%s' at level 1", joint, array->name);
      joint = "and";
    }
  }
  if (kernel->summary->regions.count > 1) pnt_text_printf(&text, " in @outer nest %d", region + 1);
  return text.chars;
}

pnt_bundled pnt_bundled_of(pnt_ctx *ctx, const pnt_kernel *kernel, int region, const pnt_variant *variant) {
  machine here = machine_of(kernel->device);
  return (pnt_bundled){.release = PNT_VERSION,
                       .machine = pnt_strndup(ctx, here.id, strlen(here.id)),
                       .machine_name = machine_name(ctx, kernel->device),
                       .kernel = kernel->summary->name,
                       .label = label_of(ctx, kernel, region, variant->key),
                       .shape = shape_hash(kernel, region, variant->key),
                       .key = key_hash(kernel, region, variant->key),
                       .code = variant->recipe->code,
                       .binary = variant->binary};
}

/* ---- Finding ---- */

/* With `is_exact` false, any variant of the key's shape will do. */
static const pnt_bundled *search(const pnt_kernel *kernel, int region, const int64_t *key, bool is_exact,
                                 const pnt_cache_key *code) {
  const pnt_bundle *bundle = &kernel->program->bundle;
  uint64_t shape = shape_hash(kernel, region, key), whole = key_hash(kernel, region, key);
  for (int i = 0; i < bundle->variants.count; ++i) {
    const pnt_bundled *variant = &bundle->variants.items[i];
    if (variant->shape != shape || (is_exact && variant->key != whole) || !is_ours(variant)) continue;
    machine here = machine_of(kernel->device);
    if (runs_on(variant->machine, &here) && (!code || memcmp(code, &variant->code, sizeof *code) == 0)) return variant;
  }
  return NULL;
}

const pnt_bundled *pnt_bundled_find(const pnt_kernel *kernel, int region, const int64_t *key,
                                    const pnt_cache_key *code) {
  return search(kernel, region, key, true, code);
}

/* ---- Saying why not ---- */

typedef struct miss {
  const pnt_kernel *kernel;
  int region;
  const int64_t *key;
} miss;

/* The kernel's variants that would run here, and one that would not for each of the two reasons. */
typedef struct survey {
  pnt_text held;
  int count;
  const pnt_bundled *of_other_release, *for_other_machine;
} survey;

static survey survey_kernel(pnt_ctx *ctx, const pnt_kernel *kernel) {
  const pnt_bundle *bundle = &kernel->program->bundle;
  machine here = machine_of(kernel->device);
  survey found = {.held = {.ctx = ctx}};
  for (int i = 0; i < bundle->variants.count; ++i) {
    const pnt_bundled *variant = &bundle->variants.items[i];
    if (strcmp(variant->kernel, kernel->summary->name) != 0) continue;
    if (!runs_on(variant->machine, &here)) found.for_other_machine = variant;
    else if (!is_ours(variant)) found.of_other_release = variant;
    else if (++found.count <= MOST_LISTED)
      pnt_text_printf(&found.held, "%s%s", found.count > 1 ? ", " : "", variant->label);
  }
  if (found.count > MOST_LISTED) pnt_text_printf(&found.held, " and %d more", found.count - MOST_LISTED);
  return found;
}

static const char *reason_for(pnt_ctx *ctx, const miss *missed) {
  const pnt_kernel *kernel = missed->kernel;
  survey found = survey_kernel(ctx, kernel);
  const pnt_bundled *other = found.for_other_machine;
  const char *here = machine_name(ctx, kernel->device);
  if (pnt_bundled_find(kernel, missed->region, missed->key, NULL))
    return "its own is from another build of Pantile " PNT_VERSION ", which generates other code";
  if (found.count) return pnt_format(ctx, "it has those for %s", found.held.chars);
  if (found.of_other_release)
    return pnt_format(ctx, "it was built by Pantile %s, and this is " PNT_VERSION, found.of_other_release->release);
  if (!other) return "it has none of that kernel";
  if (strcmp(other->machine_name, here) != 0)
    return pnt_format(ctx, "it was built for another processor, %s, and this is %s", other->machine_name, here);
  return pnt_format(ctx, "it was built for another processor or driver of the same name, '%s', and this is '%s'",
                    other->machine, machine_of(kernel->device).id);
}

static void explain_miss(pnt_ctx *ctx, void *data) {
  const miss *missed = data;
  const char *origin = missed->kernel->program->bundle.origin, *name = missed->kernel->summary->name;
  const char *label = label_of(ctx, missed->kernel, missed->region, missed->key);
  if (!origin)
    pnt_ctx_fail(ctx, PNT_ERROR_UNAVAILABLE, "kernel '%s' has no variant for %s: its program is not from a bundle",
                 name, label);
  pnt_ctx_fail(ctx, PNT_ERROR_UNAVAILABLE, "%s lacks the variant of kernel '%s' for %s: %s", origin, name, label,
               reason_for(ctx, missed));
}

pnt_status pnt_bundled_fail(const pnt_kernel *kernel, int region, const int64_t *key) {
  pnt_ctx ctx = {0};
  pnt_status status = pnt_ctx_run(&ctx, explain_miss, &(miss){kernel, region, key});
  pnt_ctx_clear(&ctx);
  return status;
}

/* ---- Planning for what is there ----
 * The planner fits a variant to the size of the problem and of the device, which whoever made the bundle did not know.
 * Those choices only bear on speed, so they are tried in turn, from the best. */

static bool plan_as(pnt_call *call, int region, const pnt_plan_request *request, bool specialize) {
  const ir_summary *summary = call->kernel->summary;
  pnt_step *step = &call->steps[region];
  int shaping = 0;
  return pnt_plan_shape(&summary->regions.items[region], request, step->frame, call->shape, &shaping) == PNT_OK &&
         pnt_plan_region(summary, region, request, step->frame, specialize, step->space, &step->plan) == PNT_OK;
}

static bool plan_held(pnt_call *call, int region, pnt_plan_request request, bool specialize) {
  return plan_as(call, region, &request, specialize) &&
         pnt_bundled_find(call->kernel, region, call->steps[region].plan.key, NULL);
}

static bool plan_any_held(pnt_call *call, int region, pnt_plan_request request, bool specialize) {
  if (!plan_as(call, region, &request, specialize)) return false;
  const int64_t *key = call->steps[region].plan.key;
  if (pnt_bundled_find(call->kernel, region, key, NULL)) return true;
  if (!search(call->kernel, region, key, false, NULL)) return false;
  request.has_many_teams = true;
  if (plan_held(call, region, request, specialize)) return true;
  request.is_for_any_sizes = true;
  if (plan_held(call, region, request, specialize)) return true;
  request.has_many_teams = request.is_for_any_sizes = false;
  for (request.assumed_units = 1; specialize && request.assumed_units <= MOST_UNITS; request.assumed_units *= 2)
    if (plan_held(call, region, request, true)) return true;
  return false;
}

bool pnt_bundled_plan(pnt_call *call, int region, const pnt_plan_request *request, bool would_specialize) {
  const pnt_program *program = call->kernel->program;
  if (program->bundle.variants.count == 0 || has_one_variant(call->kernel)) return false;
  pnt_step *step = &call->steps[region];
  bool is_free = program->specialize == PNT_SPECIALIZE_AUTO && step->shape != 0;
  if ((would_specialize || is_free) && plan_any_held(call, region, *request, true)) return true;
  if ((!would_specialize || is_free) && plan_any_held(call, region, *request, false)) return true;
  int shaping = 0;
  (void)pnt_plan_shape(region_of(call->kernel, region), request, step->frame, call->shape, &shaping);
  return false;
}
