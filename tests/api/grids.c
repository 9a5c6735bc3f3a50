/* Launches of CUDA kernels, which take a grid and a block. */
#include "support.h"

/* clang-format off */
static const char shape_source[] = SOURCE(
  __global__ void shape(int scale, int *out) {
    atomicAdd(out, scale);
    atomicMax(out + 1, (int)(blockIdx.z * 100 + blockIdx.y * 10 + blockIdx.x));
    atomicMax(out + 2, (int)(threadIdx.z * 100 + threadIdx.y * 10 + threadIdx.x));
  });

static const char carrying_source[] = SOURCE(
  __global__ void carrying(int n, const int *in, int *out) {
    extern __shared__ int seen[];
    const int at = blockIdx.x * blockDim.x + threadIdx.x, length = n / 2, loaded = in[at];
    int *mine = &seen[threadIdx.x], spare;
    const bool is_inside = at < length;
    spare = 2 * loaded;
    *mine = spare;
    __syncthreads();
    spare = *mine + loaded;
    if (is_inside) out[at] = spare + length;
  });

static const char far_source[] = SOURCE(
  __global__ void far(long *out) {
    if (blockIdx.x == gridDim.x - 1) out[0] = blockIdx.x * 2047u + threadIdx.x;
  });
/* clang-format on */

static void expect_shape(pnt_kernel *kernel, const pnt_launch_options *options, int scale, const int expected[3]) {
  pnt_buffer *out = new_ints(device, 3, 0);
  OK(PNT_LAUNCH(kernel, options, scale, out));
  for (size_t i = 0; i < 3; ++i) assert_int_equal(int_at(out, i), expected[i]);
}

TEST(each_launch_has_its_own_shape) {
  pnt_kernel *kernel = kernel_from(device, shape_source, &(pnt_build_options){.specialize = PNT_SPECIALIZE_NEVER});
  expect_shape(kernel, &(pnt_launch_options){.grid = {3}, .block = {4}}, 1, (int[]){12, 2, 3});
  expect_shape(kernel, &(pnt_launch_options){.grid = {3, 2, 4}, .block = {4}}, 1, (int[]){96, 312, 3});
  expect_shape(kernel, &(pnt_launch_options){.grid = {3}, .block = {4, 0, 2}}, 2, (int[]){48, 2, 103});
  expect_shape(kernel, &(pnt_launch_options){.grid = {3}, .block = {4, 0, 2}}, 3, (int[]){72, 2, 103});
}

TEST(wrong_shapes_are_refused) {
  pnt_kernel *kernel = kernel_from(device, shape_source, NULL);
  pnt_buffer *out = new_ints(device, 3, 0);
  FAILS(PNT_LAUNCH(kernel, NULL, 1, out), PNT_ERROR_ARGUMENT, "'shape'", "needs a block");
  FAILS(PNT_LAUNCH(kernel, &(pnt_launch_options){.block = {1}}, 1, out), PNT_ERROR_ARGUMENT, "needs a grid");
  pnt_launch_options options = {.grid = {1, 1U << 31}, .block = {1}};
  FAILS(PNT_LAUNCH(kernel, &options, 1, out), PNT_ERROR_SIZE, "grid's y is 2147483648");
  options = (pnt_launch_options){.grid = {1}, .block = {1 << 16, 1 << 16}};
  FAILS(PNT_LAUNCH(kernel, &options, 1, out), PNT_ERROR_SIZE, "at most");
  FAILS(pnt_kernel_launch(load("mirror"), &options, NULL, 0), PNT_ERROR_ARGUMENT, "takes no grid");
  assert_int_equal(int_at(out, 0), 0);
}

TEST(only_what_cannot_be_computed_again_is_kept) {
  pnt_kernel *kernel = kernel_from(device, carrying_source, NULL);
  pnt_launch_options options = {.grid = {2}, .block = {8}, .scratch[0].per_team = 8 * sizeof(int)};
  pnt_buffer *out = new_ints(device, 16, 0);
  OK(PNT_LAUNCH(kernel, &options, 20, new_ints(device, 16, 5), out));
  assert_int_equal(int_at(out, 9), 25);
  assert_int_equal(int_at(out, 10), 0);

  pnt_plan *plan = NULL;
  OK(pnt_kernel_plan(kernel, &options, NULL, 0, &plan));
  int exclusives = 0;
  for (size_t i = 0; i < pnt_plan_launch(plan, 0)->array_count; ++i) {
    const pnt_array_info *array = pnt_plan_array(plan, 0, i);
    if (strcmp(array->kind, "exclusive") != 0) continue;
    assert_string_equal(array->name, "loaded");
    ++exclusives;
  }
  assert_int_equal(exclusives, 1);
  pnt_plan_free(plan);
}

/* The variant of a smaller grid takes this product to fit an int. */
TEST(a_very_large_grid_keeps_its_unsigned_indices) {
  if (!on_cpu()) skip();
  pnt_kernel *kernel = kernel_from(device, far_source, NULL);
  pnt_buffer *out = new_buffer(device, PNT_I64, 1);
  const uint32_t grids[] = {5, 2000000};
  for (size_t i = 0; i < COUNT(grids); ++i) {
    pnt_launch_options options = {.grid = {grids[i]}, .block = {1}};
    int64_t found = 0;
    OK(PNT_LAUNCH(kernel, &options, out));
    OK(pnt_buffer_read(out, 0, 1, &found, NULL));
    assert_int_equal(found, (int64_t)(grids[i] - 1) * 2047);
  }
}

GROUP(grids, CASE(each_launch_has_its_own_shape), CASE(wrong_shapes_are_refused),
      CASE(only_what_cannot_be_computed_again_is_kept), CASE(a_very_large_grid_keeps_its_unsigned_indices))
