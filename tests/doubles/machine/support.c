/* The machine's switches, its complaints, and memory that notices an overrun. */
#include "machine.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Poisoning more would make a large pool, of which little is used, slow. */
enum { MOST_POISONED_BYTES = 4 << 20, FENCE_BYTES = 1 << 20 };

static const char *setting(const char *name) {
  char variable[64];
  snprintf(variable, sizeof variable, "PANTILE_DOUBLE_%s", name);
  const char *value = getenv(variable);
  return value ? value : "";
}

long machine_switch(const char *name, long otherwise) {
  const char *value = setting(name);
  return *value ? strtol(value, NULL, 10) : otherwise;
}

const machine_model *machine_get_model(void) {
  return &machine_models[strcmp(setting("ARCH"), machine_models[1].arch) == 0];
}

bool machine_runs_in_reverse(void) { return strcmp(setting("ORDER"), "reverse") == 0; }

int machine_device_count(void) {
  long count = machine_switch("DEVICES", 2);
  return count < MACHINE_MAX_DEVICES ? (int)count : MACHINE_MAX_DEVICES;
}

size_t machine_memory_bytes(void) { return (size_t)machine_switch("MEMORY", 1L << 30); }

static void complain(const char *format, va_list args) {
  fputs("driver double: ", stderr);
  vfprintf(stderr, format, args);
  fputc('\n', stderr);
}

machine_result machine_refuse(machine_result result, const char *format, ...) {
  va_list args;
  va_start(args, format);
  complain(format, args);
  va_end(args);
  return result;
}

void machine_misuse(const char *format, ...) {
  va_list args;
  va_start(args, format);
  complain(format, args);
  va_end(args);
  abort();
}

void *machine_new(size_t bytes) {
  enum { ALIGN = 64 };
  void *block = aligned_alloc(ALIGN, (bytes / ALIGN + 1) * ALIGN);
  if (!block) machine_misuse("the host is out of memory");
  return memset(block, 0, bytes);
}

bool machine_fenced_map(machine_fenced *block, size_t bytes, size_t align) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE), units = ((bytes + align - 1) / align) | 1;
  size_t usable = (units * align + page - 1) / page * page;
  char *mapping =
      mmap(NULL, FENCE_BYTES + usable + FENCE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) return false;
  char *fence = mapping + FENCE_BYTES + usable;
  *block = (machine_fenced){mapping, fence - units * align, fence, bytes};
  if (mprotect(fence - usable, usable, PROT_READ | PROT_WRITE) != 0) {
    machine_fenced_unmap(block);
    return false;
  }
  memset(block->start, MACHINE_POISON, bytes < MOST_POISONED_BYTES ? bytes : MOST_POISONED_BYTES);
  memset(block->start + bytes, MACHINE_POISON, (size_t)(fence - block->start) - bytes);
  return true;
}

bool machine_fenced_is_intact(const machine_fenced *block) {
  for (const char *byte = block->start + block->bytes; byte < block->fence; byte++)
    if ((unsigned char)*byte != MACHINE_POISON) return false;
  return true;
}

void machine_fenced_unmap(machine_fenced *block) {
  munmap(block->mapping, (size_t)(block->fence - block->mapping) + FENCE_BYTES);
}
