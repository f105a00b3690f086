// Runs the two halves that generate_vectors.cpp writes, and checks the values that they pass.

int printf(const char*, ...);
void lathe_calls(void);
void reference_calls(void);

/// A value of up to 1,024 bits starts at any of the first 512 words.
_Alignas(8) unsigned char pattern[8 * 512 + 1024 / 8];
static const char* caller;
static int failures;

void check(const unsigned char* found, const unsigned char* wanted, int bits, int function) {
  for (int bit = 0; bit < bits; ++bit) {
    if (((found[bit / 8] ^ wanted[bit / 8]) >> bit % 8 & 1) == 0) continue;
    printf("%s calls function %d: bit %d of the value at %d is wrong\n", caller, function, bit,
           (int)(wanted - pattern));
    ++failures;
    return;
  }
}

int main(void) {
#ifdef NEEDS_AVX2
  if (!__builtin_cpu_supports("avx2")) return 0;
#endif
  unsigned state = 1;
  for (unsigned at = 0; at < sizeof pattern; ++at) {
    state = state * 1664525 + 1013904223;
    // No float is a NaN, which a way through the x87's stack would make quiet.
    pattern[at] = state >> 24 & (at % 2 == 1 ? 0xbf : 0xff);
  }
  caller = "Lathe";
  lathe_calls();
  caller = "the reference";
  reference_calls();
  return failures != 0;
}
