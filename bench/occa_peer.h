/* Enters OCCA in its OpenMP mode in races, on the buffers of the cpu device. */
#ifndef BENCH_OCCA_PEER_H
#define BENCH_OCCA_PEER_H

#include "site.h"

/* With `wide`, its compiler is told to prefer 512-bit vectors. */
void bench_site_add_occa(bench_site *site, bench_race *race, const char *peer, bool guarded, bool wide);

#endif
