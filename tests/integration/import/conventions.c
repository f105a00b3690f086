// Calls in both directions between imported code and, with NATIVE, code that clang built. A mistake
// in the convention that caller and callee share would otherwise go unseen.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef NATIVE
#define OURS(name) native##name
#define THEIRS(name) imported##name
#else
#define OURS(name) imported##name
#define THEIRS(name) native##name
#endif
#define SHARED(result, name, ...)   \
  result THEIRS(name)(__VA_ARGS__); \
  result OURS(name)(__VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : (puts(#condition), exit(1)))

typedef int Ints __attribute__((vector_size(16)));
typedef struct {
  long words[5];
} Large;
typedef struct {
  double real;
  long whole;
} Mixed;

SHARED(long, Stacked, long a, long b, long c, long d, long e, long f, long g, long h, signed char i,
       unsigned short j, _Bool k, long l) {
  return a + b + c + d + e + f + g * 2 + h * 3 + i * 100 + j * 1000L + k * 7 + l;
}

SHARED(double, Floats, float a, double b, double c, double d, double e, double f, double g,
       double h, float i, int n, double j) {
  return a + b + c + d + e + f + g + h * 2 + i * n - j;
}

SHARED(long, Wide, int before, __int128 wide, int after) { return (wide >> 64) * before + after; }
SHARED(Large, InMemory, long first) { return (Large){{first, 2, 3, 4, first * 2}}; }
SHARED(Ints, Lanes, Ints lhs, Ints rhs) { return lhs * rhs; }
SHARED(long double, Extended, long double x, int n) { return x * n; }

// On x86-64 LLVM translates no variadic function, inline asm or call with two results.
#ifdef __aarch64__
SHARED(Mixed, InPair, Mixed given) { return (Mixed){given.whole, given.real}; }

SHARED(double, Variadic, double scale, int pairs, ...) {
  va_list list;
  va_start(list, pairs);
  double sum = 0;
  while (pairs-- > 0) {
    const long factor = va_arg(list, long);
    sum += factor * va_arg(list, double);
  }
  va_end(list);
  __asm__ volatile("" : "+w"(sum), "+r"(pairs) : : "memory");
  return sum * scale + pairs;
}

SHARED(long, Late, long a, long b, long c, long d, long e, long f, long g, __int128 h, int i, ...) {
  va_list list;
  va_start(list, i);
  const long extra = va_arg(list, long);
  va_end(list);
  return a + b + c + d + e + f + g + h + i * extra;
}
#endif

static __thread int perThread = 5;

SHARED(void, Check, void) {
  CHECK(THEIRS(Stacked)(1, 2, 3, 4, 5, 6, 7, 8, -9, 60000, 1, 11) == 59999177);
  CHECK(THEIRS(Floats)(1, 2, 3, 4, 5, 6, 7, 8, 0.5F, 10, 11) == 38);
  CHECK(THEIRS(Wide)(3, (__int128)5 << 64, 7) == 22);
  CHECK(THEIRS(InMemory)(21).words[4] == 42);
  CHECK(THEIRS(Lanes)((Ints){1, 2, 3, 4}, (Ints){5, 6, 7, 8})[3] == 32);
  THEIRS(Extended)(0, 0);
  CHECK(THEIRS(Extended)(1.5L, 3) == 4.5L);
#ifdef __aarch64__
  const Mixed swapped = THEIRS(InPair)((Mixed){1, 2});
  CHECK(swapped.real == 2 && swapped.whole == 1);
  CHECK(THEIRS(Variadic)(2, 9, 1L, 1., 2L, 2., 3L, 3., 4L, 4., 5L, 5., 6L, 6., 7L, 7., 8L, 8., 9L,
                         9.) == 569);
  CHECK(THEIRS(Late)(1, 2, 3, 4, 5, 6, 7, 8, 9, 10L) == 126);
#endif
  char text[32];
  snprintf(text, sizeof text, "%d %.1f", ++perThread, 2.5);
  CHECK(strcmp(text, "6 2.5") == 0);
}

#ifndef NATIVE
int main(void) {
  importedCheck();
  nativeCheck();
}
#endif
