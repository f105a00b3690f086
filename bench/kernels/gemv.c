// A matrix-vector product: many loads that depend on nothing, and should be under way together.
#include "kernel.h"

enum { kColumns = 64, kUnrolled = 16, kRowStride = 7 };

RUN {
  GLOBAL const u32* row = in + global_id() * kRowStride;
  u32 sum = 0;
  for (u32 base = 0; base < n % kColumns; base += kUnrolled) {
#pragma unroll
    for (u32 k = 0; k < kUnrolled; k++) sum += row[3 * (base + k)] * in[n + base + k];
  }
  out[global_id()] = sum;
}
