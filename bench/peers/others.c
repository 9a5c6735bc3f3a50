/* The source of each kernel of kernels/others read as C: the tile a constant, OpenMP on the outer loop, an exclusive an
 * array with an element for each thread. */
#include "../others.h"
#include "c_peers.h"

#include <math.h>

enum { TILE = BENCH_TILE, BLOCK = BENCH_BLOCK, SMALL_TILE = BENCH_SMALL_TILE, SMALL_BLOCK = BENCH_SMALL_BLOCK };

static void stencil_column(int n, int by, int bx, const double *restrict u, double *restrict out) {
  enum { T = SMALL_TILE };
  double plane[T + 2][T + 2], below[T][T], here[T][T], above[T][T];
  for (int ty = 0; ty < T; ++ty)
    for (int tx = 0; tx < T; ++tx) {
      const int x = bx * T + tx, y = by * T + ty;
      here[ty][tx] = 0.0;
      above[ty][tx] = 0.0;
      if (x < n && y < n) above[ty][tx] = u[y * n + x];
    }
  for (int z = 0; z < n; ++z) {
    for (int ty = 0; ty < T; ++ty)
      for (int tx = 0; tx < T; ++tx) {
        const int x = bx * T + tx, y = by * T + ty;
        const long at = ((long)z * n + y) * n + x;
        below[ty][tx] = here[ty][tx];
        here[ty][tx] = above[ty][tx];
        above[ty][tx] = 0.0;
        if (x < n && y < n && z + 1 < n) above[ty][tx] = u[at + (long)n * n];
        plane[ty + 1][tx + 1] = here[ty][tx];
        if (ty == 0) {
          plane[0][tx + 1] = x < n && y > 0 ? u[at - n] : 0.0;
          plane[T + 1][tx + 1] = x < n && y + T < n ? u[at + (long)T * n] : 0.0;
        }
        if (tx == 0) {
          plane[ty + 1][0] = y < n && x > 0 ? u[at - 1] : 0.0;
          plane[ty + 1][T + 1] = y < n && x + T < n ? u[at + T] : 0.0;
        }
      }
    for (int ty = 0; ty < T; ++ty)
      for (int tx = 0; tx < T; ++tx) {
        const int x = bx * T + tx, y = by * T + ty;
        if (x < n && y < n)
          out[((long)z * n + y) * n + x] = below[ty][tx] + above[ty][tx] + plane[ty][tx + 1] + plane[ty + 2][tx + 1] +
                                           plane[ty + 1][tx] + plane[ty + 1][tx + 2] - 6.0 * here[ty][tx];
      }
  }
}

static void stencil(const int *sizes, void *const *arrays) {
  const int n = sizes[0], tiles = (n + SMALL_TILE - 1) / SMALL_TILE;
#pragma omp parallel for
  for (int by = 0; by < tiles; ++by)
    for (int bx = 0; bx < tiles; ++bx) stencil_column(n, by, bx, arrays[0], arrays[1]);
}

static void nbody_block(int n, int first, const float *restrict bodies, float *restrict pull) {
  enum { B = SMALL_BLOCK };
  float others[B][4], x[B], y[B], z[B], ax[B], ay[B], az[B];
  for (int t = 0; t < B; ++t) {
    const long i = first + t < n ? first + t : n - 1;
    x[t] = bodies[4 * i];
    y[t] = bodies[4 * i + 1];
    z[t] = bodies[4 * i + 2];
    ax[t] = ay[t] = az[t] = 0.0F;
  }
  for (int j0 = 0; j0 < n; j0 += B) {
    for (int t = 0; t < B; ++t)
      for (int c = 0; c < 4; ++c) others[t][c] = j0 + t < n ? bodies[4 * (j0 + t) + c] : 0.0F;
    for (int t = 0; t < B; ++t)
      for (int j = 0; j < B; ++j) {
        const float dx = others[j][0] - x[t], dy = others[j][1] - y[t], dz = others[j][2] - z[t];
        const float inverse = 1.0F / sqrtf(dx * dx + dy * dy + dz * dz + 1.0F);
        const float s = others[j][3] * inverse * inverse * inverse;
        ax[t] += s * dx;
        ay[t] += s * dy;
        az[t] += s * dz;
      }
  }
  for (int t = 0; t < B; ++t) {
    if (first + t >= n) continue;
    pull[3L * (first + t)] = ax[t];
    pull[3L * (first + t) + 1] = ay[t];
    pull[3L * (first + t) + 2] = az[t];
  }
}

