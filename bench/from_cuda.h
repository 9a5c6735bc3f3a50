/* The transposition and the SGEMM written in CUDA, against their OKL forms. */
#ifndef BENCH_FROM_CUDA_H
#define BENCH_FROM_CUDA_H

#include "site.h"

/* "transpose-cuda" and "sgemm-cuda", with the peers "pantile", "pantile-cuda" and "pantile-cuda-dynamic". */
void bench_race_cuda_forms(bench_suite *suite, pnt_device *device, bench_scale scale);
void bench_compare_cuda_forms(bench_suite *suite);

#endif
