// MFMA and WMMA: a wave computes D = A * B + C for one or more blocks, with the matrices spread
// over its lanes as the "Matrix Arithmetic" chapters of AMD's manuals say. Both ignore EXEC. Sums
// are rounded once, so their last bits can differ from a GPU's.

#include <cmath>
#include <regex>

#include "support/bits.h"
#include "support/error.h"
#include "tools/simulator/action.h"

namespace lathe::tools::gpu {
namespace {

struct Element {
  enum Format : uint8_t { Ieee, Bfloat, ShortFloat, Signed, Unsigned, E4M3, E5M2 };
  Format format = Ieee;
  uint8_t bits = 32;
};

/// `name` is as in a mnemonic.
Element elementNamed(const std::string& name, bool isSigned) {
  const auto bits = static_cast<uint8_t>(std::stoi(name.substr(name.find_first_of("123468"))));
  if (name[0] == 'i') return {isSigned ? Element::Signed : Element::Unsigned, bits};
  if (bits == 8) return {name == "fp8" ? Element::E4M3 : Element::E5M2, bits};
  return {name[0] == 'b'   ? Element::Bfloat
          : name[0] == 'x' ? Element::ShortFloat
                           : Element::Ieee,
          bits};
}

/// gfx942's floats of a byte have a bias that is larger by one, and a NaN in place of -0.
double byteToReal(unsigned bits, Element::Format format, bool isGfx942) {
  const int width = format == Element::E4M3 ? 3 : 2;
  if (!isGfx942 && format == Element::E5M2) return toReal(bits << 8, kF16);
  if (isGfx942 ? bits == 0x80 : (bits & 0x7f) == 0x7f) return std::nan("");
  const int exponent = static_cast<int>((bits & 0x7f) >> width);
  const int bias = (1 << (6 - width)) - (isGfx942 ? 0 : 1);
  const unsigned significand = (bits & lowBits(width)) | (exponent != 0 ? 1 << width : 0);
  const double magnitude = std::ldexp(significand, std::max(exponent, 1) - bias - width);
  return bits & 0x80 ? -magnitude : magnitude;
}

/// An element among those that a lane holds of a matrix.
struct Spot {
  unsigned lane = 0;
  unsigned item = 0;
};

struct Matrix {
  Operand operand;
  Element element;

  double read(Wave& wave, Spot spot) const {
    const unsigned word = operand.index + spot.item * element.bits / 32;
    uint64_t bits = operand.kind != Operand::Vector
                        ? operand.value
                        : wave.vector(word)[spot.lane] >> spot.item * element.bits % 32;
    if (operand.kind == Operand::Vector && element.bits == 64)
      bits |= uint64_t{wave.vector(word + 1)[spot.lane]} << 32;
    bits &= lowBits(element.bits);
    switch (element.format) {
      case Element::Ieee: return toReal(bits, {Type::Float, element.bits});
      case Element::Bfloat: return bfloatToReal(bits);
      case Element::ShortFloat: return toReal(bits & ~lowBits(13), kF32);
      case Element::Signed: return static_cast<double>(signExtend(bits, element.bits));
      case Element::Unsigned: return static_cast<double>(bits);
      default: return byteToReal(bits, element.format, wave.model.series == Series::Gfx942);
    }
  }

  void write(Wave& wave, Spot spot, double real, bool clamps) const {
    uint64_t bits = 0;
    if (element.format == Element::Signed) {
      const auto sum = static_cast<int64_t>(real);
      bits = clamps ? saturated(sum, {Type::Signed, 32}) : sum;
    } else {
      bits = element.format == Element::Bfloat ? toBfloat(real)
                                               : toBits(real, {Type::Float, element.bits});
    }
    const unsigned word = operand.index + spot.item * element.bits / 32;
    const unsigned shift = spot.item * element.bits % 32;
    uint32_t& low = wave.vector(word)[spot.lane];
    low = (low & ~(lowBits(element.bits) << shift)) | (bits & lowBits(element.bits)) << shift;
    if (element.bits == 64) wave.vector(word + 1)[spot.lane] = bits >> 32;
  }
};

struct Product {
  Matrix d, a, b, c;
  Series series = Series::Gfx90a;
  /// Of D's rows and columns alike, and of the sum.
  unsigned size = 0;
  unsigned depth = 0;
  unsigned blocks = 1;
  /// Blocks that differ only in the mask's bits all use the A of one of them.
  unsigned sharingMask = 0;
  unsigned sharedBlock = 0;
  unsigned laneSwizzle = 0;
  /// Which half of each register has a 16-bit result on gfx11.
  unsigned half = 0;
  bool clamps = false;

