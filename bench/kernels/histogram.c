// Atomics on LDS and on global memory.
#include "kernel.h"

SHARED u32 bins[16];

RUN {
  u32 me = local_id();
  if (me < 16) bins[me] = 0;
  barrier();
  for (u32 i = global_id(); i < 8 * n; i += kGroups * kGroupSize)
    __atomic_fetch_add(&bins[in[i] >> 28], 1, __ATOMIC_RELAXED);
  barrier();
  if (me < 16) __atomic_fetch_add(&out[me], bins[me], __ATOMIC_RELAXED);
  __atomic_fetch_max(&out[16 + me % 4], in[global_id()], __ATOMIC_RELAXED);
}