static void nbody(const int *sizes, void *const *arrays) {
  const int n = sizes[0];
#pragma omp parallel for
  for (int first = 0; first < n; first += SMALL_BLOCK) nbody_block(n, first, arrays[0], arrays[1]);
}

static void softmax_row(long cols, const float *restrict from, float *restrict to) {
  enum { B = SMALL_BLOCK };
  float most[B], total[B];
  for (int t = 0; t < B; ++t) {
    float m = -INFINITY;
    for (long c = t; c < cols; c += B) m = fmaxf(m, from[c]);
    most[t] = m;
  }
  for (int half = B >> 1; half > 0; half >>= 1)
    for (int t = 0; t < B; ++t)
      if (t < half) most[t] = fmaxf(most[t], most[t + half]);
  for (int t = 0; t < B; ++t) {
    float s = 0.0F;
    for (long c = t; c < cols; c += B) {
      const float e = expf(from[c] - most[0]);
      to[c] = e;
      s += e;
    }
    total[t] = s;
  }
  for (int half = B >> 1; half > 0; half >>= 1)
    for (int t = 0; t < B; ++t)
      if (t < half) total[t] += total[t + half];
  for (int t = 0; t < B; ++t)
    for (long c = t; c < cols; c += B) to[c] /= total[0];
}

static void softmax(const int *sizes, void *const *arrays) {
  const long rows = sizes[0], cols = sizes[1];
#pragma omp parallel for
  for (long row = 0; row < rows; ++row)
    softmax_row(cols, (const float *)arrays[0] + row * cols, (float *)arrays[1] + row * cols);
}

static void bitonic_block(unsigned n, unsigned b, const unsigned *restrict in, unsigned *restrict out) {
  unsigned keys[BLOCK];
  for (unsigned t = 0; t < BLOCK; ++t) {
    if (b * BLOCK + t < n) keys[t] = in[b * BLOCK + t];
    else keys[t] = 0xffffffffU;
  }
  for (unsigned k = 2; k <= BLOCK; k <<= 1)
    for (unsigned j = k >> 1; j > 0; j >>= 1)
      for (unsigned t = 0; t < BLOCK; ++t) {
        const unsigned partner = t ^ j;
        if (partner > t) {
          const unsigned low = keys[t], high = keys[partner];
          if ((low > high) == ((t & k) == 0)) {
            keys[t] = high;
            keys[partner] = low;
          }
        }
      }
  for (unsigned t = 0; t < BLOCK; ++t)
    if (b * BLOCK + t < n) out[b * BLOCK + t] = keys[t];
}

static void bitonic(const int *sizes, void *const *arrays) {
  const unsigned n = (unsigned)sizes[0];
#pragma omp parallel for
  for (unsigned b = 0; b < (n + BLOCK - 1) / BLOCK; ++b) bitonic_block(n, b, arrays[0], arrays[1]);
}

/* The count of centres sizes the scratch, so it is a constant too. */
static void kmeans_block(int n, int b, const float *restrict centres, const float *restrict points,
                         int *restrict labels) {
  enum { K = BENCH_CENTRES, DIMENSIONS = BENCH_DIMENSIONS };
  float near[K * DIMENSIONS];
  for (int t = 0; t < BLOCK; ++t)
    for (int i = t; i < K * DIMENSIONS; i += BLOCK) near[i] = centres[i];
  for (int t = 0; t < BLOCK; ++t) {
    const size_t p = (size_t)b * BLOCK + t;
    if (p < (size_t)n) {
      float least = 1e30F;
      int label = -1;
      for (int c = 0; c < K; ++c) {
        float distance = 0.0F;
        for (int d = 0; d < DIMENSIONS; ++d) {
          const float gap = points[(size_t)d * n + p] - near[c * DIMENSIONS + d];
          distance += gap * gap;
        }
        if (distance < least) {
          least = distance;
          label = c;
        }
      }
      labels[p] = label;
    }
  }
}

