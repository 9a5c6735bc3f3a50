// The workloads written by hand in CUDA. TILE is the tile's edge or the block's length, and each hardware thread does
// the work of WORK threads of the Pantile kernel. Both are constants, and this file is read before each kernel.
#define PART (TILE / WORK)
#define UNROLLED _Pragma("unroll") for
#define EACH(w) UNROLLED(int w = 0; w < WORK; ++w)
