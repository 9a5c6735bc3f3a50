/* Builds a program: parses the source and summarises every kernel, so that all errors in it come now and at once. */
#include "runtime/program.h"

#include "base/text.h"
#include "front/front.h"
#include "runtime/call.h"
#include "runtime/profile/profile.h"
#include "runtime/variant.h"

#include <stdlib.h>
#include <string.h>

/* ---- Signatures ---- */

/* The one type of all the numbers in a value, or PNT_UNTYPED. */
static pnt_type leaf_type(const ir_type *type) {
  type = pnt_type_element(type);
  if (pnt_type_is_number(type)) return (pnt_type)type->kind;
  if (type->kind != IR_STRUCT) return PNT_UNTYPED;
  pnt_type common = PNT_UNTYPED;
  const ir_type *previous = NULL;
  for (int i = 0; i < type->record->fields.count; ++i) {
    const ir_type *field = type->record->fields.items[i].type;
    if (field == previous) continue;
    pnt_type leaf = leaf_type(field);
    if (leaf == PNT_UNTYPED || (previous && leaf != common)) return PNT_UNTYPED;
    common = leaf;
    previous = field;
  }
  return common;
}

static pnt_param describe_param(pnt_ctx *ctx, const ir_var *var, bool is_written) {
  bool is_buffer = var->type->kind == IR_POINTER;
  const ir_type *value = is_buffer ? pnt_type_element(var->type->base) : var->type;
  bool is_void = value->kind == IR_VOID || (value->kind == IR_STRUCT && !value->record->is_complete);
  return (pnt_param){
      .info = {.name = var->name,
               .spelling = pnt_type_spell(ctx, var->type),
               .type = pnt_type_is_number(value) ? (pnt_type)value->kind : PNT_UNTYPED,
               .size = is_void ? 1 : (size_t)pnt_type_bytes(value),
               .is_buffer = is_buffer,
               .may_write = is_buffer && is_written},
      .frame = var->frame,
      .leaf = leaf_type(value),
      .align = is_void ? 1 : pnt_type_align(value),
      .is_void = is_void,
  };
}

/* ---- Building ---- */

typedef struct build {
  pnt_program *program;
  pnt_program_source from;
  const pnt_build_options *options;
  const ir_function *function; /* the kernel being added */
} build;

static void add_kernel(pnt_ctx *ctx, void *data) {
  const build *job = data;
  pnt_program *program = job->program;
  const ir_summary *summary = pnt_summarize(ctx, job->function, &program->options);
  pnt_kernel *kernel = &program->kernels[program->kernel_count];
  kernel->program = program;
  kernel->device = program->device;
  kernel->summary = summary;
  kernel->regions = pnt_new_array(ctx, pnt_region_state, summary->regions.count);
  kernel->params = pnt_new_array(ctx, pnt_param, summary->params.count);
  for (int i = 0; i < summary->params.count; ++i)
    kernel->params[i] = describe_param(ctx, summary->params.items[i], summary->param_written[i]);
  pthread_mutex_init(&kernel->lock, NULL);
  pnt_shelf_init(&kernel->idle);
  ++program->kernel_count;
}

/* Each kernel starts with a clean record, so that errors in one neither stop nor hide those in the next. */
static void add_kernels(pnt_ctx *ctx, build *job, const ir_unit *unit) {
  pnt_text errors = {.ctx = ctx};
  job->program->kernels = pnt_new_array(ctx, pnt_kernel, unit->functions.count);
  for (int i = 0; i < unit->functions.count; ++i) {
    job->function = unit->functions.items[i];
    if (!job->function->is_kernel || !job->function->is_defined) continue;
    pnt_status status = pnt_ctx_run(ctx, add_kernel, job);
    ctx->error_count = 0;
    ctx->errors = NULL;
    if (status == PNT_OK) continue;
    if (status != PNT_ERROR_SOURCE) pnt_ctx_escape(ctx, status);
    if (errors.length && errors.chars[errors.length - 1] != '\n') pnt_text_put(&errors, "\n");
    pnt_text_put(&errors, pnt_last_error());
  }
  if (errors.length) pnt_ctx_fail(ctx, PNT_ERROR_SOURCE, "%s", errors.chars);
}

static const char *keep_string(pnt_ctx *ctx, const char *text) {
  return text ? pnt_strndup(ctx, text, strlen(text)) : NULL;
}

static void compile(pnt_ctx *ctx, void *data) {
  build *job = data;
  const char *verify = getenv("PANTILE_VERIFY");
  pnt_bundle *bundle = &job->program->bundle;
  pnt_front_input input = pnt_bundle_start(ctx, bundle, &job->from, job->options,
                                           job->program->device->hardware.target.dialect != PNT_DIALECT_C);
  job->program->options = (pnt_pass_options){
      .dump_after = keep_string(ctx, job->options->dump_after),
      .disabled = job->options->disable_passes,
      .fast_math = bundle->options.fast_math,
      .no_fma = bundle->options.no_fma,
      .is_checked = pnt_device_checks(job->program->device),
      .verify = verify && *verify && strcmp(verify, "0") != 0,
  };
  pnt_check_pass_names(ctx, &job->program->options);
  /* A bundle's own list is not checked: another release has other passes. */
  job->program->options.disabled = bundle->options.disable_passes;
  const ir_unit *unit = pnt_front_parse(ctx, &input);
  memcpy(job->program->digest, unit->digest, sizeof unit->digest);
  add_kernels(ctx, job, unit);
}

