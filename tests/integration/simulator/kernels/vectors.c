// Packed arithmetic, parts of registers, and registers picked by a run-time index.
#include "mixing.h"

#define VECTOR(T, count) T __attribute__((ext_vector_type(count)))
#define AS(T, count, bits) __builtin_bit_cast(VECTOR(T, count), bits)
#define MIX_ALL(vector) MIX(__builtin_bit_cast(u64, vector))

RUN {
  u32 i = global_id(), hash = 0;
  u64 x = pair_at(in, i), y = pair_at(in, i + n);
  VECTOR(i16, 4) a = AS(i16, 4, x), b = AS(i16, 4, y);
  VECTOR(u16, 4) c = AS(u16, 4, x), d = AS(u16, 4, y);
  MIX_ALL(c * d.yxwz + 3 - c.wwxx);
  MIX_ALL(__builtin_elementwise_max(a, b) >> (b & 15));
  MIX_ALL(__builtin_elementwise_sub_sat(a, b));
  MIX_ALL(__builtin_elementwise_add_sat(c, d) << 2);
  MIX_ALL(a < b);
  VECTOR(u8, 8) e = AS(u8, 8, x), f = AS(u8, 8, y);
  MIX_ALL(e * f.s76543210 + (e >> 3));
  MIX_ALL(__builtin_convertvector(AS(i8, 8, x).even, VECTOR(i16, 4)) + b);
  MIX(e.s0 * f.s0 + e.s1 * f.s1 + e.s2 * f.s2 + e.s3 * f.s3 + hash);
  out[i] = hash;

  VECTOR(f16, 4) g = __builtin_convertvector(a >> 6, VECTOR(f16, 4));
  VECTOR(f16, 4) h = __builtin_convertvector(d >> 10, VECTOR(f16, 4));
  VECTOR(f16, 4) product = g * h.wzyx;
  product = product - h;
  MIX_ALL(product + (f16)0.5);
  VECTOR(f32, 2) p = __builtin_convertvector(g.xw, VECTOR(f32, 2));
  VECTOR(f32, 2) q = __builtin_convertvector(b.yz, VECTOR(f32, 2));
  MIX_ALL(__builtin_elementwise_fma(p, -q.yx, p * 2 + q));
  out[512 + i] = hash;

  VECTOR(u32, 32) table;
#pragma unroll
  for (u32 j = 0; j < 32; j++) table[j] = i * j ^ n;
  table[in[group_id()] & 31] = x;
  table[y & 31] += 5;
  out[1024 + i] = table[in[7] & 31] + 3 * table[x & 31];
}
