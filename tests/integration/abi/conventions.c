// Conventions beyond C's, between Lathe's code and clang's. It is compiled twice, as calls.c is.
// Clang keeps values in the registers that such a callee must preserve.

typedef long Pair __attribute__((vector_size(16)));

// clang-format off
#define EACH(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11) DO(12) \
  DO(13) DO(14) DO(15) DO(16) DO(17) DO(18) DO(19) DO(20) DO(21) DO(22) DO(23) DO(24) DO(25)
// clang-format on
#define READ(at)                  \
  const long word##at = at + one; \
  const Pair pair##at = ones + at;
#define COMPARE(at) \
  wrong += word##at != at + one || pair##at[0] != ones[0] + at || pair##at[1] != ones[1] + at;

static volatile long one = 1;
static volatile Pair ones = {100, 200};

/// Fills every register with something else.
__attribute__((noinline)) static long churn(void) {
  long wrong = 0;
  one += 5, ones += 5;
  EACH(READ) EACH(COMPARE) one -= 5, ones -= 5;
  return wrong;
}

#define CONVENTION(name)                                                          \
  __attribute__((name)) long OTHER(name)(int, long);                              \
  __attribute__((name)) long OWN(name)(int x, long y) { return churn() + x - y; } \
  long OWN(call_##name)(void) {                                                   \
    EACH(READ)                                                                    \
    long wrong = OTHER(name)(word3, word3);                                       \
    EACH(COMPARE)                                                                 \
    return wrong;                                                                 \
  }

CONVENTION(preserve_most)
CONVENTION(preserve_all)

#ifdef REFERENCE
long lathe_call_preserve_most(void);
long lathe_call_preserve_all(void);

int main(void) {
  return reference_call_preserve_most() || reference_call_preserve_all() ||
         lathe_call_preserve_most() || lathe_call_preserve_all();
}
#endif