static pnt_status create(pnt_device *device, pnt_program_source from, const pnt_build_options *options,
                         pnt_program **program) {
  static const pnt_build_options defaults;
  if (!options) options = &defaults;
  if (!pnt_words_are_zero(options->reserved, sizeof options->reserved))
    return pnt_fail(PNT_ERROR_ARGUMENT, "the reserved words of the build options are not zero; start from {0}");
  if ((unsigned)options->specialize > PNT_SPECIALIZE_NEVER)
    return pnt_fail(PNT_ERROR_ARGUMENT, "%d is not a pnt_specialize", (int)options->specialize);
  if (!from.path) from.path = options->name ? options->name : "<string>";

  pnt_program *made = calloc(1, sizeof *made);
  if (!made) return pnt_out_of_memory();
  atomic_init(&made->references, 1);
  made->device = pnt_device_retain(device);
  made->specialize = options->specialize;
  made->never_compile = options->never_compile;
  build job = {.program = made, .from = from, .options = options};
  pnt_status status = PNT_OK;
  PNT_SPAN(status, device, PNT_SPAN_PARSE, from.path, pnt_ctx_run(&made->ctx, compile, &job));
  if (status == PNT_OK) *program = made;
  else pnt_program_free(made);
  return status;
}

pnt_status pnt_program_from_file(pnt_device *device, const char *path, const pnt_build_options *options,
                                 pnt_program **program) {
  PNT_REQUIRE(program);
  *program = NULL;
  PNT_REQUIRE(device);
  PNT_REQUIRE(path);
  return create(device, (pnt_program_source){.path = path}, options, program);
}

pnt_status pnt_program_from_string(pnt_device *device, const char *source, const pnt_build_options *options,
                                   pnt_program **program) {
  PNT_REQUIRE(program);
  *program = NULL;
  PNT_REQUIRE(device);
  PNT_REQUIRE(source);
  return create(device, (pnt_program_source){.text = source}, options, program);
}

pnt_status pnt_program_from_bundle(pnt_device *device, const void *bytes, size_t size, const pnt_build_options *options,
                                   pnt_program **program) {
  PNT_REQUIRE(program);
  *program = NULL;
  PNT_REQUIRE(device);
  PNT_REQUIRE(bytes);
  const pnt_file bundle = {options ? options->name : NULL, bytes, size};
  return create(device, (pnt_program_source){.path = bundle.path ? bundle.path : "<bundle>", .bundle = &bundle},
                options, program);
}

/* ---- Freeing ---- */

static void release(pnt_program *program) {
  if (atomic_fetch_sub_explicit(&program->references, 1, memory_order_acq_rel) > 1) return;
  pnt_ctx_clear(&program->ctx);
  free(program);
}

pnt_kernel *pnt_kernel_retain(pnt_kernel *kernel) {
  atomic_fetch_add_explicit(&kernel->program->references, 1, memory_order_relaxed);
  return kernel;
}

void pnt_kernel_release(pnt_kernel *kernel) { release(kernel->program); }

void pnt_program_free(pnt_program *program) {
  if (!program) return;
  for (int i = 0; i < program->kernel_count; ++i) {
    pnt_kernel *kernel = &program->kernels[i];
    for (pnt_call *call = NULL; (call = pnt_shelf_take(&kernel->idle));) pnt_call_free(call);
    pnt_shelf_destroy(&kernel->idle);
    pnt_variants_free(kernel);
    pthread_mutex_destroy(&kernel->lock);
  }
  pnt_device_free(program->device);
  release(program);
}

/* ---- Looking inside ---- */

size_t pnt_program_kernel_count(const pnt_program *program) { return program ? (size_t)program->kernel_count : 0; }

const char *pnt_program_kernel_name(const pnt_program *program, size_t index) {
  return index < pnt_program_kernel_count(program) ? program->kernels[index].summary->name : NULL;
}

pnt_status pnt_program_kernel(pnt_program *program, const char *name, pnt_kernel **kernel) {
  PNT_REQUIRE(kernel);
  *kernel = NULL;
  PNT_REQUIRE(program);
  for (int i = 0; i < program->kernel_count; ++i) {
    if (name ? strcmp(name, program->kernels[i].summary->name) != 0 : program->kernel_count > 1) continue;
    *kernel = &program->kernels[i];
    return PNT_OK;
  }
  if (program->kernel_count == 0) return pnt_fail(PNT_ERROR_ARGUMENT, "the program has no @kernel function");
  if (name) pnt_error_set("there is no kernel '%s'; the program has", name);
  else pnt_error_set("a kernel must be named, because the program has %d:", program->kernel_count);
  for (int i = 0; i < program->kernel_count; ++i)
    pnt_error_set("%s%s %s", pnt_last_error(), i ? "," : "", program->kernels[i].summary->name);
  return PNT_ERROR_ARGUMENT;
}

size_t pnt_kernel_param_count(const pnt_kernel *kernel) { return kernel ? (size_t)kernel->summary->params.count : 0; }

const pnt_param_info *pnt_kernel_param(const pnt_kernel *kernel, size_t index) {
  return index < pnt_kernel_param_count(kernel) ? &kernel->params[index].info : NULL;
}
