extern "C" __global__ void __launch_bounds__(TILE * TILE)
spectral(int elements, const double *__restrict__ D, const double *__restrict__ G, const double *__restrict__ u,
         double *__restrict__ w) {
  enum { NQ = TILE, POINTS = NQ * NQ * NQ };
  __shared__ double d[NQ][NQ], slice[NQ][NQ], gr[NQ][NQ], gs[NQ][NQ];
  const int e = blockIdx.x, i = threadIdx.x, j = threadIdx.y;
  double column[NQ], result[NQ] = {};
  d[j][i] = D[j * NQ + i];
  UNROLLED(int k = 0; k < NQ; ++k) column[k] = u[e * POINTS + (k * NQ + j) * NQ + i];
  UNROLLED(int k = 0; k < NQ; ++k) {
    const double *g = G + 6 * e * POINTS + (k * NQ + j) * NQ + i;
    const double rr = g[0], rs = g[POINTS], rt = g[2 * POINTS];
    const double ss = g[3 * POINTS], st = g[4 * POINTS], tt = g[5 * POINTS];
    slice[j][i] = column[k];
    __syncthreads();
    double ur = 0.0, us = 0.0, ut = 0.0;
    UNROLLED(int m = 0; m < NQ; ++m) {
      ur += d[i][m] * slice[j][m];
      us += d[j][m] * slice[m][i];
      ut += d[k][m] * column[m];
    }
    gr[j][i] = rr * ur + rs * us + rt * ut;
    gs[j][i] = rs * ur + ss * us + st * ut;
    const double gt = rt * ur + st * us + tt * ut;
    __syncthreads();
    double total = 0.0;
    UNROLLED(int m = 0; m < NQ; ++m) {
      total += d[m][i] * gr[j][m] + d[m][j] * gs[m][i];
      result[m] += d[k][m] * gt;
    }
    result[k] += total;
  }
  UNROLLED(int k = 0; k < NQ; ++k) w[e * POINTS + (k * NQ + j) * NQ + i] = result[k];
}
