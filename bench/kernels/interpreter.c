// A divergent switch in a loop, and a loop with two entries.
#include "kernel.h"

static const u32 kSalts[4] = {3, 141, 5926, 53589};

RUN {
  u32 i = global_id(), value = i, code = in[i], left = 3 + i % 5;
  for (; code; code >>= 3) {
    switch (code & 7) {
      case 0: value += n; break;
      case 1: value ^= in[value % kWords]; continue;
      case 2: out[512 + i] += value;
      case 3: value *= kSalts[value & 3]; break;
      case 6:
        if (value % 5 == 0) goto done;
    }
    value++;
  }
done:
  if (value & 2) goto odd;
even:
  value += in[value % n];
odd:
  value = value * 5 + in[left];
  if (--left) goto even;
  out[i] = value;
}
