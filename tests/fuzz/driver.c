// Runs the test functions that it is linked with. batch.h explains them.
//
//   driver RUNS STRIDE UNWRITTEN NAME BYTES [NAME BYTES]... <inputs >outputs

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void TestFunction(const char* own, const char* common, char* out);

static _Alignas(64) char inputs[1 << 20];
static _Alignas(64) char out[1 << 20];

// Apple's names, for code in its convention that runs on glibc.
double exp10(double x);
float exp10f(float x);
double __exp10(double x) { return exp10(x); }
float __exp10f(float x) { return exp10f(x); }

int main(int argc, char** argv) {
  if (fread(inputs, 1, sizeof inputs, stdin) == sizeof inputs) return 1;
  void* self = dlopen(NULL, RTLD_NOW);
  for (int at = 4; at + 1 < argc; at += 2) {
    TestFunction* function = (TestFunction*)dlsym(self, argv[at]);
    const size_t bytes = atol(argv[at + 1]);
    if (function == NULL || bytes > sizeof out) return 1;
    for (long run = 0; run < atol(argv[1]); ++run) {
      memset(out, atoi(argv[3]), bytes);
      function(inputs + run * atol(argv[2]), inputs, out);
      fwrite(out, 1, bytes, stdout);
    }
  }
  return 0;
}
