#include "tests/fuzz/inputs.h"

#include <cmath>

namespace lathe::fuzz {
namespace {

using test::Bits;
using test::maskOf;

constexpr unsigned kRuns = 8;
constexpr unsigned kStride = 48;
constexpr unsigned kBytesForOneRun = 1024;
constexpr unsigned kTableBytes = kBytesForOneRun + kRuns * kStride;
constexpr std::array<DataType, 5> kTables = {
    {{64}, {16, true}, {32, true}, {64, true}, {128, true}}};

unsigned fractionBitsOf(unsigned width) {
  return width == 16 ? 10 : width == 32 ? 23 : width == 64 ? 52 : 112;
}

Bits randomFloat(Random& random, unsigned width) {
  const unsigned fractionBits = fractionBitsOf(width);
  const unsigned top = maskOf(width - 1 - fractionBits);
  const unsigned exponent = random.among(
      {0U, top, random.below(top), top / 2 - 1 + random.below(4), top / 2 + random.below(16),
       std::min(top / 2 + random.among({7U, 15U, 30U, 31U, 62U, 63U}), top - 1)});
  const Bits noise = random.wideBits();
  Bits fraction = random.among<Bits>({0, noise << 125, noise}) >> (128 - fractionBits);
  if (exponent == top && fraction != 0) fraction = Bits{1} << (fractionBits - 1);
  return Bits{random.below(2)} << (width - 1) | Bits{exponent} << fractionBits | fraction;
}

/// Many are edges for lanes of 8, 16, 32 or 64 bits.
uint64_t randomWord(Random& random) {
  const uint64_t ones = ~uint64_t{0} / (~uint64_t{0} >> random.among({0, 32, 48, 56}));
  const uint64_t signs = std::rotr(ones, 1);
  return random.among<uint64_t>({0, ~uint64_t{0}, ones, signs, ~signs, random.bits() & 7 * ones,
                                 random.bits() | signs, random.bits(), random.bits(),
                                 random.bits()});
}

}  // namespace

std::vector<Bits> edgesOf(DataType type) {
  const Bits sign = Bits{1} << (type.bits - 1);
  std::vector<Bits> edges;
  if (type.isFloat) {
    const Bits infinity = test::bitsOfFloat(INFINITY, type.bits);
    const Bits leastNormal = infinity & -infinity;
    for (const Bits size : {Bits{0}, Bits{1}, infinity - 1, infinity, infinity + leastNormal / 2}) {
      edges.insert(edges.end(), {size, size | sign});
    }
    edges.push_back(leastNormal);
    for (const double number : {1.0, -1.0, 0.5, -1.5, 2.5, -0x1p31, 0x1p63}) {
      edges.push_back(test::bitsOfFloat(number, type.bits));
    }
  } else {
    const Bits half = Bits{1} << type.bits / 2;
    edges = {0,    1,        2,        7,    type.bits - 1, ~Bits{0},    ~Bits{1},
             sign, sign - 1, sign + 1, half, half - 1,      ~Bits{0} / 3};
    for (Bits& edge : edges) edge &= maskOf(type.bits);
  }
  std::ranges::sort(edges);
  edges.erase(std::ranges::unique(edges).begin(), edges.end());
  return edges;
}

void appendLane(std::string& bytes, DataType type, Bits lane) {
  bytes.append(reinterpret_cast<const char*>(&lane), type.stored().bits / 8);
}

const Inputs& randomInputs() {
  static const Inputs inputs = [] {
    Random random(0);
    std::string bytes;
    for (const DataType type : kTables) {
      for (unsigned done = 0; done < kTableBytes; done += type.bytes()) {
        appendLane(bytes, type, type.isFloat ? randomFloat(random, type.bits) : randomWord(random));
      }
    }
    return Inputs{bytes, kRuns, kStride};
  }();
  return inputs;
}

InputPlace randomInputPlace(Random& random, DataType type, unsigned align) {
  const unsigned table =
      type.isFloat ? std::ranges::find(kTables, type.element()) - kTables.begin() : 0;
  const unsigned offset = random.below((kBytesForOneRun - type.bytes()) / align + 1) * align;
  return {random.oneIn(4) ? "%common" : "%own", table * kTableBytes + offset};
}

}  // namespace lathe::fuzz
