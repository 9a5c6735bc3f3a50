// The workloads in Kokkos: a team policy, level 0 scratch and constant tiles. On a CPU a team is at its best with one
// thread, which takes the kernel's rows from a TeamThreadRange and its columns from a ThreadVectorRange. Kokkos has no
// exclusive, so those are scratch too. Unless `guarded`, bounds guards are gone and others are loop bounds.
#include <pantile.h>
extern "C" {
#include "c_peers.h"
}

#include <Kokkos_Core.hpp>
#include <cstdlib>

namespace {

using Space = Kokkos::OpenMP;
using Policy = Kokkos::TeamPolicy<Space, Kokkos::IndexType<int>>;
using Team = Policy::member_type;
template <class Shape>
using Scratch = Kokkos::View<Shape, Space::scratch_memory_space, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

constexpr int TILE = BENCH_TILE, BLOCK = BENCH_BLOCK, NQ = BENCH_NQ, SPAN = TILE + 2 * BENCH_RADIUS;

#define GUARD(condition) (!guarded || (condition))

constexpr int tiles(int size, int tile) { return (size + tile - 1) / tile; }

// Kokkos would ask for OMP_PROC_BIND, but a bound main thread passes its one core on to the OpenCL runtimes' threads.
void start() {
  if (Kokkos::is_initialized()) return;
  Kokkos::initialize(Kokkos::InitializationSettings().set_disable_warnings(true));
  std::atexit(Kokkos::finalize);
}

// `Shapes` are those of the body's scratch views.
template <class... Shapes, class Body> void for_teams(int teams, const Body &body) {
  start();
  const size_t bytes = (Scratch<Shapes>::shmem_size() + ...);
  Kokkos::parallel_for(Policy(teams, 1).set_scratch_size(0, Kokkos::PerTeam(bytes)), body);
  Space().fence();
}

// A team of one thread needs no barrier after either.
template <class Body> KOKKOS_FORCEINLINE_FUNCTION void threads(const Team &team, int begin, int end, const Body &body) {
  Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, begin, end), body);
}

template <class Body> KOKKOS_FORCEINLINE_FUNCTION void square(const Team &team, int side, const Body &body) {
  Kokkos::parallel_for(Kokkos::TeamThreadRange(team, side),
                       [&](int y) { threads(team, 0, side, [&](int x) { body(y, x); }); });
}

template <bool guarded> void transpose(const int *sizes, void *const *arrays) {
  using Tile = float[TILE][TILE + 1];
  const int rows = sizes[0], cols = sizes[1], across = tiles(cols, TILE);
  const float *__restrict in = static_cast<float *>(arrays[0]);
  float *__restrict out = static_cast<float *>(arrays[1]);
  for_teams<Tile>(tiles(rows, TILE) * across, [=](const Team &team) {
    const int r0 = team.league_rank() / across * TILE, c0 = team.league_rank() % across * TILE;
    const Scratch<Tile> t(team.team_scratch(0));
    square(team, TILE, [=](int y, int x) {
      if (GUARD(r0 + y < rows && c0 + x < cols)) t(y, x) = in[(r0 + y) * cols + c0 + x];
    });
    square(team, TILE, [=](int y, int x) {
      if (GUARD(c0 + y < cols && r0 + x < rows)) out[(c0 + y) * rows + r0 + x] = t(x, y);
    });
  });
}

template <bool guarded> void sum(const int *sizes, void *const *arrays) {
  const int n = sizes[0];
  const float *__restrict in = static_cast<float *>(arrays[0]);
  float *__restrict partial = static_cast<float *>(arrays[1]);
  for_teams<float[BLOCK]>(tiles(n, BLOCK), [=](const Team &team) {
    const int b = team.league_rank();
    const Scratch<float[BLOCK]> s(team.team_scratch(0));
    threads(team, 0, BLOCK, [=](int t) { s(t) = GUARD(b * BLOCK + t < n) ? in[b * BLOCK + t] : 0.0F; });
    for (int stride = BLOCK / 2; stride > 0; stride /= 2)
      threads(team, 0, guarded ? BLOCK : stride, [=](int t) {
        if (GUARD(t < stride)) s(t) += s(t + stride);
      });
    Kokkos::single(Kokkos::PerTeam(team), [=] { partial[b] = s(0); });
  });
}

