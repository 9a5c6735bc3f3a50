/* NVRTC and hiprtc, the vendors' run-time compilers. They have one interface under two prefixes, and differ in their
 * options and in how one learns which architectures they know. */
#include "base/library.h"
#include "base/lock.h"
#include "toolchain/rtc_api.h"
#include "toolchain/toolchain.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define COMMON_MEMBER(result, member, nvrtc, hiprtc, ...) result (*member)(__VA_ARGS__);
#define OWN_MEMBER(result, symbol, ...) result (*symbol)(__VA_ARGS__);
/* NOLINTEND(bugprone-macro-parentheses) */
typedef struct rtc_api {
  PNT_RTC_FUNCTIONS(COMMON_MEMBER)
  PNT_NVRTC_FUNCTIONS(OWN_MEMBER)
  PNT_COMGR_FUNCTIONS(OWN_MEMBER)
} rtc_api;

#define NVRTC_SYMBOL(result, member, nvrtc, hiprtc, ...) {#nvrtc, offsetof(rtc_api, member)},
#define HIPRTC_SYMBOL(result, member, nvrtc, hiprtc, ...) {#hiprtc, offsetof(rtc_api, member)},
#define OWN_SYMBOL(result, symbol, ...) {#symbol, offsetof(rtc_api, symbol)},
#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { MAX_OPTIONS = 4 };

/* What to build for. */
typedef struct goal {
  char option[128];
  bool is_ptx;
} goal;

typedef struct compiler {
  pnt_library_search search;
  const pnt_library_symbol *symbols; /* the first is the version's */
  size_t symbol_count;
  const char *source_name;
  const char *always[MAX_OPTIONS], *fast_math[MAX_OPTIONS], *no_fma[MAX_OPTIONS];
  const char *lines;
  const char *native;   /* makes what has no execution space the device's */
  bool fast_math_fuses; /* whatever else is asked */
  pnt_status (*load_companions)(struct compiler *self, void *library);
  pnt_status (*choose_goal)(const struct compiler *self, const char *arch, bool want_ptx, goal *chosen);

  pnt_lock lock; /* held to fill the rest, which never changes again */
  bool was_tried;
  pnt_library_outcome outcome;
  rtc_api api;
  const char *path;
  int major, minor;
} compiler;

/* ---- Loading ---- */

static pnt_status start(compiler *self) {
  void *library = NULL;
  PNT_TRY(pnt_library_open(&self->search, &library));
  PNT_TRY(pnt_library_bind(library, self->search.title, self->symbols, self->symbol_count, &self->api));
  self->path = pnt_library_path(library, self->symbols[0].name);
  self->api.version(&self->major, &self->minor);
  return self->load_companions(self, library);
}

static pnt_status load(compiler *self) {
  pnt_lock_write(&self->lock);
  if (!self->was_tried) pnt_library_outcome_keep(&self->outcome, start(self));
  self->was_tried = true;
  pnt_unlock(&self->lock);
  return pnt_library_outcome_get(&self->outcome);
}

/* ---- NVRTC ---- */

/* NVRTC asks the loader for its built-ins by name alone, which fails in a toolkit that the loader does not search. */
static pnt_status load_nvrtc_builtins(compiler *self, void *library) {
  (void)library;
  char file[64];
  snprintf(file, sizeof file, "libnvrtc-builtins.so.%d.%d", self->major, self->minor);
  pnt_library_open_beside(self->path, file);
  return PNT_OK;
}

/* A cubin loads on any driver of the same major version, and PTX only on one as new as NVRTC. So PTX is only for a card
 * that NVRTC does not know, whose driver builds it from that of the nearest older architecture. */
static pnt_status choose_nvidia_goal(const compiler *self, const char *arch, bool want_ptx, goal *chosen) {
  size_t digits = strncmp(arch, "sm_", 3) == 0 ? strspn(arch + 3, "0123456789") : 0;
  /* Generated code uses nothing that sm_90a adds to sm_90. */
  if (digits < 2 || digits > 3 || (arch[3 + digits] && strcmp(arch + 3 + digits, "a") != 0))
    return pnt_fail(PNT_ERROR_UNAVAILABLE, "NVRTC does not know the architecture '%s'", arch);
  long wanted = strtol(arch + 3, NULL, 10);

  int known[128], count = 0, best = 0;
  if (self->api.nvrtcGetNumSupportedArchs(&count) != RTC_SUCCESS || count < 1 || count > (int)COUNT(known) ||
      self->api.nvrtcGetSupportedArchs(known) != RTC_SUCCESS)
    return pnt_fail(PNT_ERROR_UNAVAILABLE, "NVRTC %d.%d does not list its architectures", self->major, self->minor);
  for (int i = 0; i < count; i++)
    if (known[i] <= wanted && known[i] > best) best = known[i];
  if (!best)
    return pnt_fail(PNT_ERROR_UNAVAILABLE,
                    "NVRTC %d.%d builds for sm_%d and later, not for %s; set %s to an older NVRTC", self->major,
                    self->minor, known[0], arch, self->search.override);

  chosen->is_ptx = want_ptx || best != wanted;
  snprintf(chosen->option, sizeof chosen->option, "--gpu-architecture=%s_%d", chosen->is_ptx ? "compute" : "sm", best);
  return PNT_OK;
}

