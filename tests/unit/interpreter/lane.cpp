#include "tests/unit/interpreter/lane.h"

#include <dlfcn.h>

#include <cctype>
#include <cstring>

#include "support/error.h"

namespace lathe::test {

using namespace mir;

namespace {

SignedBits asSigned(Bits bits, unsigned width) {
  return static_cast<SignedBits>(bits << (128 - width)) >> (128 - width);
}

/// Calls `visit` with a zero of the host's float of that width.
template <typename Visit>
auto withFloatType(unsigned width, Visit visit) {
  if (width == 16) return visit(_Float16{});
  if (width == 32) return visit(float{});
  return width == 64 ? visit(double{}) : visit(Quad{});
}

template <typename Number>
Bits rounded(Number number, unsigned width) {
  return withFloatType(width, [&](auto result) {
    result = static_cast<decltype(result)>(number);
    Bits bits = 0;
    std::memcpy(&bits, &result, sizeof result);
    return bits;
  });
}

/// A 256-bit integer in two's complement, for exact results.
struct Exact {
  bool isNegative = false;
  Bits high = 0;
  Bits low = 0;

  static Exact of(Bits bits, unsigned width, bool isSigned) {
    const bool isNegative = isSigned && bitAt(bits, width - 1);
    return {isNegative, isNegative ? ~Bits{0} : 0, isSigned ? asSigned(bits, width) : bits};
  }
  Exact operator+(const Exact& other) const {
    const Bits top = high + other.high + (low + other.low < low ? 1 : 0);
    return {bitAt(top, 127), top, low + other.low};
  }
  Exact operator-() const { return Exact{false, ~high, ~low} + Exact{false, 0, 1}; }
  Exact operator*(const Exact& other) const {
    Exact product;
    for (unsigned at = 256; at-- > 0;) {
      product = product + product;
      if (bitAt(at < 128 ? other.low : other.high, at % 128)) product = product + *this;
    }
    return product;
  }
  Bits bitsFrom(unsigned first) const {
    return first == 128 ? high : low >> first | high << (127 - first) << 1;
  }
  bool fits(unsigned width, bool isSigned) const {
    const Exact back = of(low & maskOf(width), width, isSigned);
    return back.low == low && back.high == high;
  }
};

/// Everything whose exact result may not fit.
Answer evaluateExact(const Step& step) {
  const Opcode opcode = step.opcode;
  const unsigned n = step.width;
  const bool isSigned = infoOf(opcode).name[2] == 'S';
  const auto input = [&](size_t at) { return Exact::of(step.in[at], n, isSigned); };
  const Exact carry = {false, 0, step.in[2]};
  Exact exact;
  if (isOneOf(opcode, {G_SADDO, G_UADDO, G_SADDE, G_UADDE, G_SADDSAT, G_UADDSAT})) {
    exact = input(0) + input(1) + carry;
  } else if (isOneOf(opcode, {G_SSUBO, G_USUBO, G_SSUBE, G_USUBE, G_SSUBSAT, G_USUBSAT})) {
    exact = input(0) + -input(1) + -carry;
  } else if (isOneOf(opcode, {G_SMULO, G_UMULO, G_SMULH, G_UMULH})) {
    exact = input(0) * input(1);
  } else if (isOneOf(opcode, {G_SSHLSAT, G_USHLSAT})) {
    if (step.in[1] >= n) return {};
    exact = input(0) * Exact{false, 0, Bits{1} << step.in[1]};
  } else {
    fail("the interpreter does not know ", infoOf(opcode).name);
  }
  if (opcode == G_SMULH || opcode == G_UMULH) return exact.bitsFrom(n);
  const bool fits = exact.fits(n, isSigned);
  if (fits || !infoOf(opcode).name.ends_with("SAT")) return LaneResult(exact.low, !fits);
  const Bits greatest = maskOf(isSigned ? n - 1 : n);
  return exact.isNegative && opcode != G_USHLSAT ? ~greatest : greatest;
}

Answer evaluateBitByBit(const Step& step) {
  const unsigned n = step.width;
  const auto [a, b, c] = step.in;
  const auto gather = [&](auto bitFor) {
    Bits result = 0;
    for (unsigned at = 0; at < n; ++at) result |= Bits{bitFor(at)} << at;
    return result;
  };
  const auto funnel = [&](Bits high, Bits low, unsigned first) {
    return gather(
        [&](unsigned at) { return bitAt(first + at < n ? low : high, (first + at) % n); });
  };
  unsigned count = 0;
  if (a == 0 && isOneOf(step.opcode, {G_CTLZ_ZERO_UNDEF, G_CTTZ_ZERO_UNDEF})) return {};
  switch (step.opcode) {
    case G_ROTL: return funnel(a, a, n - b % n);
    case G_ROTR: return funnel(a, a, b % n);
    case G_FSHL: return funnel(a, b, n - c % n);
    case G_FSHR: return funnel(a, b, c % n);
    case G_BITREVERSE: return gather([&](unsigned at) { return bitAt(a, n - 1 - at); });
    case G_BSWAP: return gather([&](unsigned at) { return bitAt(a, n - 8 - at / 8 * 8 + at % 8); });
    case G_CTPOP:
      for (unsigned at = 0; at < n; ++at) count += bitAt(a, at) ? 1 : 0;
      return count;
    case G_CTLZ:
    case G_CTLZ_ZERO_UNDEF:
      while (count < n && !bitAt(a, n - 1 - count)) ++count;
      return count;
    case G_CTTZ:
    case G_CTTZ_ZERO_UNDEF:
      while (count < n && !bitAt(a, count)) ++count;
      return count;
    default: return evaluateExact(step);
  }
}

template <typename Number>
uint8_t outcomeOf(Number lhs, Number rhs) {
  if (lhs == rhs) return outcome::kEqual;
  if (lhs < rhs) return outcome::kLess;
  return lhs > rhs ? outcome::kGreater : outcome::kUnordered;
}

Answer evaluateInteger(const Step& step) {
  const unsigned n = step.inputWidth;
  const auto [a, b, c] = step.in;
  const SignedBits sa = asSigned(a, n);
  const SignedBits sb = asSigned(b, n);
  if (isOneOf(step.opcode, {G_SHL, G_LSHR, G_ASHR}) && b >= n) return {};
  const bool overflows = sb == -1 && a == Bits{1} << (n - 1);
  if ((isOneOf(step.opcode, {G_SDIV, G_SREM}) && (b == 0 || overflows)) ||
      (isOneOf(step.opcode, {G_UDIV, G_UREM}) && b == 0)) {
    fail("a division traps");
  }
  switch (step.opcode) {
    case G_ADD:
    case G_PTR_ADD: return a + b;
    case G_SUB: return a - b;
    case G_MUL: return a * b;
    case G_SDIV: return sa / sb;
    case G_UDIV: return a / b;
    case G_SREM: return sa % sb;
    case G_UREM: return a % b;
    case G_AND:
    case G_PTRMASK: return a & b;
    case G_OR: return a | b;
    case G_XOR: return a ^ b;
    case G_SHL: return a << b;
    case G_LSHR: return a >> b;
    case G_ASHR: return sa >> b;
    case G_SMIN: return std::min(sa, sb);
    case G_SMAX: return std::max(sa, sb);
    case G_UMIN: return std::min(a, b);
    case G_UMAX: return std::max(a, b);
    case G_ABS: return sa < 0 ? -a : a;
    case G_SCMP: return sa < sb ? -1 : int{sa > sb};
    case G_UCMP: return a < b ? -1 : int{a > b};
    case G_ICMP:
      return holdsFor(step.predicate,
                      isSigned(step.predicate) ? outcomeOf(sa, sb) : outcomeOf(a, b));
    case G_SELECT: return a != 0 ? b : c;
    case G_SEXT: return sa;
    case G_ZEXT:
    case G_TRUNC:
    case G_PTRTOINT:
    case G_INTTOPTR:
    case G_FREEZE:
    case COPY: return a;
    default: return evaluateBitByBit(step);
  }
}

/// The number of the bit that llvm.is.fpclass has for a float.
unsigned classOf(Bits bits, unsigned width) {
  const unsigned fraction = width == 16 ? 10 : width == 32 ? 23 : width == 64 ? 52 : 112;
  const Bits exponent = (bits & maskOf(width - 1)) >> fraction;
  const bool hasFraction = (bits & maskOf(fraction)) != 0;
  const bool isTop = exponent == maskOf(width - 1 - fraction);
  if (isTop && hasFraction) return bitAt(bits, fraction - 1) ? 1 : 0;
  const unsigned size = isTop ? 3 : exponent != 0 ? 2 : hasFraction ? 1 : 0;
  return bitAt(bits, width - 1) ? 5 - size : 6 + size;
}

Answer floatToInteger(const Step& step) {
  const Quad x = floatFrom(step.in[0], step.inputWidth);
  const bool isSigned = step.opcode == G_FPTOSI || step.opcode == G_FPTOSI_SAT;
  const Bits greatest = maskOf(step.width - (isSigned ? 1 : 0));
  const Quad end = step.width == 1 && isSigned ? 1 : 2 * static_cast<Quad>((greatest >> 1) + 1);
  if (x < end && (isSigned ? x >= -end : x > -1)) {
    return isSigned ? static_cast<SignedBits>(x) : static_cast<Bits>(x);
  }
  if (step.opcode == G_FPTOSI || step.opcode == G_FPTOUI) return {};
  return x > 0 ? greatest : x < 0 ? ~greatest : 0;
}

/// G_FSIN is `sin`, and G_INTRINSIC_ROUND is `round`.
std::string mathFunctionOf(Opcode opcode) {
  if (opcode == G_FREM) return "fmod";
  if (opcode == G_FMA) return "fma";
  const std::string_view full = infoOf(opcode).name;
  std::string name(full.substr(full.starts_with("G_F") ? 3 : full.rfind('_') + 1));
  for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
  return name;
}

/// A function that takes fewer arguments ignores the others. A half is computed as a quad.
Bits callMathLibrary(const Step& step) {
  static void* const library = dlopen("libm.so.6", RTLD_NOW);
  const unsigned n = step.inputWidth;
  const bool isPower = step.opcode == G_FPOWI;
  const std::string name =
      concat(isPower ? "pow" : mathFunctionOf(step.opcode), n == 32   ? "f"
                                                            : n == 64 ? ""
                                                                      : "f128");
  void* const routine = dlsym(library, name.c_str());
  if (routine == nullptr) fail("the interpreter does not know ", infoOf(step.opcode).name);
  const auto integer = static_cast<int>(step.in[1]);
  const auto call = [&]<typename Number>() {
    const auto input = [&](size_t at) { return static_cast<Number>(floatFrom(step.in[at], n)); };
    return rounded(reinterpret_cast<Number (*)(Number, Number, Number, int)>(routine)(
                       input(0), isPower ? Number(integer) : input(1), input(2), integer),
                   n);
  };
  if (n == 32) return call.operator()<float>();
  return n == 64 ? call.operator()<double>() : call.operator()<Quad>();
}

Answer evaluateFloat(const Step& step) {
  const unsigned n = step.inputWidth;
  const Bits a = step.in[0];
  const Bits b = step.in[1];
  if (step.opcode == G_SITOFP) return rounded(asSigned(a, n), step.width);
  if (step.opcode == G_UITOFP) return rounded(a, step.width);

  // A quad has more than twice the digits of a double, so rounding twice does no harm.
  const Quad x = floatFrom(a, n);
  const Quad y = floatFrom(b, n);
  const Bits sign = Bits{1} << (n - 1);
  const uint8_t order = outcomeOf(x, y);
  const auto extremum = [&](bool isMaximum, bool propagatesNan) {
    if (order == outcome::kUnordered) return (classOf(a, n) < 2) == propagatesNan ? a : b;
    if (order == outcome::kEqual) return isMaximum ? a & b : a | b;
    return (order == outcome::kGreater) == isMaximum ? a : b;
  };
  switch (step.opcode) {
    case G_FADD: return rounded(x + y, n);
    case G_FSUB: return rounded(x - y, n);
    case G_FMUL: return rounded(x * y, n);
    case G_FDIV: return rounded(x / y, n);
    case G_FNEG: return a ^ sign;
    case G_FABS: return a & ~sign;
    case G_FCOPYSIGN: return (a & ~sign) | (b & sign);
    case G_FMINNUM:
    case G_FMINIMUMNUM: return extremum(false, false);
    case G_FMAXNUM:
    case G_FMAXIMUMNUM: return extremum(true, false);
    case G_FMINIMUM: return extremum(false, true);
    case G_FMAXIMUM: return extremum(true, true);
    case G_FCMP: return holdsFor(step.predicate, order);
    case G_IS_FPCLASS: return bitAt(b, classOf(a, n));
    case G_FPEXT:
    case G_FPTRUNC: return rounded(x, step.width);
    case G_FPTOSI:
    case G_FPTOUI:
    case G_FPTOSI_SAT:
    case G_FPTOUI_SAT: return floatToInteger(step);
    default: return callMathLibrary(step);
  }
}

}  // namespace

Quad floatFrom(Bits bits, unsigned width) {
  return withFloatType(width, [&](auto number) {
    std::memcpy(&number, &bits, sizeof number);
    return static_cast<Quad>(number);
  });
}

Bits bitsOfFloat(Quad number, unsigned width) { return rounded(number, width); }

Answer evaluate(const Step& step) {
  return infoOf(step.opcode).has(kFloat) ? evaluateFloat(step) : evaluateInteger(step);
}

}  // namespace lathe::test
