#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define NQ TILE
#define POINTS (NQ * NQ * NQ)
KERNEL(NQ, NQ)
spectral(int elements, __global const double *restrict D, __global const double *restrict G,
         __global const double *restrict u, __global double *restrict w) {
  __local double d[NQ][NQ], slice[NQ][NQ], gr[NQ][NQ], gs[NQ][NQ];
  const int e = get_group_id(0), i = get_local_id(0), j = get_local_id(1);
  double column[NQ], result[NQ];
  d[j][i] = D[j * NQ + i];
  for (int k = 0; k < NQ; ++k) {
    column[k] = u[e * POINTS + (k * NQ + j) * NQ + i];
    result[k] = 0.0;
  }
  for (int k = 0; k < NQ; ++k) {
    slice[j][i] = column[k];
    BARRIER;
    double ur = 0.0, us = 0.0, ut = 0.0;
#pragma unroll
    for (int m = 0; m < NQ; ++m) {
      ur += d[i][m] * slice[j][m];
      us += d[j][m] * slice[m][i];
      ut += d[k][m] * column[m];
    }
    __global const double *g = G + 6 * e * POINTS + (k * NQ + j) * NQ + i;
    const double rr = g[0], rs = g[POINTS], rt = g[2 * POINTS];
    const double ss = g[3 * POINTS], st = g[4 * POINTS], tt = g[5 * POINTS];
    gr[j][i] = rr * ur + rs * us + rt * ut;
    gs[j][i] = rs * ur + ss * us + st * ut;
    const double gt = rt * ur + st * us + tt * ut;
    BARRIER;
    double total = 0.0;
#pragma unroll
    for (int m = 0; m < NQ; ++m) {
      total += d[m][i] * gr[j][m] + d[m][j] * gs[m][i];
      result[m] += d[k][m] * gt;
    }
    result[k] += total;
  }
  for (int k = 0; k < NQ; ++k) w[e * POINTS + (k * NQ + j) * NQ + i] = result[k];
}