  /// Of A's row or B's column `line`. The upper lanes of gfx11 have a copy of their own.
  Spot inputSpot(unsigned block, unsigned line, unsigned k, Spot result) const {
    if (series == Series::Gfx11) return {line + (result.lane & 16), k};
    const unsigned perLane = depth * size * blocks / (series == Series::Gfx12 ? 32 : 64);
    return {line + size * (block + blocks * (k / perLane)), k % perLane};
  }

  Spot resultSpot(unsigned block, unsigned row, unsigned column) const {
    if (series == Series::Gfx11)
      return {column + 16 * (row % 2), d.element.bits == 16 ? row / 2 * 2 + half : row / 2};
    if (series == Series::Gfx12) return {column + 16 * (row / 8), row % 8};
    if (d.element.bits == 64) return {column + size * block + 16 * (row % 4), row / 4};
    // A lane holds runs of four rows, which go round the wave before they fill further registers.
    const unsigned run = (block * size + row) / 4 * size + column;
    return {run % 64, run / 64 * 4 + row % 4};
  }

  unsigned swizzled(unsigned lane) const {
    if (laneSwizzle >= 4) return lane % 16 + 16 * (laneSwizzle - 4);
    if (laneSwizzle == 3) return (lane + 16) % 64;
    return laneSwizzle == 0 ? lane : lane % 32 + 32 * (laneSwizzle - 1);
  }

  void operator()(Wave& wave) const {
    if (wave.model.isRdna() && wave.lanes() != 32) fail("the simulator has WMMA for waves of 32");
    std::vector<std::pair<Spot, double>> sums;
    for (unsigned at = 0; at < blocks * size * size; ++at) {
      const unsigned block = at / size / size, row = at / size % size, column = at % size;
      const Spot spot = resultSpot(block, row, column);
      double sum = c.read(wave, spot);
      for (unsigned k = 0; k < depth; ++k) {
        const Spot left =
            inputSpot((block & ~sharingMask) | (sharedBlock & sharingMask), row, k, spot);
        const Spot right = inputSpot(block, column, k, spot);
        sum = std::fma(a.read(wave, left), b.read(wave, {swizzled(right.lane), right.item}), sum);
      }
      sums.emplace_back(spot, sum);
    }
    for (const auto& [spot, sum] : sums) d.write(wave, spot, sum, clamps);
  }
};

}  // namespace

Action matrixAction(Statement& statement, const Model& model) {
  if (!statement.mnemonic.starts_with("v_mfma") && !statement.mnemonic.starts_with("v_wmma"))
    return {};
  static const std::regex kPattern(
      R"(v_...a_(\w+)_(\d+)x\d+x(\d+)_?(?:\d+b_)?([a-z]+\d+)(?:_([bfp]+8))?(?:_1k)?)");
  std::smatch parts;
  if (!std::regex_match(statement.mnemonic, parts, kPattern)) return {};
  const bool choosesSigns = parts.str(4).starts_with("iu");
  const unsigned signs = choosesSigns ? statement.takeBits("neg_lo").value_or(0) : 3;
  const Element sum = elementNamed(parts.str(1), true);
  Product product = {
      .d = {statement.operand(0), sum},
      .a = {statement.operand(1), elementNamed(parts.str(4), signs & 1)},
      .b = {statement.operand(2), elementNamed(parts.str(parts[5].matched ? 5 : 4), signs & 2)},
      .c = {statement.operand(3).as({Type::Float, sum.bits}), sum},
      .series = model.series,
      .size = static_cast<unsigned>(std::stoi(parts.str(2))),
      .depth = static_cast<unsigned>(std::stoi(parts.str(3))),
      .sharingMask = static_cast<unsigned>(lowBits(statement.takeNumber("cbsz").value_or(0))),
      .sharedBlock = static_cast<unsigned>(statement.takeNumber("abid").value_or(0)),
      .laneSwizzle = static_cast<unsigned>(statement.takeNumber("blgp").value_or(0)),
      .half = statement.takeBits("op_sel").value_or(0) >> 2 & 1,
      .clamps = statement.takeFlag("clamp")};
  if (!model.isRdna())
    product.blocks = product.d.operand.count * 64 * 32 / sum.bits / product.size / product.size;
  return product;
}

}  // namespace lathe::tools::gpu
