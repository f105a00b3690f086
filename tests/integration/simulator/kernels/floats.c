// Floating point in all three formats, on random bits and on the special values.
#include "mixing.h"

static const double kSpecial[8] = {0,        -0.0, 1,      __builtin_inf(), __builtin_nan(""),
                                   0x1p-130, -2.5, 0x1p-20};

#define DEFINE(T, U)                                                                       \
  INLINE T pick_##T(u64 bits) {                                                            \
    if (bits % 3 == 0) return kSpecial[bits >> 8 & 7];                                     \
    T random = __builtin_bit_cast(T, (U)(bits >> 2 ^ bits << 7));                          \
    return bits % 3 == 1 && random == random ? random : (T)(i16)bits / 64;                 \
  }                                                                                        \
  INLINE u32 on_##T(u64 x, u64 y, u64 z) {                                                 \
    T a = pick_##T(x), b = pick_##T(y), c = pick_##T(z), product = a * b;                  \
    u32 hash = 0;                                                                          \
    MIX_REAL((T)(product - c));                                                            \
    MIX_REAL((T)(-a + __builtin_elementwise_abs(b)));                                      \
    MIX_REAL(__builtin_elementwise_copysign(a, (T)(i8)y));                                 \
    MIX_REAL(__builtin_elementwise_floor(a));                                              \
    MIX_REAL(__builtin_elementwise_ceil(b));                                               \
    MIX_REAL(__builtin_elementwise_trunc(c));                                              \
    MIX_REAL(__builtin_elementwise_rint(a));                                               \
    MIX_REAL(__builtin_elementwise_round(b));                                              \
    MIX_REAL(__builtin_elementwise_min(a, b) + 0.0);                                       \
    MIX_REAL(__builtin_elementwise_min(__builtin_elementwise_max(c, (T)0), (T)1) + 0.0);   \
    MIX((a < b) + 2 * (a >= c) + 4 * (b != c) + 8 * __builtin_isunordered(a, c));          \
    MIX(__builtin_isnormal(a) + 2 * __builtin_isfinite(b) + 4 * __builtin_issubnormal(c)); \
    MIX_REAL((T)(i32)x);                                                                   \
    MIX_REAL((float)a);                                                                    \
    if (a > -30000 && a < 30000) MIX((i32)a + (i64)a + (i16)a);                            \
    if (b >= 0 && b < 0x1p63) MIX((u64)b);                                                 \
    return hash;                                                                           \
  }

DEFINE(f16, u16)
DEFINE(f32, u32)
DEFINE(f64, u64)

RUN {
  u32 i = global_id(), hash = 0;
  u64 x = pair_at(in, i), y = pair_at(in, i + n), z = pair_at(in, i + 2 * n);
  out[i] = on_f16(x, y, z);
  out[512 + i] = on_f32(x, y, z);
  out[1024 + i] = on_f64(x, y, z);
  int exponent;
  MIX_REAL(__builtin_fmaf(pick_f32(x), pick_f32(y), pick_f32(z)));
  MIX_REAL(__builtin_fma(pick_f64(x), pick_f64(y), pick_f64(z)));
  MIX_REAL(__builtin_fmaf(pick_f16(x), pick_f32(y), -pick_f16(z)));
  MIX_REAL(__builtin_ldexpf(pick_f32(x), (i8)y));
  MIX_REAL(__builtin_frexp(pick_f64(z), &exponent));
  if (__builtin_isfinite(pick_f64(z))) MIX(exponent);
  MIX_REAL((f16)pick_f32(x));
  MIX_REAL((float)x + (double)(i64)y + (float)(u8)(z >> 8));
  out[1536 + i] = hash;
}
