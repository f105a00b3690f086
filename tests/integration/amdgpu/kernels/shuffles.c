// The cross-lane intrinsics that Lathe has, also with some lanes off and with a lane that is only
// known at run time. Lanes count within runs of 32, so that the size of a wave does not matter.
#include "../../simulator/kernels/mixing.h"

#ifdef __AMDGPU__
INLINE u32 exchanged(u32 i, u32 x, GLOBAL const u32* in, u32 n) {
  u32 hash = 0;
  u32 run = __builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0)) & 32;
  u32 chosen = __builtin_amdgcn_readfirstlane(n + (i & 1)) % 32;
  u32 low = __builtin_amdgcn_readlane(x, chosen);
  MIX(run ? (u32)__builtin_amdgcn_ds_bpermute(4 * (32 + chosen), x) : low);
  MIX((u32)__builtin_amdgcn_ds_permute(4 * (run + (i ^ 9) % 32), x));
  MIX((u32)__builtin_amdgcn_ds_swizzle(x, 3 << 10 | 31));
  if (x & 2) MIX((u32)(__builtin_amdgcn_ballot_w64(x & 4) >> run));
  if (i % 32 >= 7) MIX(__builtin_amdgcn_readfirstlane(i) % 32);
  return hash;
}
#else
INLINE u32 exchanged(u32 i, u32 x, const u32* in, u32 n) {
  u32 hash = 0, votes = 0;
  for (u32 lane = 0; lane < 32; lane++) votes |= (u32)((in[i / 32 * 32 + lane] & 6) == 6) << lane;
  MIX(in[i / 32 * 32 + n % 32]);
  MIX(in[i ^ 9]);
  MIX(in[i ^ 3]);
  if (x & 2) MIX(votes);
  if (i % 32 >= 7) MIX(7);
  return hash;
}
#endif

RUN {
  u32 i = global_id();
  out[i] = exchanged(i, in[i], in, n);
}
