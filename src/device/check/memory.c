/* The checker's own allocations, and the storage of scratch. Large ranges are mapped, so only the pages that are
 * touched count. */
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
#ifdef MADV_NOHUGEPAGE
  if (bytes >= MAPPED_BYTES) madvise(pages, bytes, MADV_NOHUGEPAGE);
#endif
  return pages;
}

void pnt_check_unmap_pages(void *pages, size_t bytes) {
  if (bytes < MAPPED_BYTES) free(pages);
  else if (pages) munmap(pages, bytes);
}

void pnt_check_advise(void *pages, size_t bytes, size_t offset, size_t length, bool is_wanted) {
  if (bytes < MAPPED_BYTES) return;
  if (length > bytes - offset) length = bytes - offset;
  if (!is_wanted) madvise((char *)pages + offset, length, MADV_DONTNEED);
#ifdef MADV_POPULATE_WRITE
  if (is_wanted) madvise((char *)pages + offset, length, MADV_POPULATE_WRITE);
#endif
}

void *pnt_check_resize(check_run *run, void *block, size_t bytes) {
  void *resized = realloc(block, bytes);
  if (!resized) run_out(run, bytes);
  return resized;
}

void *pnt_check_grow(check_run *run, void *items, size_t count, size_t *capacity, size_t size) {
  if (count < *capacity) return items;
  size_t larger = 2 * count + 64;
  void *grown = pnt_check_resize(run, items, larger * size);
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

void pnt_memories_free(check_run *run) {
  pnt_shadow_free(run);
  for (check_memory *memory = run->memories; memory; memory = memory->next)
    pnt_check_unmap_pages(memory->storage, memory->storage_bytes);
}
