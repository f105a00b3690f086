// Both sides of the ABI test. It is compiled once by Lathe and once, with REFERENCE defined, by
// another compiler. Each side calls its own copy of a function and the other side's with the same
// arguments, so a convention that only Lathe follows shows as a difference.

#include <stdarg.h>

typedef unsigned long Hash;
typedef __int128 Wide;
#if defined(__APPLE__)
typedef double Quad;
#elif defined(__aarch64__)
typedef long double Quad;
#else
typedef __float128 Quad;
#endif
typedef int Ints2 __attribute__((vector_size(8)));
typedef short Shorts4 __attribute__((vector_size(8)));
typedef float Floats4 __attribute__((vector_size(16)));
typedef char Chars16 __attribute__((vector_size(16)));

// clang-format off
typedef struct { float x, y, z; } Floats3;
typedef struct { double x[4]; } Doubles4;
typedef struct { _Alignas(16) double x; double y; } AlignedDoubles;
typedef struct { Floats4 x, y; } Vectors;
typedef struct { long x, y; } Longs2;
typedef struct { Wide x; } BoxedWide;
typedef struct { int x; float y; double z; } Mixed;
typedef struct { char x[3]; } Chars3;
typedef struct { long x[41]; } Large;
// clang-format on

static Hash mixBytes(Hash hash, const void* start, unsigned size) {
  for (unsigned at = 0; at < size; ++at) hash = hash * 1000003 + ((const unsigned char*)start)[at];
  return hash;
}

#define MIX(value) hash = mixBytes(hash, &(value), sizeof(value))
#define MIX4(a, b, c, d) MIX(a), MIX(b), MIX(c), MIX(d)
#define MIX_NEXT(type)              \
  do {                              \
    type next = va_arg(list, type); \
    MIX(next);                      \
  } while (0)

/// Declares the other side's function, and starts this side's.
#define FUNCTION(result, name, ...) \
  result OTHER(name)(__VA_ARGS__);  \
  __attribute__((noinline)) result OWN(name)(__VA_ARGS__)

#define LONGS7 long a, long b, long c, long d, long e, long f, long g
#define DOUBLES6 double p, double q, double r, double s, double t, double u
#define MIX_LONGS MIX4(a, b, c, d), MIX(e), MIX(f), MIX(g)
#define MIX_DOUBLES MIX4(p, q, r, s), MIX(t), MIX(u)
#define SEVEN 1, -2, 3, -4, 5, -6, 7
#define SIX 1.5, -2.5, 3.5, -4.5, 5.5, -6.5

FUNCTION(Hash, narrow, _Bool first, LONGS7, char h, short i, _Bool j, int k, unsigned char l) {
  Hash hash = first + j + 3 * h + 5 * i + 7 * l;
  return MIX_LONGS, MIX(k), hash;
}

FUNCTION(Hash, floats, DOUBLES6, float v, _Float16 w, float x, _Float16 y, Quad z, double last) {
  Hash hash = 0;
  return MIX_DOUBLES, MIX4(v, w, x, y), MIX(z), MIX(last), hash;
}

FUNCTION(Hash, wides, int a, Wide b, int c, Wide d, int e, Wide f, int g, BoxedWide h) {
  Hash hash = 0;
  return MIX_LONGS, MIX(h), hash;
}

FUNCTION(Hash, pairAtTheEdge, LONGS7, Longs2 pair, long after, Chars3 small) {
  Hash hash = 0;
  return MIX_LONGS, MIX(pair), MIX(after), MIX(small), hash;
}

FUNCTION(Hash, floatsAtTheEdge, DOUBLES6, Floats3 v, float w, AlignedDoubles x, Doubles4 y) {
  Hash hash = 0;
  return MIX_DOUBLES, MIX4(v, w, x, y), hash;
}

FUNCTION(Hash, vectors, Ints2 a, Floats4 b, Shorts4 c, Vectors d, Chars16 e, Floats4 f, Vectors g,
         Floats4 h) {
  Hash hash = 0;
  return MIX_LONGS, MIX(h), hash;
}

FUNCTION(Large, large, int a, Large b, Mixed c) {
  b.x[a] += c.x + (long)(c.y * c.z);
  return b;
}

FUNCTION(Floats3, giveFloats, float x) { return (Floats3){x, x * 2, x * 3}; }
FUNCTION(Doubles4, giveDoubles, double x) { return (Doubles4){{x, x * 2, x * 3, x * 4}}; }
FUNCTION(Vectors, giveVectors, Floats4 x) { return (Vectors){x + x, x * x}; }
FUNCTION(Mixed, giveMixed, int x) { return (Mixed){x, (float)x / 2, (double)x / 4}; }
FUNCTION(Wide, giveWide, long x) { return (Wide)x * x; }
FUNCTION(Quad, giveQuad, Quad x, int y) { return x / y; }
FUNCTION(_Bool, giveBool, int x) { return x & 1; }

