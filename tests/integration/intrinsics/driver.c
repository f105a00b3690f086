// Calls each of `cases` on edge and random operands, and prints a hash of all that it gave.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { kWords = 128, kRounds = 300 };

struct Case {
  const char* name;
  void (*run)(void* out, const void* in);
  /// 32 or 64 if the results are floats, whose NaNs may have any bits.
  int64_t floatBits;
};

extern const struct Case cases[];

static uint64_t state;

static uint64_t next(void) {
  state = state * 6364136223846793005U + 1442695040888963407U;
  return state ^ state >> 29;
}

static uint64_t laneOf(unsigned bits) {
  const uint64_t sign = (uint64_t)1 << (bits - 1);
  const uint64_t edges[] = {
      0, 1, -1, sign, sign - 1, sign + 1, bits, -(uint64_t)bits, next() % 80 - 40};
  return next() % 3 == 0 ? next() : edges[next() % 9];
}

static double numberOf(void) {
  const double edges[] = {0,      -0.0,    0.5,     -2.5, 1 / 0.0, -1 / 0.0, __builtin_nan(""),
                          0x1p31, -0x1p63, 0x1p-140};
  return next() % 3 == 0 ? edges[next() % 10] : (double)(int16_t)next() / 64;
}

/// The rounds take turns with integers of each width, and with floats.
static void fill(unsigned char* bytes, unsigned round) {
  const unsigned kind = round % 6;
  const unsigned size = kind < 4 ? 1U << kind : 4U << (kind - 4);
  for (unsigned at = 0; at < 8 * kWords; at += size) {
    const uint64_t lane = laneOf(8 * size);
    const double wide = numberOf();
    const float narrow = (float)wide;
    memcpy(bytes + at,
           kind < 4    ? (const void*)&lane
           : kind == 4 ? (const void*)&narrow
                       : &wide,
           size);
  }
}

static uint64_t withoutPayloads(uint64_t word, int64_t floatBits) {
  if (floatBits == 64) return word << 1 > 0xffe0000000000000 ? 1 : word;
  for (unsigned shift = 0; floatBits == 32 && shift < 64; shift += 32) {
    if ((uint32_t)(word >> shift << 1) > 0xff000000) word |= (uint64_t)UINT32_MAX << shift;
  }
  return word;
}

int main(void) {
  static _Alignas(64) unsigned char inputs[kRounds][8 * kWords];
  for (unsigned round = 0; round < kRounds; ++round) fill(inputs[round], round);
  for (const struct Case* each = cases; each->name; ++each) {
    uint64_t hash = 0;
    for (unsigned round = 0; round < kRounds; ++round) {
      _Alignas(64) uint64_t out[8] = {0};
      each->run(out, inputs[round]);
      for (unsigned at = 0; at < 8; ++at) {
        hash = (hash ^ withoutPayloads(out[at], each->floatBits)) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
      }
    }
    printf("%s %lx\n", each->name, hash);
  }
}
