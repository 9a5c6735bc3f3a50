/* What the machine can do at most: copy memory, multiply and add, and start a parallel loop. */
#include "c_peers.h"

#include <omp.h>
#include <string.h>
#ifdef __SSE2__
#include <immintrin.h>
#endif

#if defined __AVX512F__
enum { VECTOR_BYTES = 64 };
#elif defined __AVX__
enum { VECTOR_BYTES = 32 };
#else
enum { VECTOR_BYTES = 16 };
#endif
typedef float vector __attribute__((vector_size(VECTOR_BYTES)));

bool bench_c_has_wide_vectors(void) { return sizeof(vector) == 64; }

static void store_past_cache(vector *to, vector value) {
#if defined __AVX512F__
  _mm512_stream_ps((float *)to, value);
#elif defined __AVX__
  _mm256_stream_ps((float *)to, value);
#elif defined __SSE2__
  _mm_stream_ps((float *)to, value);
#else
  *to = value;
#endif
}

void bench_c_stream(void *to, const void *from, size_t bytes) {
#pragma omp parallel
  {
#pragma omp for nowait
    for (size_t i = 0; i < bytes / sizeof(vector); i++) store_past_cache((vector *)to + i, ((const vector *)from)[i]);
#ifdef __SSE2__
    _mm_sfence();
#endif
  }
}

void bench_c_memcpy(void *to, const void *from, size_t bytes) {
#pragma omp parallel
  {
    size_t workers = (size_t)omp_get_num_threads(), me = (size_t)omp_get_thread_num();
    size_t first = bytes * me / workers, end = bytes * (me + 1) / workers;
    memcpy((char *)to + first, (const char *)from + first, end - first);
  }
}

double bench_c_multiply_add(void) {
  /* Twelve chains hide the latency of two units and leave registers for the operands. */
  enum { CHAINS = 12, STEPS = 1000000, LANES = sizeof(vector) / sizeof(float) };
  static volatile const float one = 1.0F;
  double operations = 0;
  bool right = true;
#pragma omp parallel reduction(+ : operations) reduction(&& : right)
  {
    const vector zero = {0}, factor = zero + one, term = zero + one;
    vector chains[CHAINS];
    for (int c = 0; c < CHAINS; c++) chains[c] = zero + (float)c;
    for (int step = 0; step < STEPS; step++)
#pragma GCC unroll 12
      for (int c = 0; c < CHAINS; c++) chains[c] = chains[c] * factor + term;
    for (int c = 0; c < CHAINS; c++)
      for (int lane = 0; lane < LANES; lane++) right = right && chains[c][lane] == (float)(STEPS + c);
    operations += 2.0 * CHAINS * STEPS * LANES;
  }
  return right ? operations : 0;
}

void bench_c_empty(int teams, int write, float *out) {
#pragma omp parallel for
  for (int b = 0; b < teams; ++b)
    for (int t = 0; t < 32; ++t)
      if (write) out[b * 32 + t] = 1.0F;
}
