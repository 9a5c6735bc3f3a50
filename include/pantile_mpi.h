/* Builds a program for all the ranks of an MPI communicator, compiling each variant once.
 *
 * This header is optional, and is all there is: the library does not link to MPI. Its functions are collective. They
 * give every rank the same status and, after a failure, the same pnt_last_error(). Names that end in _ are private. */
#ifndef PANTILE_MPI_H
#define PANTILE_MPI_H

#include <mpi.h>
#include <pantile.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Calls pnt_kernel_prepare for each launch that this rank will make. It is called several times, on programs that do
 * not last, and must not communicate. */
typedef pnt_status pnt_mpi_prepare_fn(pnt_program *program, void *user);

static inline pnt_status pnt_mpi_fail_(pnt_status status, const char *message) {
  pnt_last_error_set(message);
  return status;
}

/* An MPI call returns a failure only if the communicator's error handler lets it. */
#define PNT_MPI_TRY_(call)                                                                                             \
  do {                                                                                                                 \
    if ((call) != MPI_SUCCESS) return pnt_mpi_fail_(PNT_ERROR_UNAVAILABLE, "MPI failed in " #call);                    \
  } while (0)

/* `*lowest` is the lowest rank that says yes, else -1. */
static inline pnt_status pnt_mpi_lowest_(MPI_Comm comm, bool yes, int *lowest) {
  int rank = 0, ranks = 0;
  PNT_MPI_TRY_(MPI_Comm_rank(comm, &rank));
  PNT_MPI_TRY_(MPI_Comm_size(comm, &ranks));
  int vote = yes ? rank : ranks;
  PNT_MPI_TRY_(MPI_Allreduce(&vote, lowest, 1, MPI_INT, MPI_MIN, comm));
  if (*lowest == ranks) *lowest = -1;
  return PNT_OK;
}

/* Gives PNT_OK if every rank passes that; else the status of the lowest rank that failed, and its message. */
static inline pnt_status pnt_mpi_agree(MPI_Comm comm, pnt_status status) {
  int failed = -1, code = (int)status;
  pnt_status voted = pnt_mpi_lowest_(comm, status != PNT_OK, &failed);
  if (voted != PNT_OK || failed < 0) return voted;
  /* Of a fixed size, so that it also serves a rank that is out of memory. */
  char message[16384] = "";
  snprintf(message, sizeof message, "%.16000s\n(on rank %d)", pnt_last_error(), failed);
  PNT_MPI_TRY_(MPI_Bcast(&code, 1, MPI_INT, failed, comm));
  PNT_MPI_TRY_(MPI_Bcast(message, (int)sizeof message, MPI_CHAR, failed, comm));
  return pnt_mpi_fail_((pnt_status)code, message);
}

typedef struct pnt_mpi_build_ {
  MPI_Comm comm;
  pnt_device *device;
  const char *source; /* a path, or text */
  pnt_status (*open)(pnt_device *device, const char *source, const pnt_build_options *options, pnt_program **program);
  const pnt_build_options *options;
  pnt_mpi_prepare_fn *prepare;
  void *user;
  char *bundle; /* the latest that was sent, from malloc */
  uint64_t size;
} pnt_mpi_build_;

static inline pnt_status pnt_mpi_prepare_general_(pnt_program *program, void *user) {
  pnt_status status = PNT_OK;
  (void)user;
  for (size_t i = 0; status == PNT_OK && i < pnt_program_kernel_count(program); ++i) {
    pnt_kernel *kernel = NULL;
    status = pnt_program_kernel(program, pnt_program_kernel_name(program, i), &kernel);
    if (status == PNT_OK) status = pnt_kernel_prepare(kernel, NULL, NULL, 0);
  }
  return status;
}

/* Prepares this rank's launches. With `made` it compiles what the bundle lacks and gives a new one; else it fails. */
static inline pnt_status pnt_mpi_prepare_(const pnt_mpi_build_ *build, char **made, size_t *size) {
  pnt_build_options options;
  memset(&options, 0, sizeof options);
  if (build->options) options = *build->options;
  if (!made) options.never_compile = true;
  else if (options.specialize == PNT_SPECIALIZE_AUTO) options.specialize = PNT_SPECIALIZE_ALWAYS;
  pnt_program *program = NULL;
  pnt_status status = build->bundle
                          ? pnt_program_from_bundle(build->device, build->bundle, build->size, &options, &program)
                          : build->open(build->device, build->source, &options, &program);
  if (status == PNT_OK) status = (build->prepare ? build->prepare : pnt_mpi_prepare_general_)(program, build->user);
  if (status == PNT_OK && made) status = pnt_program_bundle(program, made, size);
  pnt_program_free(program);
  return status;
}

/* `made` is the builder's bundle, and NULL on the other ranks. */
static inline pnt_status pnt_mpi_send_(pnt_mpi_build_ *build, int builder, const char *made, uint64_t size) {
  const uint64_t most = 1 << 30; /* MPI counts in ints */
  PNT_MPI_TRY_(MPI_Bcast(&size, 1, MPI_UINT64_T, builder, build->comm));
  free(build->bundle);
  build->bundle = (char *)malloc(size);
  build->size = size;
  if (!build->bundle) return pnt_mpi_agree(build->comm, pnt_mpi_fail_(PNT_ERROR_MEMORY, "out of host memory"));
  if (made) memcpy(build->bundle, made, size);
  pnt_status status = pnt_mpi_agree(build->comm, PNT_OK);
  for (uint64_t at = 0; status == PNT_OK && at < size; at += most)
    PNT_MPI_TRY_(
        MPI_Bcast(build->bundle + at, (int)(size - at < most ? size - at : most), MPI_BYTE, builder, build->comm));
  return status;
}

/* In each round one rank adds its variants and sends the bundle to all. The lowest rank that still lacks one, for its
 * own shapes or processor, builds in the next. No rank builds twice, so the rounds end. */
static inline pnt_status pnt_mpi_rounds_(pnt_mpi_build_ *build) {
  int rank = 0;
  PNT_MPI_TRY_(MPI_Comm_rank(build->comm, &rank));
  pnt_status status = PNT_OK;
  bool is_served = false;
  for (int builder = 0; status == PNT_OK && builder >= 0;) {
    char *made = NULL;
    size_t size = 0;
    status = pnt_mpi_agree(build->comm, rank == builder ? pnt_mpi_prepare_(build, &made, &size) : PNT_OK);
    if (status == PNT_OK) status = pnt_mpi_send_(build, builder, made, size);
    pnt_text_free(made);
    if (status != PNT_OK) break;
    pnt_status tried = is_served || rank == builder ? PNT_OK : pnt_mpi_prepare_(build, NULL, NULL);
    is_served = tried == PNT_OK;
    status = pnt_mpi_agree(build->comm, tried == PNT_ERROR_UNAVAILABLE ? PNT_OK : tried);
    if (status == PNT_OK) status = pnt_mpi_lowest_(build->comm, !is_served, &builder);
  }
  return status;
}

static inline pnt_status pnt_mpi_program_(pnt_mpi_build_ *build, pnt_program **program) {
  if (program) *program = NULL;
  pnt_status status = pnt_mpi_rounds_(build);
  if (status == PNT_OK)
    status = pnt_mpi_agree(build->comm,
                           pnt_program_from_bundle(build->device, build->bundle, build->size, build->options, program));
  free(build->bundle);
  if (status == PNT_OK || !program) return status;
  pnt_program_free(*program);
  *program = NULL;
  return status;
}

/* As pnt_program_from_file, and builds what `prepare` asks for on any rank; if that is NULL, the general variant of
 * every kernel. Only rank 0 reads `path`, which may be a bundle. The ranks give the same options. */
static inline pnt_status pnt_mpi_program_from_file(MPI_Comm comm, pnt_device *device, const char *path,
                                                   const pnt_build_options *options, pnt_mpi_prepare_fn *prepare,
                                                   void *user, pnt_program **program) {
  pnt_mpi_build_ build = {comm, device, path, pnt_program_from_file, options, prepare, user, NULL, 0};
  return pnt_mpi_program_(&build, program);
}

static inline pnt_status pnt_mpi_program_from_string(MPI_Comm comm, pnt_device *device, const char *source,
                                                     const pnt_build_options *options, pnt_mpi_prepare_fn *prepare,
                                                     void *user, pnt_program **program) {
  pnt_mpi_build_ build = {comm, device, source, pnt_program_from_string, options, prepare, user, NULL, 0};
  return pnt_mpi_program_(&build, program);
}

#undef PNT_MPI_TRY_
#endif
