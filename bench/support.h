/* Small things that every part of the benchmarks needs. Those that can fail end the process with a message. */
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include <pantile.h>

#define BENCH_PRINTF(string, first) __attribute__((format(printf, string, first)))

_Noreturn void bench_fail(const char *format, ...) BENCH_PRINTF(1, 2);
void bench_check(pnt_status status);
/* Zeroed. */
void *bench_alloc(size_t count, size_t size);
char *bench_format(const char *format, ...) BENCH_PRINTF(1, 2);
/* The text of peers/LANGUAGE/common.ENDING followed by that of peers/LANGUAGE/KERNEL.ENDING. */
char *bench_read_peer(const char *folder, const char *language, const char *kernel, const char *ending);
double bench_now_ms(void);

#endif
