// Number formatting (Debian: libstb-dev): varargs, division by constants, double arithmetic.
#define STB_SPRINTF_IMPLEMENTATION
#include <stb/stb_sprintf.h>
#include <stdint.h>
#include <stdio.h>

int main(void) {
  char line[256];
  uint64_t hash = 0;
  for (int i = 0; i < 400000; i++) {
    int size =
        stbsp_snprintf(line, sizeof line, "%d %-8x %lld %.6f %12.4e %g %s", i, i * 31u,
                       (long long)hash, i / 7.0, i * 1e9, 1.0 / (i + 1), i % 2 ? "odd" : "even");
    for (int k = 0; k < size; k += 3) hash = hash * 131 + line[k];
  }
  printf("%016llx\n", (unsigned long long)hash);
}
