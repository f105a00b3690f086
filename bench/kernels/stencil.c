// A filter over an image: loads at fixed distances from one address, behind a test of the bounds.
#include "kernel.h"

enum { kWidth = 32 };

RUN {
  const int x = global_id() % kWidth, y = global_id() / kWidth;
  if (x < 2 || x >= kWidth - 2 || y < 1 || global_id() >= n) return;
  float sum = 0;
#pragma unroll
  for (int dy = -1; dy <= 1; dy++) {
#pragma unroll
    for (int dx = -2; dx <= 2; dx++)
      sum += (float)(in[(y + dy) * kWidth + x + dx] >> 24) * (0.25F * (3 - dx) + dy);
  }
  out[global_id()] = bits_of(sum);
}
