/* Shadow memory, and the storage of scratch. Large ranges are mapped, so only the pages that are touched count. */
#include "device/check/run.h"

#include "base/checked.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { MAPPED_BYTES = 64 << 10, WIDEST_SHIFT = 3 };

static _Noreturn void run_out(check_run *run, size_t bytes) {
  pnt_ctx_fail(&run->ctx, PNT_ERROR_MEMORY, "out of host memory: the checker needs %zu bytes more", bytes);
}

void *pnt_check_map_pages(check_run *run, size_t bytes) {
  void *pages = bytes < MAPPED_BYTES
                    ? calloc(bytes + 1, 1)
                    : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (!pages || pages == MAP_FAILED) run_out(run, bytes);
  return pages;
}

void pnt_check_unmap_pages(void *pages, size_t bytes) {
  if (bytes < MAPPED_BYTES) free(pages);
  else if (pages) munmap(pages, bytes);
}

void *pnt_check_grow(check_run *run, void *items, size_t count, size_t *capacity, size_t size) {
  if (count < *capacity) return items;
  size_t larger = 2 * count + 64;
  void *grown = realloc(items, larger * size);
  if (!grown) run_out(run, larger * size);
  *capacity = larger;
  return grown;
}

check_memory *pnt_memory_over(check_run *run, uint64_t start, uint64_t bytes) {
  check_memory *memory = pnt_new(&run->ctx, check_memory);
  uint64_t before = start % (1U << WIDEST_SHIFT);
  *memory =
      (check_memory){.base = start - before, .bytes = bytes + before, .shift = WIDEST_SHIFT, .next = run->memories};
  return run->memories = memory;
}

check_memory *pnt_memory_create(check_run *run, int64_t bytes, int align) {
  int64_t boundary = pnt_max(align, 16);
  check_memory *memory = pnt_memory_over(run, 0, (uint64_t)bytes);
  memory->storage_bytes = (size_t)pnt_size_add(bytes, boundary);
  memory->storage = pnt_check_map_pages(run, memory->storage_bytes);
  memory->base = (uint64_t)pnt_round_up((intptr_t)memory->storage, boundary);
  return memory;
}

static size_t plane_bytes(const check_memory *memory) { return pnt_memory_granules(memory) * sizeof(check_stamp); }

check_stamp *pnt_memory_plane(check_run *run, check_memory *memory, int plane) {
  if (!memory->planes[plane]) memory->planes[plane] = pnt_check_map_pages(run, plane_bytes(memory));
  return memory->planes[plane];
}

static void free_planes(check_memory *memory) {
  for (int plane = 0; plane < CHECK_PLANES; ++plane) pnt_check_unmap_pages(memory->planes[plane], plane_bytes(memory));
}

/* The old planes are listed as a memory of their own until they are copied, in case memory runs out. */
void pnt_memory_refine(check_run *run, check_memory *memory, int shift) {
  check_memory *old = pnt_memory_over(run, memory->base, memory->bytes);
  old->shift = memory->shift;
  for (int plane = 0; plane < CHECK_PLANES; ++plane) {
    old->planes[plane] = memory->planes[plane];
    memory->planes[plane] = NULL;
  }
  memory->shift = shift;
  for (int plane = 0; plane < CHECK_PLANES; ++plane) {
    if (!old->planes[plane]) continue;
    check_stamp *stamps = pnt_memory_plane(run, memory, plane);
    for (size_t i = 0; i < pnt_memory_granules(memory); ++i) {
      check_stamp stamp = old->planes[plane][i >> (old->shift - shift)];
      if (stamp) stamps[i] = stamp;
    }
  }
  run->memories = old->next;
  free_planes(old);
}

void pnt_memories_free(check_run *run) {
  for (check_memory *memory = run->memories; memory; memory = memory->next) {
    free_planes(memory);
    pnt_check_unmap_pages(memory->storage, memory->storage_bytes);
  }
}
