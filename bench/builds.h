/* How long it takes to get a kernel ready. */
#ifndef BENCH_BUILDS_H
#define BENCH_BUILDS_H

#include "harness.h"

/* "source-to-c", "cold-build" and "cached-build" of the transposition on a CPU device. They use a cache folder of their
 * own, through the environment, so no other thread may be reading that. */
void bench_race_builds(bench_suite *suite, pnt_device *device);

#endif
