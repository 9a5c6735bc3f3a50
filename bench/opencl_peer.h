/* Enters hand-written OpenCL in races, on the queue and the buffers of a Pantile device. */
#ifndef BENCH_OPENCL_PEER_H
#define BENCH_OPENCL_PEER_H

#include "site.h"

enum { BENCH_MAX_OPENCL = 8 };

typedef struct bench_opencl_devices {
  pnt_device *items[BENCH_MAX_OPENCL];
  size_t count;
} bench_opencl_devices;

/* Opens each OpenCL device that is a CPU and for which a peer is wanted: "opencl:N", "opencl:N-unguarded" or
 * "pantile@opencl:N". */
bench_opencl_devices bench_opencl_open(bench_suite *suite);
void bench_opencl_close(bench_opencl_devices *devices);

void bench_site_add_opencl(bench_site *site, bench_race *race, const char *peer, bool guarded);

#endif
