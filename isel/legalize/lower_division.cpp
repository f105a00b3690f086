// Division by a constant, as a multiplication by its reciprocal.
//
// Let m be 2^p / d rounded up, and e = m * d - 2^p its excess. Then x * m / 2^p is x / d plus
// x * e / (d * 2^p). While |x| * e < 2^p that error is below 1 / d, too little to reach the next
// whole number. With 2^(l-1) < d < 2^l, the excess is below 2^l; so for x of n bits p = n + l
// always serves, at the price of a multiplier of n + 1 bits, and p = n + l - 1 often does.
#include <bit>

#include "isel/legalize/actions.h"

namespace lathe::isel {

using namespace mir;

namespace {

Uint128 powerOfTwo(unsigned exponent) { return exponent < 128 ? Uint128{1} << exponent : 0; }

unsigned bitWidth(Uint128 number) {
  const auto high = static_cast<uint64_t>(number >> 64);
  return high != 0 ? 64 + std::bit_width(high) : std::bit_width(static_cast<uint64_t>(number));
}

unsigned trailingZeros(Uint128 number) { return bitWidth(number & -number) - 1; }
bool isPowerOfTwo(Uint128 number) { return (number & (number - 1)) == 0; }

struct Reciprocal {
  /// Modulo 2^128.
  Uint128 multiplier = 0;
  Uint128 excess = 0;
  unsigned precision = 0;
};

/// For a divisor below 2^127 that is not a power of two.
Reciprocal reciprocalOf(Uint128 divisor, unsigned precision) {
  unsigned done = std::min(precision, 127U);
  Uint128 quotient = powerOfTwo(done) / divisor;
  Uint128 rest = powerOfTwo(done) - quotient * divisor;
  for (; done < precision; ++done) {
    quotient *= 2;
    rest *= 2;
    if (rest < divisor) continue;
    ++quotient;
    rest -= divisor;
  }
  return {quotient + 1, divisor - rest, precision};
}

/// The same fraction in lower terms, down to a precision of `least`.
Reciprocal reduced(Reciprocal reciprocal, unsigned least) {
  const unsigned zeros =
      std::min(trailingZeros(reciprocal.multiplier), reciprocal.precision - least);
  return {reciprocal.multiplier >> zeros, reciprocal.excess >> zeros, reciprocal.precision - zeros};
}

/// x * m / 2^p rounded down, for a multiplier that x's type holds, or that fits beside x in a word.
Value scale(Rewriter& r, bool isSigned, Value x, Reciprocal reciprocal) {
  const Type type = r.typeOf(x);
  const Opcode shift = isSigned ? G_ASHR : G_LSHR;
  const unsigned productBits = type.bits() + bitWidth(reciprocal.multiplier);
  if (productBits <= r.rules().word().bits()) {
    const Type wide = productBits <= 32 && reciprocal.precision < 32 ? s32 : r.rules().word();
    const Value product = r.binary(G_MUL, r.resize(extensionFor(isSigned), wide, x),
                                   r.wideConstant(wide, reciprocal.multiplier));
    return r.truncate(type, r.binary(shift, product, reciprocal.precision));
  }
  const Value high =
      r.binary(isSigned ? G_SMULH : G_UMULH, x, r.wideConstant(type, reciprocal.multiplier));
  return r.binary(shift, high, reciprocal.precision - type.bits());
}

Value unsignedQuotient(Rewriter& r, Value x, Uint128 divisor) {
  const Type type = r.typeOf(x);
  const Type word = r.rules().word();
  const unsigned n = type.bits();
  const unsigned l = bitWidth(divisor);
  if (isPowerOfTwo(divisor)) return r.binary(G_LSHR, x, l - 1);
  if (l == n) {
    return r.resize(G_ZEXT, type, r.compare(Predicate::Uge, x, r.wideConstant(type, divisor)));
  }

  const Reciprocal brief = reciprocalOf(divisor, n + l - 1);
  if (brief.excess <= powerOfTwo(l - 1)) return scale(r, false, x, reduced(brief, n));

  const Reciprocal full = reciprocalOf(divisor, n + l);
  if (2 * n < word.bits()) return scale(r, false, x, full);
  if (n + l <= word.bits()) {
    const Value multiplier = r.wideConstant(word, full.multiplier << (word.bits() - n - l));
    return r.truncate(type, r.binary(G_UMULH, r.resize(G_ZEXT, word, x), multiplier));
  }
  // Shifting an even divisor's twos out of x makes x short enough for the brief multiplier.
  if (const unsigned twos = trailingZeros(divisor); twos != 0) {
    const Reciprocal odd = reciprocalOf(divisor >> twos, n + l - twos - 1);
    return scale(r, false, r.binary(G_LSHR, x, twos), reduced(odd, n));
  }
  // The multiplier's top bit adds x to the high product. Halving the sum on the way keeps it short.
  const Value high = r.binary(G_UMULH, x, r.wideConstant(type, full.multiplier));
  const Value mean = r.binary(G_ADD, r.binary(G_LSHR, r.binary(G_SUB, x, high), 1), high);
  return r.binary(G_LSHR, mean, l - 1);
}

/// Adds what makes a shift of a negative number by `count` round towards zero.
Value biased(Rewriter& r, Value x, unsigned count) {
  if (count == 0) return x;
  const Value ones = count == 1 ? x : r.signOf(x);
  return r.binary(G_ADD, x, r.binary(G_LSHR, ones, r.typeOf(x).bits() - count));
}

/// The magnitude of x has n - 1 bits. Scaling rounds down, so a negative x needs 1 more.
Value signedQuotient(Rewriter& r, Value x, Uint128 divisor) {
  const Type type = r.typeOf(x);
  const unsigned n = type.bits();
  const unsigned l = bitWidth(divisor);
  if (isPowerOfTwo(divisor)) return r.binary(G_ASHR, biased(r, x, l - 1), l - 1);

  const Reciprocal brief = reciprocalOf(divisor, n + l - 2);
  Value floor;
  if (brief.excess <= powerOfTwo(l - 1)) {
    floor = scale(r, true, x, reduced(brief, n));
  } else if (const Reciprocal full = reciprocalOf(divisor, n + l - 1);
             2 * n <= r.rules().word().bits()) {
    floor = scale(r, true, x, full);
  } else {
    // Read as signed, the multiplier is 2^n too small, which takes x off the high product.
    const Value high = r.binary(G_SMULH, x, r.wideConstant(type, full.multiplier));
    floor = r.binary(G_ASHR, r.binary(G_ADD, high, x), l - 1);
  }
  return r.binary(G_ADD, floor, r.binary(G_LSHR, x, n - 1));
}

/// A multiple of an odd number, times that number's inverse modulo 2^n, is its quotient.
Value exactQuotient(Rewriter& r, bool isSigned, Value x, Uint128 divisor) {
  const unsigned twos = trailingZeros(divisor);
  return r.binary(G_MUL, r.binary(isSigned ? G_ASHR : G_LSHR, x, twos),
                  r.wideConstant(r.typeOf(x), inverseOfOdd(divisor >> twos)));
}

}  // namespace

Value lowerDivision(Rewriter& r, Inst inst) {
  const Function& function = r.function();
  if (!hasConstantDivisor(function, inst)) r.refuse();
  const Value x = inst.use(0);
  const Type type = r.typeOf(x);
  const bool isSigned = inst.opcode == G_SDIV || inst.opcode == G_SREM;
  const bool wantsRemainder = inst.opcode == G_SREM || inst.opcode == G_UREM;

  const Uint128 bits =
      Uint128{function.constantWord(inst.use(1), 1)} << 64 | function.constantWord(inst.use(1), 0);
  const bool isNegative = isSigned && bits >> 127 != 0;
  const Uint128 magnitude = (isNegative ? -bits : bits) & (powerOfTwo(type.bits()) - 1);

  if (wantsRemainder && isPowerOfTwo(magnitude)) {
    const unsigned twos = trailingZeros(magnitude);
    if (!isSigned) return r.binary(G_AND, x, r.bitRun(type, 0, twos));
    const Value multiple = r.binary(G_AND, biased(r, x, twos), r.bitRun(type, twos, type.bits()));
    return r.binary(G_SUB, x, multiple);
  }
  Value quotient = r.recentQuotient({x, inst.use(1), isSigned});
  if (!wantsRemainder && inst.has(kExact)) {
    quotient = exactQuotient(r, isSigned, x, magnitude);
  } else if (!quotient) {
    quotient = isSigned ? signedQuotient(r, x, magnitude) : unsignedQuotient(r, x, magnitude);
    r.noteQuotient({x, inst.use(1), isSigned}, quotient);
  }
  if (!wantsRemainder) return isNegative ? r.negate(quotient) : quotient;
  return r.binary(G_SUB, x, r.binary(G_MUL, quotient, r.wideConstant(type, magnitude)));
}

}  // namespace lathe::isel
