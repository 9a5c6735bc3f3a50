#define BINS 256
#define ITEMS 64
KERNEL(TILE, 1) histogram(int n, __global const uchar *restrict in, __global uint *restrict bins) {
  __local uint counts[BINS];
  const int t = get_local_id(0), first = get_group_id(0) * TILE * ITEMS;
  for (int bin = t; bin < BINS; bin += TILE) counts[bin] = 0;
  BARRIER;
  for (int k = 0; k < ITEMS; ++k) {
    const int i = first + k * TILE + t;
    if (GUARD(i < n)) atomic_inc(&counts[in[i]]);
  }
  BARRIER;
  for (int bin = t; bin < BINS; bin += TILE) atomic_add(&bins[bin], counts[bin]);
}