static const pnt_library_symbol nvrtc_symbols[] = {PNT_RTC_FUNCTIONS(NVRTC_SYMBOL) PNT_NVRTC_FUNCTIONS(OWN_SYMBOL)};

static compiler nvrtc = {
    .search = {.title = "NVRTC",
               .override = "PANTILE_NVRTC_LIBRARY",
               .files = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2", "libnvrtc.so"},
               .root_variables = {"CUDA_HOME", "CUDA_PATH"},
               .default_root = "/usr/local/cuda"},
    .symbols = nvrtc_symbols,
    .symbol_count = COUNT(nvrtc_symbols),
    .source_name = "kernel.cu",
    .always = {"--std=c++17", "-w"},
    .fast_math = {"--use_fast_math"},
    .no_fma = {"--fmad=false"},
    .lines = "--generate-line-info",
    .native = "--device-as-default-execution-space",
    .load_companions = load_nvrtc_builtins,
    .choose_goal = choose_nvidia_goal,
};

/* ---- hiprtc ---- */

/* comgr is the compiler inside hiprtc. Some releases link to it; the others open the one that lies beside them. */
static pnt_status load_comgr(compiler *self, void *library) {
  static const pnt_library_symbol symbols[] = {PNT_COMGR_FUNCTIONS(OWN_SYMBOL)};
  static const pnt_library_search search = {.title = "hiprtc's compiler, comgr",
                                            .files = {"libamd_comgr.so.3", "libamd_comgr.so.2", "libamd_comgr.so"},
                                            .root_variables = {"ROCM_PATH"},
                                            .default_root = "/opt/rocm"};
  void *comgr = *pnt_library_path(library, symbols[0].name) ? library : NULL;
  for (const char *const *file = search.files; *file && !comgr; file++)
    comgr = pnt_library_open_beside(self->path, *file);
  if (!comgr) PNT_TRY(pnt_library_open(&search, &comgr));
  return pnt_library_bind(comgr, search.title, symbols, COUNT(symbols), &self->api);
}

/* hiprtc crashes the process on an architecture or a feature that it does not know; comgr's look-up just fails. */
static pnt_status choose_amd_goal(const compiler *self, const char *arch, bool want_ptx, goal *chosen) {
  if (want_ptx) return pnt_fail(PNT_ERROR_UNAVAILABLE, "there is no PTX for the AMD architecture '%s'", arch);
  char isa[sizeof chosen->option];
  pnt_comgr_node node;
  if (snprintf(isa, sizeof isa, "amdgcn-amd-amdhsa--%s", arch) >= (int)sizeof isa ||
      self->api.amd_comgr_get_isa_metadata(isa, &node) != RTC_SUCCESS)
    return pnt_fail(PNT_ERROR_UNAVAILABLE, "hiprtc (%s) does not know the architecture '%s'", self->path, arch);
  self->api.amd_comgr_destroy_metadata(node);
  chosen->is_ptx = false;
  snprintf(chosen->option, sizeof chosen->option, "--offload-arch=%s", arch);
  return PNT_OK;
}

static const pnt_library_symbol hiprtc_symbols[] = {PNT_RTC_FUNCTIONS(HIPRTC_SYMBOL)};

static compiler hiprtc = {
    /* Early in ROCm 5, hiprtc is part of the runtime. */
    .search = {.title = "hiprtc",
               .override = "PANTILE_HIPRTC_LIBRARY",
               .files = {"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5", "libhiprtc.so", "libamdhip64.so.5"},
               .root_variables = {"ROCM_PATH"},
               .default_root = "/opt/rocm"},
    .symbols = hiprtc_symbols,
    .symbol_count = COUNT(hiprtc_symbols),
    .source_name = "kernel.hip",
    .always = {"-O3", "-std=c++17", "-w", "-fno-strict-aliasing"},
    .fast_math = {"-ffast-math", "-fno-finite-math-only"},
    .no_fma = {"-ffp-contract=off"},
    .lines = "-gline-tables-only",
    .fast_math_fuses = true,
    .load_companions = load_comgr,
    .choose_goal = choose_amd_goal,
};

/* ---- Both ---- */

static int add_options(const char **options, int count, const char *const more[MAX_OPTIONS]) {
  for (int i = 0; i < MAX_OPTIONS && more[i]; i++) options[count++] = more[i];
  return count;
}

/* The version leaves out the patch level, and hiprtc's is the same in every release; the file's size tells them apart.
 */
