// Values that cross between lanes. The host looks the other lane's value up instead.
#include "mixing.h"

#ifdef __AMDGPU__
#define EITHER(gpu, host) (gpu)
#else
#define EITHER(gpu, host) (host)
#endif
#define DPP(control, banks, fills) __builtin_amdgcn_update_dpp(7, x, control, 15, banks, fills)

RUN {
  u32 i = global_id(), x = in[i], hash = 0;
  // Counting in halves of a wave of 64 makes the size of the wave not matter.
  u32 lane = EITHER(__builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0)), i % 32);
  u32 half = lane & 32, first = i & ~31, odd = 0;
  for (u32 j = 0; j < 32; j++) odd |= (in[first + j] & 1) << j;
  MIX(lane % 32);
  MIX(EITHER((u32)(__builtin_amdgcn_ballot_w64(x & 1) >> half), odd));
  MIX(EITHER((u32)__builtin_amdgcn_ds_bpermute(4 * (half + x % 32), x), in[first + x % 32]));
  MIX(EITHER((u32)__builtin_amdgcn_ds_permute(4 * (half + (lane + 1) % 32), x),
             in[first + (i - 1) % 32]));
  MIX(EITHER((u32)__builtin_amdgcn_ds_swizzle(x, 5 << 10 | 31), in[i ^ 5]));
  MIX(EITHER((u32)__builtin_amdgcn_ds_swizzle(x, 0x801b), in[i ^ 3]));
  MIX(EITHER(__builtin_amdgcn_readlane(i, 9) - (i - lane), 9));
  if (lane > 4) hash += EITHER(__builtin_amdgcn_readfirstlane(lane) - 5, 0);
  out[i] = hash;

  hash = 0;
  MIX(EITHER((u32)DPP(0xb1, 15, 0), in[i ^ 1]));
  MIX(EITHER((u32)DPP(0x103, 15, 1), i % 16 < 13 ? in[i + 3] : 0) + x);
  MIX(EITHER((u32)DPP(0x112, 15, 0), i % 16 >= 2 ? in[i - 2] : 7));
  MIX(EITHER((u32)DPP(0x121, 15, 0), in[(i & ~15) + (i - 1) % 16]));
  MIX(EITHER((u32)DPP(0x140, 6, 0), i % 16 >= 4 && i % 16 < 12 ? in[i ^ 15] : 7));
  MIX(EITHER((u32)DPP(0x141, 15, 0), in[i ^ 7]));
#ifdef __GFX11__
  MIX(__builtin_amdgcn_permlanex16(0, x, 0x76543210, 0xfedcba98, 0, 0));
  MIX(__builtin_amdgcn_mov_dpp8(x, 0));
#else
  MIX(in[i ^ 16]);
  MIX(in[i & ~7]);
#endif
  out[512 + i] = hash;
}
