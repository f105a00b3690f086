// A matrix product with a tile of sums in registers: wide loads, and sums that are stored whole.
#include "kernel.h"

typedef float float4 __attribute__((ext_vector_type(4)));
typedef u32 u32x4 __attribute__((ext_vector_type(4)));
enum { kDepth = 16 };
SHARED float4 panel[kGroupSize];

RUN {
  const u32 me = local_id();
  float4 sums[2] = {0};
  for (u32 step = 0; step < n % 7; step++) {
    const u32x4 words = ((GLOBAL const u32x4*)in)[step * kGroupSize + me + group_id()];
    panel[me] = __builtin_convertvector(words % 16, float4);
    barrier();
#pragma unroll
    for (u32 k = 0; k < kDepth; k += 2) {
      const float4 left = panel[me / kDepth * kDepth + k], right = panel[me % 4 * kDepth + k + 1];
      sums[0] = __builtin_elementwise_fma((float4)left.x, right, sums[0]);
      sums[1] = __builtin_elementwise_fma((float4)left.w, right, sums[1]);
    }
    barrier();
  }
  ((GLOBAL float4*)out)[2 * global_id()] = sums[0];
  ((GLOBAL float4*)out)[2 * global_id() + 1] = sums[1];
}
