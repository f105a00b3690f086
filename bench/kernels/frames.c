// Private arrays, a realigned frame, and calls made with only some lanes active.
#include "kernel.h"

NOINLINE u32 bump(u32* table, u32 key) {
  table[key & 15] += 7;
  return table[key * 5 & 15];
}

NOINLINE u32 mix(u32* table, u32 key) {
  u32 copy[16] __attribute__((aligned(64)));
  for (u32 j = 0; j < 16; j++) copy[j] = table[j] ^ key;
  u32 first = bump(copy, key);
  return first + bump(table, key + first) + copy[key & 15];
}

RUN {
  u32 i = global_id(), table[16], kept = in[i] * n;
  for (u32 j = 0; j < 16; j++) table[j] = in[i + j];
  if (in[i] & 4) kept += mix(table, in[i] >> 7);
  out[i] = kept + table[in[i] >> 28];
}
