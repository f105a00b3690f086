// Integer arithmetic at every width, in vector and in scalar registers.
#include "mixing.h"

#define DEFINE(T, U)                                                              \
  INLINE u32 on_##T(u32 hash, T a, T b, T c) {                                    \
    const u32 bits = 8 * sizeof(T), count = b & (bits - 1);                       \
    T result;                                                                     \
    MIX((T)((U)a + (U)b - (U)c));                                                 \
    MIX((T)(1U * (U)a * (U)b + (U)c));                                            \
    MIX((T)(a / (T)(b >> count / 2 & ~1 | 2)));                                   \
    MIX((T)(a % (T)(c & ~1 | 2)));                                                \
    MIX((T)((U)a << count) ^ (T)(c >> count));                                    \
    MIX((T)((a & b) | (~a & c)) + (T) ~(a ^ c) / 7);                              \
    MIX(a < b ? c : a >= c ? b : 5);                                              \
    MIX(__builtin_elementwise_min(a, __builtin_elementwise_max(b, c)));           \
    MIX(__builtin_elementwise_add_sat(a, b));                                     \
    MIX(__builtin_elementwise_sub_sat(a, c));                                     \
    MIX(__builtin_elementwise_bitreverse((U)a));                                  \
    MIX(__builtin_elementwise_fshl((U)a, (U)c, (U)b));                            \
    MIX(__builtin_popcountg((U)a) + 64 * __builtin_clzg((U)((U)a >> count), 99)); \
    MIX(__builtin_ctzg((U)((U)c << count), 99));                                  \
    MIX(__builtin_add_overflow(a, b, &result));                                   \
    MIX(__builtin_sub_overflow(a, c, &result));                                   \
    MIX(__builtin_mul_overflow(a, (T)(b >> count), &result));                     \
    return hash;                                                                  \
  }

DEFINE(i8, u8)
DEFINE(u16, u16)
DEFINE(i16, u16)
DEFINE(u32, u32)
DEFINE(i32, u32)
DEFINE(i64, u64)

INLINE u32 on_all(u64 a, u64 b, u64 c) {
  u32 hash = on_i8(0, a, b, c);
  hash = on_i16(on_u16(hash, a >> 16, b, c), a, b >> 16, c);
  hash = on_i64(on_i32(on_u32(hash, a, b, c), b, c, a), a, b, c);
  MIX(__builtin_bswap32(a));
  MIX((unsigned __int128)a * b >> 64);
  MIX(((u32)a >> 9) / ((u32)b >> 20 | 1));
  MIX((i64)((i32)a >> 8) * ((i32)b >> 8));
  MIX(__builtin_abs((i32)c >> 1));
  return hash;
}

RUN {
  u32 i = global_id(), g = group_id();
  out[i] = on_all(pair_at(in, i), pair_at(in, i + n), pair_at(in, i + 2 * n));
  out[512 + i] = on_all(pair_at(in, g), pair_at(in, g + n), pair_at(in, g + 2 * n));
}
