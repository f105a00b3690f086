// A product of 16 x 16 matrices for each 64 work-items, on the matrix cores where the GPU has them.
#include "kernel.h"

enum { kSide = 16, kElements = kSide * kSide };
#define VECTOR(type, count) type __attribute__((ext_vector_type(count)))

static float left(GLOBAL const u32* in, u32 row, u32 k) { return in[row * kSide + k] % 8; }
static float right(GLOBAL const u32* in, u32 k, u32 column) {
  return in[kElements + k * kSide + column] % 8;
}

RUN {
  const u32 lane = local_id() % 64, line = lane % kSide, part = lane / kSide;
  in += global_id() / 64;
  out += global_id() / 64 * kElements;
#if defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
  VECTOR(float, 4) sums = 0;
  for (u32 k = part; k < kSide / 2; k += 4)
    sums =
        __builtin_amdgcn_mfma_f32_16x16x4f32(left(in, line, k), right(in, k, line), sums, 0, 0, 0);
  VECTOR(_Float16, 4) a, b;
  for (u32 k = 0; k < 4; k++) {
    a[k] = part < 2 ? 0 : left(in, line, 4 * part + k);
    b[k] = right(in, 4 * part + k, line);
  }
  sums = __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, sums, 0, 0, 0);
  for (u32 at = 0; at < 4; at++) out[(4 * part + at) * kSide + line] = sums[at];
#elif defined(__GFX11__)
  VECTOR(_Float16, 16) a, b;
  for (u32 k = 0; k < kSide; k++) a[k] = left(in, line, k), b[k] = right(in, k, line);
  VECTOR(float, 8) sums = 0;
  sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, sums);
  for (u32 at = 0; at < 8; at++) out[(2 * at + part % 2) * kSide + line] = sums[at];
#elif defined(__GFX12__)
  VECTOR(_Float16, 8) a, b;
  for (u32 k = 0; k < 8; k++)
    a[k] = left(in, line, part % 2 * 8 + k), b[k] = right(in, part % 2 * 8 + k, line);
  VECTOR(float, 8) sums = 0;
  sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, sums);
  for (u32 at = 0; at < 8; at++) out[(part % 2 * 8 + at) * kSide + line] = sums[at];
#else
  for (u32 row = 4 * part; row < 4 * part + 4; row++) {
    float sum = 0;
    for (u32 k = 0; k < kSide; k++) sum += left(in, row, k) * right(in, k, line);
    out[row * kSide + line] = sum;
  }
#endif
}