static void kmeans(const int *sizes, void *const *arrays) {
  const int n = sizes[0];
#pragma omp parallel for
  for (int b = 0; b < (n + BLOCK - 1) / BLOCK; ++b) kmeans_block(n, b, arrays[0], arrays[1], arrays[2]);
}

static void life_tile(int n, int y0, int x0, const unsigned char *restrict in, unsigned char *restrict out) {
  enum { SPAN = TILE + 2 };
  unsigned char cells[SPAN * SPAN];
  for (int y = 0; y < TILE; ++y)
    for (int x = 0; x < TILE; ++x)
      for (int i = y * TILE + x; i < SPAN * SPAN; i += TILE * TILE) {
        int row = y0 + i / SPAN - 1, col = x0 + i % SPAN - 1;
        if (row < 0) row += n;
        if (row >= n) row -= n;
        if (col < 0) col += n;
        if (col >= n) col -= n;
        cells[i] = in[row * n + col];
      }
  for (int y = 0; y < TILE; ++y)
    for (int x = 0; x < TILE; ++x)
      if (y0 + y < n && x0 + x < n) {
        const int at = (y + 1) * SPAN + x + 1;
        int around = -cells[at];
        for (int dy = -1; dy <= 1; ++dy)
          for (int dx = -1; dx <= 1; ++dx) around += cells[at + dy * SPAN + dx];
        out[(y0 + y) * n + x0 + x] = around == 3 || (around == 2 && cells[at]);
      }
}

static void life(const int *sizes, void *const *arrays) {
  const int n = sizes[0];
#pragma omp parallel for
  for (int y0 = 0; y0 < n; y0 += TILE)
    for (int x0 = 0; x0 < n; x0 += TILE) life_tile(n, y0, x0, arrays[0], arrays[1]);
}

static int min(int a, int b) { return a < b ? a : b; }
static int max(int a, int b) { return a > b ? a : b; }

static void pathfinder_strip(int cols, int rows, int left, const int *restrict costs, int *restrict out) {
  int before[BLOCK], after[BLOCK];
  for (int t = 0; t < BLOCK; ++t) {
    const int x = left + t;
    before[t] = x >= 0 && x < cols ? costs[x] : 1 << 30;
  }
  for (int row = 1; row < rows; ++row) {
    for (int t = 0; t < BLOCK; ++t) {
      const int x = left + t;
      after[t] = before[t];
      if (t >= row && t < BLOCK - row && x >= 0 && x < cols)
        after[t] = min(min(before[t - 1], before[t + 1]), before[t]) + costs[(long)row * cols + x];
    }
    for (int t = 0; t < BLOCK; ++t) before[t] = after[t];
  }
  for (int t = 0; t < BLOCK; ++t)
    if (t >= rows - 1 && t <= BLOCK - rows && left + t < cols) out[left + t] = before[t];
}

static void pathfinder(const int *sizes, void *const *arrays) {
  const int cols = sizes[0], rows = sizes[1], useful = BLOCK - 2 * (rows - 1);
#pragma omp parallel for
  for (int b = 0; b < (cols + useful - 1) / useful; ++b)
    pathfinder_strip(cols, rows, b * useful - (rows - 1), arrays[0], arrays[1]);
}

static void spmv_rows(unsigned n, unsigned width, unsigned first, const double *restrict values,
                      const unsigned *restrict offsets, const double *restrict x, double *restrict y) {
  enum { B = SMALL_BLOCK };
  double window[B + BENCH_REACH];
  for (unsigned t = 0; t < B; ++t)
    for (unsigned i = t; i < B + BENCH_REACH; i += B) window[i] = first + i < n ? x[first + i] : 0.0;
  for (unsigned t = 0; t < B; ++t) {
    const unsigned row = first + t;
    if (row < n) {
      double total = 0.0;
      for (unsigned k = 0; k < width; ++k) total += values[k * n + row] * window[t + offsets[k * n + row]];
      y[row] = total;
    }
  }
}

