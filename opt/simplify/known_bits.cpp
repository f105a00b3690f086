#include "opt/simplify/known_bits.h"

#include <algorithm>

#include "opt/matchers.h"

namespace lathe::opt {

using namespace mir;

namespace {

constexpr uint64_t kAny = ~uint64_t{0};

/// Those of a number that is at most `limit`, and a multiple of 2 to the `zeros`.
uint64_t upTo(uint64_t limit, unsigned zeros = 0) {
  return lowBits(std::bit_width(limit)) & ~lowBits(zeros);
}

}  // namespace

void KnownBits::learn(Inst inst) {
  const Type type = function_->typeOf(inst.def());
  if (!isWord(type) || type == s1) return;
  assume(inst.def(), possibleInResult(inst, type.bits()));
}

void KnownBits::assume(Value value, uint64_t possible) {
  const uint64_t zeros = ~possible & lowBits(function_->typeOf(value).bits());
  if (zeros == 0) return;
  if (!zeros_.contains(value)) zeros_.resize(function_->values.size());
  zeros_[value] = zeros;
}

uint64_t KnownBits::possibleInResult(Inst inst, unsigned bits) const {
  const auto in = [&](size_t at) { return possibleIn(inst.use(at)); };
  const auto count = [&] {
    return static_cast<uint64_t>(function_->constantOf(inst.use(1)).value_or(-1));
  };
  uint64_t limit = 0;
  switch (inst.opcode) {
    case G_ZEXT:
    case G_TRUNC: return in(0);
    case G_AND: return in(0) & in(1);
    case G_OR:
    case G_XOR:
    case G_UMAX:
    case G_SMAX:
    case G_SMIN: return in(0) | in(1);
    case G_SELECT: return in(1) | in(2);
    case G_UMIN:
    case G_UREM: return upTo(std::min(in(0), in(1)));
    case G_UDIV: return upTo(in(0) / std::max<int64_t>(static_cast<int64_t>(count()), 1));
    case G_SHL: return count() < bits ? in(0) << count() : kAny;
    case G_LSHR: return count() < bits ? in(0) >> count() : kAny;
    case G_ADD:
      if (__builtin_add_overflow(in(0), in(1), &limit)) limit = kAny;
      return upTo(limit, std::countr_zero(in(0) | in(1)));
    case G_MUL:
      if (__builtin_mul_overflow(in(0), in(1), &limit)) limit = kAny;
      return upTo(limit, std::countr_zero(in(0)) + std::countr_zero(in(1)));
    case G_CTPOP:
    case G_CTLZ:
    case G_CTTZ: return upTo(bits);
    case G_PHI:
      for (const Operand input : inst.inputs()) limit |= possibleIn(input.value());
      return limit;
    default: return kAny;
  }
}

}  // namespace lathe::opt
