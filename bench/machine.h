/* Races that show what the processor can do, and what Pantile costs beside its kernels. */
#ifndef BENCH_MACHINE_H
#define BENCH_MACHINE_H

#include "site.h"

/* "copy" and "fma". They set the suite's peaks. */
void bench_race_peaks(bench_suite *suite);
/* "launch": an empty launch and wait, against an empty OpenMP loop. */
void bench_race_launch(bench_suite *suite, pnt_device *device);

#endif
