/* Asks the processor itself, once: under a hypervisor every question is slow. */
#include "base/processor.h"

#include "base/file.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pnt_processor processor;

#ifdef __x86_64__
#include <cpuid.h>

static void read_name(void) {
  unsigned words[13] = {0};
  for (size_t part = 0; part < 3; ++part) {
    unsigned *four = words + 4 * part;
    __cpuid(0x80000002 + (unsigned)part, four[0], four[1], four[2], four[3]);
  }
  const char *name = (const char *)words;
  name += strspn(name, " ");
  int length = (int)strlen(name);
  while (length > 0 && name[length - 1] == ' ') --length;
  snprintf(processor.name, sizeof processor.name, "%.*s", length, name);
}

static void examine(void) {
  read_name();
  /* These also take account of which registers the operating system saves. */
  __builtin_cpu_init();
  processor.vector_bytes = __builtin_cpu_supports("avx512f") ? 64 : __builtin_cpu_supports("avx2") ? 32 : 16;

  unsigned basic[4] = {0};
  unsigned newer[4] = {0};
  unsigned newest[4] = {0};
  unsigned extended[4] = {0};
  __cpuid(1, basic[0], basic[1], basic[2], basic[3]);
  __cpuid(0x80000001, extended[0], extended[1], extended[2], extended[3]);
  if (__get_cpuid_count(7, 0, &newer[0], &newer[1], &newer[2], &newer[3]) && newer[0] >= 1)
    __cpuid_count(7, 1, newest[0], newest[1], newest[2], newest[3]);
  /* These bits tell of mitigations, not of instructions, and differ with a node's microcode. */
  newer[3] &= ~0xFC002E00U;
  /* basic[1] is left out: it holds the number of the core that answered. */
  snprintf(processor.identity, sizeof processor.identity, "x86-64 %x %x %x %x %x %x %x %x %x %x %d", basic[0], basic[2],
           basic[3], newer[1], newer[2], newer[3], newest[0], newest[3], extended[2], extended[3],
           processor.vector_bytes);
}

#else
#include <sys/auxv.h>
#include <sys/utsname.h>

static void examine(void) {
  struct utsname system = {0};
  uname(&system);
  snprintf(processor.name, sizeof processor.name, "%.32s processor", system.machine);
  processor.vector_bytes = 16;
  pnt_blob model = {0};
  bool has_model = pnt_file_read("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1", &model) == PNT_OK;
  snprintf(processor.identity, sizeof processor.identity, "%.32s %lx %lx %.32s", system.machine, getauxval(AT_HWCAP),
           getauxval(AT_HWCAP2), has_model ? model.bytes : "");
  free(model.bytes);
}

#endif

const pnt_processor *pnt_processor_get(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, examine);
  return &processor;
}
