// Atomics of both widths on global memory, on LDS and through flat pointers. Their order must not
// show in the result.
#include "mixing.h"

#define RELAXED __ATOMIC_RELAXED
#define ON_ALL(T, U, cells, value)                                             \
  __atomic_fetch_add(cells + 0, value, RELAXED);                               \
  __atomic_fetch_sub(cells + 1, value, __ATOMIC_SEQ_CST);                      \
  __atomic_fetch_or(cells + 2, (U)1 << value % 61 % (8 * sizeof(U)), RELAXED); \
  __atomic_fetch_xor(cells + 3, value, __ATOMIC_ACQ_REL);                      \
  __atomic_fetch_max(cells + 4, value, RELAXED);                               \
  __atomic_fetch_min((T*)(cells + 5), (T)value, RELAXED);                      \
  __atomic_fetch_and(cells + 6, value, RELAXED);                               \
  for (U seen = 0;                                                             \
       !__atomic_compare_exchange_n(cells + 7, &seen, seen + value, 0, RELAXED, RELAXED);)

SHARED u32 narrow[8], own[kGroupSize];
SHARED u64 wide[8];
SHARED float total;

NOINLINE void through_flat(u32* cells, u32 value) { ON_ALL(i32, u32, cells, value); }

RUN {
  u32 i = global_id(), me = local_id(), x = in[i];
  u64 y = pair_at(in, i);
  if (me < 8) narrow[me] = wide[me] = total = 0;
  own[me] = out[512 + i] = i;
  barrier();
  if (me % 16 == 3) {
    ON_ALL(i32, u32, out, x);
    ON_ALL(i64, u64, (GLOBAL u64*)out + 4, y);
    ON_ALL(i32, u32, narrow, x);
    ON_ALL(i64, u64, wide, y);
    through_flat(x & 1 ? (u32*)narrow : (u32*)out + 24, x);
    __atomic_fetch_add((GLOBAL float*)out + 32, x % 8, RELAXED);
    __atomic_fetch_add((GLOBAL double*)out + 17, x % 8, RELAXED);
    __atomic_fetch_add((GLOBAL u8*)out + 145, x, RELAXED);
    __atomic_fetch_add(&total, x % 8, RELAXED);
  }
  out[1024 + i] =
      __atomic_exchange_n(&own[me], x, RELAXED) + __atomic_fetch_add(&out[512 + i], x, RELAXED);
  barrier();
  out[1536 + i] = narrow[me % 8] + (wide[me % 8] >> me % 33) + own[me ^ 65] + (u32)total;
}