template <bool guarded> void convolve(const int *sizes, void *const *arrays) {
  using Tile = float[SPAN][SPAN];
  const int rows = sizes[0], cols = sizes[1], across = tiles(cols, TILE);
  const float *__restrict weights = static_cast<float *>(arrays[0]), *__restrict in = static_cast<float *>(arrays[1]);
  float *__restrict out = static_cast<float *>(arrays[2]);
  for_teams<Tile>(tiles(rows, TILE) * across, [=](const Team &team) {
    const int r0 = team.league_rank() / across * TILE, c0 = team.league_rank() % across * TILE;
    const Scratch<Tile> t(team.team_scratch(0));
    if (!guarded && r0 > 0 && r0 + TILE < rows && c0 > 0 && c0 + TILE < cols) {
      square(team, SPAN, [=](int j, int i) { t(j, i) = in[(r0 + j - BENCH_RADIUS) * cols + c0 + i - BENCH_RADIUS]; });
    } else {
      square(team, SPAN, [=](int j, int i) {
        const int r = r0 + j - BENCH_RADIUS, c = c0 + i - BENCH_RADIUS;
        t(j, i) = r >= 0 && r < rows && c >= 0 && c < cols ? in[r * cols + c] : 0.0F;
      });
    }
    square(team, TILE, [=](int y, int x) {
      if (!GUARD(r0 + y < rows && c0 + x < cols)) return;
      float total = 0.0F;
      for (int j = 0; j < BENCH_WIDTH; ++j)
        for (int i = 0; i < BENCH_WIDTH; ++i) total += weights[j * BENCH_WIDTH + i] * t(y + j, x + i);
      out[(r0 + y) * cols + c0 + x] = total;
    });
  });
}

template <bool guarded> void sgemm(const int *sizes, void *const *arrays) {
  using Tile = float[TILE][TILE];
  const int n = sizes[0], across = tiles(n, TILE);
  const float *__restrict a = static_cast<float *>(arrays[0]), *__restrict b = static_cast<float *>(arrays[1]);
  float *__restrict c = static_cast<float *>(arrays[2]);
  for_teams<Tile, Tile, Tile>(across * across, [=](const Team &team) {
    const int r0 = team.league_rank() / across * TILE, c0 = team.league_rank() % across * TILE;
    const Scratch<Tile> ta(team.team_scratch(0)), tb(team.team_scratch(0)), total(team.team_scratch(0));
    square(team, TILE, [=](int y, int x) { total(y, x) = 0.0F; });
    for (int k0 = 0; k0 < n; k0 += TILE) {
      square(team, TILE, [=](int y, int x) {
        ta(y, x) = GUARD(r0 + y < n && k0 + x < n) ? a[(r0 + y) * n + k0 + x] : 0.0F;
        tb(y, x) = GUARD(k0 + y < n && c0 + x < n) ? b[(k0 + y) * n + c0 + x] : 0.0F;
      });
      square(team, TILE, [=](int y, int x) {
        float value = total(y, x);
#pragma GCC unroll 32
        for (int k = 0; k < TILE; ++k) value += ta(y, k) * tb(k, x);
        total(y, x) = value;
      });
    }
    square(team, TILE, [=](int y, int x) {
      if (GUARD(r0 + y < n && c0 + x < n)) c[(r0 + y) * n + c0 + x] = total(y, x);
    });
  });
}

// Kokkos makes a locked instruction of every atomic, so the version tuned by hand has none on the team's own counts.
template <bool guarded> void histogram(const int *sizes, void *const *arrays) {
  using Counts = unsigned[BENCH_BINS];
  const int n = sizes[0];
  const unsigned char *__restrict in = static_cast<unsigned char *>(arrays[0]);
  unsigned *__restrict bins = static_cast<unsigned *>(arrays[1]);
  for_teams<Counts>(tiles(n, BLOCK * BENCH_ITEMS), [=](const Team &team) {
    const int first = team.league_rank() * BLOCK * BENCH_ITEMS;
    const Scratch<Counts> counts(team.team_scratch(0));
    threads(team, 0, BENCH_BINS, [=](int bin) { counts(bin) = 0; });
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, BLOCK), [=](int t) {
      for (int k = 0; k < BENCH_ITEMS; ++k) {
        const int i = first + k * BLOCK + t;
        if (!guarded) counts(in[i]) += 1;
        else if (i < n) Kokkos::atomic_inc(&counts(in[i]));
      }
    });
    threads(team, 0, BENCH_BINS, [=](int bin) { Kokkos::atomic_add(&bins[bin], counts(bin)); });
  });
}

