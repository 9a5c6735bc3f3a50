/* Enters hand-written CUDA in races, through the driver API and on the stream of a Pantile device. */
#ifndef BENCH_CUDA_PEER_H
#define BENCH_CUDA_PEER_H

#include "site.h"

/* Opens the driver and makes the context of the device, which is "cuda:N", current in this thread. */
void bench_cuda_start(pnt_device *device);

void bench_site_add_cuda(bench_site *site, bench_race *race, const char *peer, int tile, int work);
/* A device-to-device copy of the problem's first array to its output, which has the same size. */
void bench_site_add_cuda_copy(bench_site *site, bench_race *race);
void bench_race_add_cuda_empty(bench_race *race, pnt_device *device);

#endif
