// Recursion, calls through pointers, structures by value, and frames whose size is not known.
#include "mixing.h"

typedef struct {
  u32 words[20];
} Big;

NOINLINE u32 fibonacci(u32 n) { return n < 2 ? n : fibonacci(n - 1) * 3 ^ fibonacci(n - 2); }
NOINLINE u32 twice(u32 x) { return 2 * x + local_id(); }

NOINLINE Big rotated(Big big, u32 by) {
  Big result;
  for (u32 j = 0; j < 20; j++) result.words[j] = big.words[(j + by) % 20];
  return result;
}

NOINLINE u32 sum_of_squares(u32 count) {
  volatile u32 squares[count];
  for (u32 j = 0; j < count; j++) squares[j] = j * j;
  return squares[count / 2] + twice(squares[count - 1]);
}

static u32 (*const kFunctions[3])(u32) = {fibonacci, twice, sum_of_squares};

RUN {
  u32 i = global_id();
  Big big;
  for (u32 j = 0; j < 20; j++) big.words[j] = in[i + j];
  out[i] = kFunctions[in[i] % 3](1 + i % 5) + rotated(big, in[i] % 20).words[i % 20];
}