template <bool guarded> void scan(const int *sizes, void *const *arrays) {
  using Buffers = int[2][BLOCK];
  const int n = sizes[0];
  const int *__restrict in = static_cast<int *>(arrays[0]);
  int *__restrict out = static_cast<int *>(arrays[1]);
  for_teams<Buffers>(tiles(n, BLOCK), [=](const Team &team) {
    const int first = team.league_rank() * BLOCK;
    const Scratch<Buffers> s(team.team_scratch(0));
    int from = 0;
    threads(team, 0, BLOCK, [=](int t) { s(0, t) = GUARD(first + t < n) ? in[first + t] : 0; });
    for (int d = 1; d < BLOCK; d *= 2, from = 1 - from) {
      if (!guarded) threads(team, 0, d, [=](int t) { s(1 - from, t) = s(from, t); });
      threads(team, guarded ? 0 : d, BLOCK, [=](int t) {
        int value = s(from, t);
        if (GUARD(t >= d)) value += s(from, t - d);
        s(1 - from, t) = value;
      });
    }
    threads(team, 0, BLOCK, [=](int t) {
      if (GUARD(first + t < n)) out[first + t] = s(from, t);
    });
  });
}

void spectral(const int *sizes, void *const *arrays) {
  using Slice = double[NQ][NQ];
  using Cube = double[NQ][NQ][NQ];
  constexpr int POINTS = NQ * NQ * NQ;
  const double *__restrict D = static_cast<double *>(arrays[0]), *__restrict G = static_cast<double *>(arrays[1]);
  const double *__restrict u = static_cast<double *>(arrays[2]);
  double *__restrict w = static_cast<double *>(arrays[3]);
  for_teams<Slice, Slice, Slice, Slice, Slice, Cube, Cube>(sizes[0], [=](const Team &team) {
    const int e = team.league_rank();
    const auto &level = team.team_scratch(0);
    const Scratch<Slice> d(level), slice(level), gr(level), gs(level), gt(level);
    const Scratch<Cube> column(level), result(level);
    square(team, NQ, [=](int j, int i) {
      d(j, i) = D[j * NQ + i];
      for (int k = 0; k < NQ; ++k) {
        column(k, j, i) = u[e * POINTS + (k * NQ + j) * NQ + i];
        result(k, j, i) = 0.0;
      }
    });
    for (int k = 0; k < NQ; ++k) {
      square(team, NQ, [=](int j, int i) { slice(j, i) = column(k, j, i); });
      square(team, NQ, [=](int j, int i) {
        double ur = 0.0, us = 0.0, ut = 0.0;
        for (int m = 0; m < NQ; ++m) {
          ur += d(i, m) * slice(j, m);
          us += d(j, m) * slice(m, i);
          ut += d(k, m) * column(m, j, i);
        }
        const int g = 6 * e * POINTS + (k * NQ + j) * NQ + i;
        const double rr = G[g], rs = G[g + POINTS], rt = G[g + 2 * POINTS];
        const double ss = G[g + 3 * POINTS], st = G[g + 4 * POINTS], tt = G[g + 5 * POINTS];
        gr(j, i) = rr * ur + rs * us + rt * ut;
        gs(j, i) = rs * ur + ss * us + st * ut;
        gt(j, i) = rt * ur + st * us + tt * ut;
      });
      square(team, NQ, [=](int j, int i) {
        double total = 0.0;
        for (int m = 0; m < NQ; ++m) {
          total += d(m, i) * gr(j, m) + d(m, j) * gs(m, i);
          result(m, j, i) += d(k, m) * gt(j, i);
        }
        result(k, j, i) += total;
      });
    }
    square(team, NQ, [=](int j, int i) {
      for (int k = 0; k < NQ; ++k) w[e * POINTS + (k * NQ + j) * NQ + i] = result(k, j, i);
    });
  });
}

} // namespace

// By bench_kernel: without guards, then with them.
extern "C" bench_c_fn *const PEERS[2][BENCH_KERNEL_COUNT] = {
    {transpose<false>, sum<false>, convolve<false>, sgemm<false>, histogram<false>, scan<false>, spectral},
    {transpose<true>, sum<true>, convolve<true>, sgemm<true>, histogram<true>, scan<true>, spectral}};
