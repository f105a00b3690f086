// A tiled matrix product: unrolled LDS traffic and many live vector registers.
#include "kernel.h"

enum { kSide = 32, kTile = 8 };
SHARED float left[kTile][kTile], right[kTile][kSide];

RUN {
  u32 me = local_id(), column = me % kSide, row = me / kSide * 2;
  float upper = 0, lower = 0;
  for (u32 base = 0; base < kSide; base += kTile) {
    if (me < kTile * kTile)
      left[me / kTile][me % kTile] =
          in[(group_id() * kTile + me / kTile) * kSide + base + me % kTile] % 64;
    for (u32 k = row; k < row + 2; k++) right[k][column] = in[n + (base + k) * kSide + column] % 64;
    barrier();
#pragma unroll
    for (u32 k = 0; k < kTile; k++) {
      upper += left[row][k] * right[k][column];
      lower += left[row + 1][k] * right[k][column];
    }
    barrier();
  }
  out[2 * global_id()] = bits_of(upper);
  out[2 * global_id() + 1] = bits_of(lower);
}
