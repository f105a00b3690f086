// What the selectors of both CPUs ask of generic code. Every matcher is pure.
#pragma once

#include <array>
#include <optional>
#include <utility>

#include "isel/legalize/vector/constants.h"
#include "isel/select/selector.h"

namespace lathe::isel {

/// The operand size for a value. An s1 is held in a byte.
inline unsigned bytesOf(const Selector& s, mir::Value value) { return s.typeOf(value).bytes(); }
/// The same, for an operation whose low bits do not depend on higher ones: 4 or 8.
inline unsigned wideBytesOf(const Selector& s, mir::Value value) {
  return bytesOf(s, value) == 8 ? 8 : 4;
}

struct Binary {
  explicit Binary(mir::Inst inst) : result(inst.def()), lhs(inst.use(0)), rhs(inst.use(1)) {}

  /// For an operation that does not mind: a load that can fold goes on the right.
  Binary commuted(const Selector& s) const {
    Binary other = *this;
    if (s.matchLoad(lhs) && !s.function().isConstant(rhs)) std::swap(other.lhs, other.rhs);
    return other;
  }

  mir::Value result;
  mir::Value lhs;
  mir::Value rhs;
};

struct Comparison {
  Comparison(const Selector& s, mir::Inst inst)
      : predicate(inst.input(0).predicate()),
        lhs(inst.use(1)),
        rhs(inst.use(2)),
        foldsInputs(s.hasOneUse(inst.def())) {}

  void swap() {
    predicate = swapped(predicate);
    std::swap(lhs, rhs);
  }

  mir::Predicate predicate;
  mir::Value lhs;
  mir::Value rhs;
  /// False if the compare is emitted more than once, which would repeat what is folded into it.
  bool foldsInputs;
};

/// An s1 without the negations around it.
struct BareFlag {
  BareFlag(const Selector& s, mir::Value flag);

  mir::Value value;
  bool isInverted = false;
  /// Nothing else uses the value or one of its negations.
  bool isSole;
};

/// A constant as a register should hold it: an s1 is 0 or 1.
inline std::optional<int64_t> asNumber(const Selector& s, mir::Value value) {
  const std::optional<int64_t> number = s.constantOf(value);
  return number && s.typeOf(value) == mir::s1 ? *number & 1 : number;
}
/// The bits of a rematerializable value, with zeros above it and for what is undefined.
VectorBits contentsOf(const Selector& s, mir::Value constant);
/// The same for one of up to 128 bits.
inline std::array<uint64_t, 2> wordsOf(const Selector& s, mir::Value constant) {
  const VectorBits bits = contentsOf(s, constant);
  return {bits.words[0], bits.words[1]};
}
/// The input of a bitwise not that may be folded.
std::optional<mir::Value> asComplement(const Selector& s, mir::Value value);
/// The symbol that a call can name.
std::optional<mir::Operand> asDirectCallee(const Selector& s, mir::Value callee);
/// Looks through operations that keep the bits of a shift count that the CPU reads.
mir::Value shiftCountOf(const Selector& s, mir::Value count, unsigned bytes);

/// A float constant in read-only memory.
inline Address literalAddress(const Selector& s, std::span<const uint64_t> words) {
  return {s.function().addLiteral(words)};
}

}  // namespace lathe::isel
