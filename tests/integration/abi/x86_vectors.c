// The intrinsics of <emmintrin.h> and some later ones, and 256-bit vectors as arguments. Both
// compilers build every function, and `main` compares what they give.
#include <immintrin.h>

int printf(const char* format, ...);

#define AVX2 __attribute__((target("avx2")))

enum { kMostResults = 256, kResultBytes = 32 };

typedef struct {
  int count;
  int lines[kMostResults];
  unsigned char bytes[kMostResults][kResultBytes];
} Results;

typedef struct {
  __m256i integers[2];
  __m256 floats[2];
  __m256d doubles[2];
  int count;
} Inputs;

#define KEEP(...)                                                           \
  {                                                                         \
    const __auto_type value = __VA_ARGS__;                                  \
    __builtin_memcpy(results->bytes[results->count], &value, sizeof value); \
    results->lines[results->count++] = __LINE__;                            \
  }
#define COMPARES(prefix, suffix, x, y) \
  KEEP(prefix##eq_##suffix(x, y))      \
  KEEP(prefix##neq_##suffix(x, y))     \
  KEEP(prefix##lt_##suffix(x, y))      \
  KEEP(prefix##le_##suffix(x, y))      \
  KEEP(prefix##gt_##suffix(x, y))      \
  KEEP(prefix##ge_##suffix(x, y))
#define SHIFTS(prefix, lanes)                             \
  KEEP(prefix##_##lanes(a, _mm_cvtsi32_si128(in->count))) \
  KEEP(prefix##i_##lanes(a, in->count))                   \
  KEEP(prefix##i_##lanes(a, 5))                           \
  KEEP(prefix##i_##lanes(a, 300))
#define FLOATS(one, all, x, y)   \
  KEEP(_mm_min_##one(x, y))      \
  KEEP(_mm_max_##one(x, y))      \
  KEEP(_mm_min_##all(x, y))      \
  KEEP(_mm_max_##all(x, y))      \
  KEEP(_mm_movemask_##all(x))    \
  KEEP(_mm_cvt##one##_si32(x))   \
  KEEP(_mm_cvt##one##_si64(x))   \
  KEEP(_mm_cvtt##one##_si32(x))  \
  KEEP(_mm_cvtt##one##_si64(x))  \
  KEEP(_mm_cvt##all##_epi32(x))  \
  KEEP(_mm_cvtt##all##_epi32(x)) \
  COMPARES(_mm_cmp, one, x, y)   \
  COMPARES(_mm_cmp, all, x, y)   \
  COMPARES(_mm_comi, one, x, y)  \
  COMPARES(_mm_ucomi, one, x, y)
#define INTEGERS(prefix)            \
  KEEP(prefix##_avg_epu8(a, b))     \
  KEEP(prefix##_avg_epu16(a, b))    \
  KEEP(prefix##_madd_epi16(a, b))   \
  KEEP(prefix##_mulhi_epi16(a, b))  \
  KEEP(prefix##_mulhi_epu16(a, b))  \
  KEEP(prefix##_mul_epu32(a, b))    \
  KEEP(prefix##_sad_epu8(a, b))     \
  KEEP(prefix##_packs_epi16(a, b))  \
  KEEP(prefix##_packs_epi32(a, b))  \
  KEEP(prefix##_packus_epi16(a, b)) \
  KEEP(prefix##_movemask_epi8(a))   \
  SHIFTS(prefix##_sll, epi16)       \
  SHIFTS(prefix##_sll, epi32)       \
  SHIFTS(prefix##_sll, epi64)       \
  SHIFTS(prefix##_srl, epi16)       \
  SHIFTS(prefix##_srl, epi32)       \
  SHIFTS(prefix##_srl, epi64)       \
  SHIFTS(prefix##_sra, epi16)       \
  SHIFTS(prefix##_sra, epi32)

void OWN(sse2)(const Inputs* in, Results* results) {
  const __m128i a = *(const __m128i*)&in->integers[0], b = *(const __m128i*)&in->integers[1];
  const __m128 f = *(const __m128*)&in->floats[0], g = *(const __m128*)&in->floats[1];
  const __m128d d = *(const __m128d*)&in->doubles[0], e = *(const __m128d*)&in->doubles[1];
  INTEGERS(_mm)
  FLOATS(ss, ps, f, g)
  FLOATS(sd, pd, d, e)
  KEEP(_mm_rcp_ps(f))
  KEEP(_mm_rcp_ss(f))
  KEEP(_mm_rsqrt_ps(f))
  KEEP(_mm_rsqrt_ss(f))
  KEEP(_mm_cvtpd_ps(d))
  KEEP(_mm_cvtsd_ss(f, d))

  __m128i stored = b;
  _mm_maskmoveu_si128(a, b, (char*)&stored);
  _mm_sfence();
  _mm_lfence();
  _mm_mfence();
  _mm_clflush(&stored);
  _mm_pause();
  KEEP(stored)
  _MM_SET_ROUNDING_MODE(_MM_ROUND_UP);
  KEEP(_MM_GET_ROUNDING_MODE())
  _MM_SET_ROUNDING_MODE(_MM_ROUND_NEAREST);
}

/// The last three arguments are on the stack.
AVX2 __m256 OTHER(mix)(__m256 a, __m256i b, double c, __m256 d, __m256 e, __m256 f, __m256 g,
                       __m256 h, __m128 i, __m256 j, int k);
AVX2 __m256 OWN(mix)(__m256 a, __m256i b, double c, __m256 d, __m256 e, __m256 f, __m256 g,
                     __m256 h, __m128 i, __m256 j, int k) {
  const __m256i sum = b + (__m256i)a * 3 + (__m256i)d * 5 + (__m256i)e * 7 + (__m256i)f * 9 +
                      (__m256i)g * 11 + (__m256i)h * 13 + (__m256i)_mm256_set_m128(i, i) * 15;
  return (__m256)(sum + (__m256i)j * k + (long)c);
}

AVX2 void OWN(avx2)(const Inputs* in, Results* results) {
  const __m256i a = in->integers[0], b = in->integers[1];
  const __m256 f = in->floats[0], g = in->floats[1];
  const __m256d d = in->doubles[0], e = in->doubles[1];
  KEEP(OTHER(mix)(f, a, 9.0, g, (__m256)b, (__m256)d, (__m256)e, f, _mm256_castps256_ps128(g),
                  (__m256)a, in->count))
  INTEGERS(_mm256)
  KEEP(_mm256_shuffle_epi8(a, b))
  KEEP(_mm256_maddubs_epi16(a, b))
  KEEP(_mm256_mulhrs_epi16(a, b))
  KEEP(_mm256_packus_epi32(a, b))
  KEEP(_mm256_sllv_epi32(a, b & 63))
  KEEP(_mm256_srlv_epi64(a, b & 127))
  KEEP(_mm256_srav_epi32(a, b & 63))
  KEEP(_mm256_blendv_epi8(a, b, (__m256i)f))
  KEEP(_mm256_blendv_ps(f, g, (__m256)a))
  KEEP(_mm256_blendv_pd(d, e, (__m256d)a))
  KEEP(_mm256_min_ps(f, g))
  KEEP(_mm256_max_pd(d, e))
  KEEP(_mm256_cmp_ps(f, g, _CMP_NEQ_OS))
  KEEP(_mm256_floor_pd(d))
  KEEP(_mm256_movemask_ps(f))
  KEEP(_mm256_cvtpd_ps(d))
  KEEP(_mm256_cvttpd_epi32(d))
  KEEP(_mm256_cvtps_epi32(f))
}

#ifdef REFERENCE
typedef void Compute(const Inputs* in, Results* results);
Compute lathe_sse2, lathe_avx2;

static unsigned long next(void) {
  static unsigned long state = 1;
  state = state * 6364136223846793005UL + 1442695040888963407UL;
  return state ^ state >> 29;
}

static double real(void) {
  const double special[] = {0.0, -0.0, 2.5, 2.5, __builtin_nan(""), -__builtin_inf(), 3e9, -1e19};
  return next() % 2 ? special[next() % 8] : (double)(long)next() / 1e15;
}

static int differs(Compute* reference, Compute* lathe) {
  Inputs in = {.count = (int)(next() % 70)};
  for (int at = 0; at < 16; ++at) {
    in.integers[at % 2][at / 4] = (long)next();
    in.floats[at % 2][at / 2] = (float)real();
    in.doubles[at % 2][at / 4] = real();
  }
  static Results expected, found;
  expected = found = (Results){0};
  reference(&in, &expected);
  lathe(&in, &found);
  for (int at = 0; at < expected.count; ++at) {
    if (__builtin_memcmp(expected.bytes[at], found.bytes[at], kResultBytes) == 0) continue;
    printf("result %d, from line %d, differs\n", at, expected.lines[at]);
    return 1;
  }
  return 0;
}

int main(void) {
  for (int round = 0; round < 500; ++round) {
    if (differs(reference_sse2, lathe_sse2)) return 1;
    if (__builtin_cpu_supports("avx2") && differs(reference_avx2, lathe_avx2)) return 1;
  }
  return 0;
}
#endif