static void spmv(const int *sizes, void *const *arrays) {
  const unsigned n = (unsigned)sizes[0], width = (unsigned)sizes[1];
#pragma omp parallel for
  for (unsigned first = 0; first < n; first += SMALL_BLOCK)
    spmv_rows(n, width, first, arrays[0], arrays[1], arrays[2], arrays[3]);
}

static void haar_run(long base, const float *restrict in, float *restrict out) {
  float s[2 * BLOCK], mean[BLOCK];
  for (int t = 0; t < BLOCK; ++t) {
    s[t] = in[base + t];
    s[t + BLOCK] = in[base + t + BLOCK];
  }
  for (int pairs = BLOCK; pairs > 0; pairs /= 2) {
    for (int t = 0; t < BLOCK; ++t)
      if (t < pairs) {
        const float a = s[2L * t], b = s[2 * t + 1];
        mean[t] = (a + b) * 0.5F;
        out[base + pairs + t] = (a - b) * 0.5F;
      }
    for (int t = 0; t < BLOCK; ++t)
      if (t < pairs) s[t] = mean[t];
  }
  for (int t = 0; t < BLOCK; ++t)
    if (!t) out[base] = s[0];
}

static void haar(const int *sizes, void *const *arrays) {
#pragma omp parallel for
  for (long run = 0; run < sizes[0]; ++run) haar_run(run * 2 * BLOCK, arrays[0], arrays[1]);
}

static void order(int *low, int *high) {
  if (*low > *high) {
    const int other = *low;
    *low = *high;
    *high = other;
  }
}

static void median_tile(int n, int gy, int gx, const int *restrict in, int *restrict out) {
  int pixels[TILE][TILE];
  for (int ty = 0; ty < TILE; ++ty)
    for (int tx = 0; tx < TILE; ++tx) {
      const int y = gy * (TILE - 2) + ty - 1, x = gx * (TILE - 2) + tx - 1;
      pixels[ty][tx] = in[min(max(y, 0), n - 1) * n + min(max(x, 0), n - 1)];
    }
  for (int ty = 0; ty < TILE; ++ty)
    for (int tx = 0; tx < TILE; ++tx) {
      const int y = gy * (TILE - 2) + ty - 1, x = gx * (TILE - 2) + tx - 1;
      if (ty == 0 || tx == 0 || ty == TILE - 1 || tx == TILE - 1 || y >= n || x >= n) continue;
      int v[9];
      for (int i = 0; i < 9; ++i) v[i] = pixels[ty + i / 3 - 1][tx + i % 3 - 1];
      for (int i = 0; i < 5; ++i)
        for (int j = i + 1; j < 9; ++j) order(&v[i], &v[j]);
      out[y * n + x] = v[4];
    }
}

static void median(const int *sizes, void *const *arrays) {
  const int n = sizes[0], tiles = (n + TILE - 3) / (TILE - 2);
#pragma omp parallel for
  for (int gy = 0; gy < tiles; ++gy)
    for (int gx = 0; gx < tiles; ++gx) median_tile(n, gy, gx, arrays[0], arrays[1]);
}

static void uneven(const int *sizes, void *const *arrays) {
  const int *restrict steps = arrays[0];
  unsigned *restrict out = arrays[1];
#pragma omp parallel for
  for (int b = 0; b < sizes[0]; ++b)
    for (int t = 0; t < BLOCK; ++t) {
      unsigned state = (unsigned)(b * BLOCK + t);
      for (int k = 0; k < steps[b]; ++k) state = state * 1664525U + 1013904223U;
      out[b * BLOCK + t] = state;
    }
}

bench_c_fn *const PEERS[] = {
    [BENCH_STENCIL] = stencil, [BENCH_NBODY] = nbody,   [BENCH_SOFTMAX] = softmax,       [BENCH_BITONIC] = bitonic,
    [BENCH_KMEANS] = kmeans,   [BENCH_LIFE] = life,     [BENCH_PATHFINDER] = pathfinder, [BENCH_SPMV] = spmv,
    [BENCH_HAAR] = haar,       [BENCH_MEDIAN] = median, [BENCH_UNEVEN] = uneven};