FUNCTION(Hash, readList, int rounds, va_list list) {
  Hash hash = 0;
  for (; rounds > 0; --rounds) {
    MIX_NEXT(int);
    MIX_NEXT(double);
    MIX_NEXT(Longs2);
    MIX_NEXT(Floats3);
    MIX_NEXT(Quad);
    MIX_NEXT(Wide);
  }
  return hash;
}

FUNCTION(Hash, variadic, double named, int rounds, ...) {
  va_list list;
  va_list copy;
  va_start(list, rounds);
  va_copy(copy, list);
  Hash hash = OWN(readList)(rounds, list) + 3 * OTHER(readList)(rounds, copy);
  va_end(copy);
  va_end(list);
  return MIX(named), hash;
}

/// Overwrites all that a callee may of the registers that it has to save.
void clobber(void);
#ifdef REFERENCE
void clobber(void) {
#ifdef __aarch64__
  __asm__ volatile(".irp n,8,9,10,11,12,13,14,15\n mov v\\n\\().d[1], xzr\n .endr");
#endif
}
#endif

FUNCTION(Hash, keepsAcrossCalls, Quad x, double y, int rounds) {
  Hash hash = 0;
  for (; rounds > 0; --rounds) {
    clobber();
    const Quad quad = x;
    const double real = y;
    MIX(quad), MIX(real);
  }
  return hash;
}

#define CHECK(name, ...)                                                                  \
  do {                                                                                    \
    const __typeof__(OWN(name)(__VA_ARGS__)) own = OWN(name)(__VA_ARGS__),                \
                                             other = OTHER(name)(__VA_ARGS__);            \
    if (mixBytes(0, &own, sizeof own) != mixBytes(0, &other, sizeof other)) return #name; \
  } while (0)

/// The name of the first function whose results differ, or null.
FUNCTION(const char*, check, int seed) {
  const Wide wide = (Wide)0x0123456789abcdef * 0x0fedcba987654321 + seed;
  const Quad quad = (Quad)seed / 7;
  const Floats3 three = {1.25F, 2.25F, 3.25F};
  const Floats4 four = {1, 2, 3, (float)seed};
  const Vectors vectors = {four, -four};
  const Longs2 pair = {11, seed};
  Large large;
  for (int at = 0; at < 41; ++at) large.x[at] = at * seed;

  CHECK(narrow, seed & 1, SEVEN, (char)seed, (short)-seed, seed >> 1 & 1, seed,
        (unsigned char)seed);
  CHECK(floats, SIX, 7.5F, (_Float16)8.5F, 9.5F, (_Float16)10.5F, quad, 11.5);
  CHECK(wides, 1, wide, 2, wide + 1, 3, wide + 2, 4, (BoxedWide){wide + 3});
  CHECK(pairAtTheEdge, SEVEN, pair, 12, (Chars3){{1, 2, 3}});
  CHECK(floatsAtTheEdge, SIX, three, 4.25F, (AlignedDoubles){5, 6}, (Doubles4){{7, 8, 9, 10}});
  CHECK(vectors, (Ints2){1, seed}, four, (Shorts4){1, 2, 3, 4}, vectors, (Chars16){5, 6} + 7,
        four + 1, vectors, four + 2);
  CHECK(large, 40, large, (Mixed){1, 2, 3});
  CHECK(giveFloats, 1.5F);
  CHECK(giveDoubles, 2.5);
  CHECK(giveVectors, four);
  CHECK(giveMixed, seed);
  CHECK(giveWide, 0x123456789abcL * seed);
  CHECK(giveQuad, quad, 3);
  CHECK(giveBool, seed);
  CHECK(variadic, 0.5, 3, 1, 1.5, pair, three, quad, wide, 2, 2.5, pair, three, -quad, -wide, 3,
        3.5, pair, three, quad, wide);
  CHECK(keepsAcrossCalls, quad, 1.5, seed & 7);
  return 0;
}

#ifdef REFERENCE
int puts(const char* text);

int main(void) {
  const char* const differing[] = {reference_check(0x7b7), lathe_check(0x7b7)};
  const char* const callers[] = {"calling Lathe's code:", "calling from Lathe's code:"};
  for (int side = 0; side < 2; ++side) {
    if (!differing[side]) continue;
    puts(callers[side]);
    puts(differing[side]);
  }
  return differing[0] || differing[1];
}
#endif
