/* What the language's scratch features cost in time and in memory. */
#ifndef BENCH_SCRATCH_H
#define BENCH_SCRATCH_H

#include "site.h"

/* "reduce", "team-scan" and "team-alloc": the feature (peer "pantile") against the workload's own kernel on the same
 * device (peer "pantile-by-hand"). For every device but the first, "@" and its name follow the peer's. */
void bench_race_features(bench_suite *suite, pnt_device *const *devices, size_t count, bench_scale scale);
void bench_compare_features(bench_suite *suite, pnt_device *const *devices, size_t count);

/* "many-teams", a million with 1 MiB of level 1 each, and "large-team", one with 4 GiB. Each runs once. */
void bench_measure_many_teams(bench_suite *suite, pnt_device *device);
void bench_measure_large_team(bench_suite *suite, pnt_device *device);

#endif
