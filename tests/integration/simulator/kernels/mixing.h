// What the kernels here share: a running hash of results, in which all NaNs are alike.
#include "kernel.h"

typedef unsigned char u8;
typedef unsigned short u16;
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef _Float16 f16;
typedef float f32;
typedef double f64;

#define INLINE static inline __attribute__((always_inline))
#define MIX(value) (hash = mixed(hash, (u64)(value)))
#define MIX_REAL(value) (hash = mixed_real(hash, (value)))

INLINE u32 mixed(u32 hash, u64 value) { return (hash * 33 ^ (u32)value) + (u32)(value >> 32); }

INLINE u32 mixed_real(u32 hash, double value) {
  return mixed(hash, value != value ? 1 : __builtin_bit_cast(u64, value));
}

INLINE u64 pair_at(GLOBAL const u32* in, u32 index) { return (u64)in[index] << 32 | in[index + 1]; }