static pnt_status identify(compiler *self, const char *arch, char **identity) {
  goal chosen;
  PNT_TRY(load(self));
  PNT_TRY(self->choose_goal(self, arch, false, &chosen));
  struct stat file;
  long long bytes = stat(self->path, &file) == 0 ? (long long)file.st_size : 0;

  const char *options[3 * MAX_OPTIONS];
  int count =
      add_options(options, add_options(options, add_options(options, 0, self->always), self->fast_math), self->no_fma);
  char text[512];
  int length = snprintf(text, sizeof text, "%s %d.%d (%lld bytes) %s", self->search.title, self->major, self->minor,
                        bytes, chosen.option);
  for (int i = 0; i < count; i++) length += snprintf(text + length, sizeof text - (size_t)length, " %s", options[i]);
  *identity = strdup(text);
  return *identity ? PNT_OK : pnt_fail(PNT_ERROR_MEMORY, "out of host memory");
}

static int fetch(void *program, int (*get_size)(void *, size_t *), int (*get)(void *, char *), pnt_blob *blob) {
  size_t size = 0;
  int result = get_size(program, &size);
  if (result != RTC_SUCCESS) return result;
  char *bytes = calloc(size + 1, 1);
  if (!bytes) return RTC_OUT_OF_MEMORY;
  if (size) result = get(program, bytes);
  if (result == RTC_SUCCESS) *blob = (pnt_blob){bytes, size};
  else free(bytes);
  return result;
}

static pnt_status report(const compiler *self, void *program, int result) {
  pnt_blob log = {0};
  if (program) fetch(program, self->api.log_size, self->api.log, &log);
  pnt_error_set("%s failed with %s%s%s", self->search.title, self->api.describe(result),
                log.bytes && *log.bytes ? ":\n" : "", log.bytes ? log.bytes : "");
  free(log.bytes);
  if (result == RTC_OUT_OF_MEMORY) return PNT_ERROR_MEMORY;
  return result == RTC_NO_BUILTINS ? PNT_ERROR_UNAVAILABLE : PNT_ERROR_INTERNAL;
}

/* A toolkit's headers lie beside the folder of its libraries. */
static const char *header_option(const compiler *self, const char *subfolder, char option[PATH_MAX]) {
  const char *slash = strrchr(self->path, '/');
  snprintf(option, PATH_MAX, "--include-path=%.*s../include%s", slash ? (int)(slash + 1 - self->path) : 0, self->path,
           subfolder);
  return option;
}

static pnt_status compile(compiler *self, const pnt_compile_job *job, pnt_blob *binary) {
  const rtc_api *api = &self->api;
  goal chosen;
  *binary = (pnt_blob){0};
  PNT_TRY(load(self));
  PNT_TRY(self->choose_goal(self, job->arch, job->want_ptx, &chosen));

  const char *options[5 + 3 * MAX_OPTIONS] = {chosen.option};
  int count = add_options(options, 1, self->always);
  if (job->fast_math && !(job->no_fma && self->fast_math_fuses)) count = add_options(options, count, self->fast_math);
  if (job->no_fma) count = add_options(options, count, self->no_fma);
  if (job->has_lines) options[count++] = self->lines;
  char folders[2][PATH_MAX];
  if (job->is_native && self->native) {
    options[count++] = self->native;
    options[count++] = header_option(self, "", folders[0]);
    options[count++] = header_option(self, "/cccl", folders[1]);
  }

  void *program = NULL;
  int result = api->create(&program, job->text, self->source_name, 0, NULL, NULL);
  if (result != RTC_SUCCESS) return report(self, NULL, result);
  result = api->compile(program, count, options);
  if (result == RTC_SUCCESS)
    result = chosen.is_ptx ? fetch(program, api->nvrtcGetPTXSize, api->nvrtcGetPTX, binary)
                           : fetch(program, api->binary_size, api->binary, binary);
  /* NVRTC counts the NUL that ends PTX. */
  if (binary->bytes && chosen.is_ptx) binary->size = strlen(binary->bytes);
  pnt_status status = result == RTC_SUCCESS ? PNT_OK : report(self, program, result);
  api->destroy(&program);
  return status;
}

static pnt_status identify_nvrtc(const char *arch, char **identity) { return identify(&nvrtc, arch, identity); }
static pnt_status identify_hiprtc(const char *arch, char **identity) { return identify(&hiprtc, arch, identity); }
static pnt_status compile_nvrtc(const pnt_compile_job *job, pnt_blob *binary) { return compile(&nvrtc, job, binary); }
static pnt_status compile_hiprtc(const pnt_compile_job *job, pnt_blob *binary) { return compile(&hiprtc, job, binary); }

const pnt_toolchain pnt_toolchain_nvrtc = {.identify = identify_nvrtc, .compile = compile_nvrtc};
const pnt_toolchain pnt_toolchain_hiprtc = {.identify = identify_hiprtc, .compile = compile_hiprtc};
