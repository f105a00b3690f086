// Element by element on vectors of halves, as in a neural network: two lanes to an instruction.
#include "kernel.h"

typedef _Float16 half8 __attribute__((ext_vector_type(8)));
typedef u32 u32x4 __attribute__((ext_vector_type(4)));

static half8 halves_at(GLOBAL const u32* in, u32 index) {
  // Finite, and small enough to stay so.
  return __builtin_bit_cast(half8, (((GLOBAL const u32x4*)in)[index] & 0x87ff87ff) | 0x38003800);
}

RUN {
  if (global_id() >= n) return;
  const half8 product = halves_at(in, global_id()) * halves_at(in, n + global_id());
  const half8 sum = product + halves_at(in, global_id() % 16);
  ((GLOBAL half8*)out)[global_id()] = __builtin_elementwise_max(sum, (half8)0.125F);
}
