// Correctly rounded division and square root, which rest on approximate instructions, over the
// whole range of exponents and with denormal results.
#include "mixing.h"

#define DIVIDE(T, U, x, y) \
  MIX_REAL((T)(__builtin_bit_cast(T, (U)(x)) / __builtin_bit_cast(T, (U)(y))))

RUN {
  u32 i = global_id();
  for (u32 round = 0; round < 6; round++) {
    u32 hash = 0;
    u64 x = pair_at(in, i + 512 * round), y = pair_at(in, 4000 - i - 100 * round);
    // Shifts make denormals, and masks make short fractions and so ties.
    if (round == 1) x >>= 11 + i % 4, y = y & ~0ULL >> 6 | 0x3c00000000000000;
    if (round == 2) y >>= 11 + i % 32;
    if (round == 3) x &= ~0ULL << 48, y &= ~0ULL << 51;
    if (round == 4) y |= ~0ULL >> 12;
    DIVIDE(f64, u64, x, y);
    DIVIDE(f32, u32, x >> 32, y >> 32);
    DIVIDE(f16, u16, x >> 48, y >> 48);
    MIX_REAL(__builtin_sqrt(__builtin_bit_cast(f64, y)));
    MIX_REAL(__builtin_sqrtf(__builtin_bit_cast(f32, (u32)(y >> 32))));
    out[512 * round + i] = hash;
  }
}
