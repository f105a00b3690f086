// Selectors, and parts of them, that differ between the CPUs only in their opcodes.
#pragma once

#include <algorithm>

#include "isel/select/matchers.h"
#include "mir/text/text.h"
#include "support/error.h"

namespace lathe::isel {

template <mir::Opcode kOpcode>
void selectAsIs(Selector& s, mir::Inst inst) {
  s.emit(kOpcode, inst.operandCount == 0 ? 0 : 8, 0, inst.operands());
}

using Materialize = mir::Value (*)(Selector&, mir::Value);

/// `kAddressOf` takes an address, and `kLoadGot` a symbol and an offset.
template <mir::Opcode kUndefined, mir::Opcode kAddressOf, mir::Opcode kLoadGot, Materialize kNumber,
          Materialize kInFloatBank>
mir::Value materialize(Selector& s, mir::Value value, mir::Bank bank) {
  using namespace mir;
  const Inst leaf = s.function().defOf(value);
  const Type type = s.typeOf(value);
  if (type.bits() > 64) bank = Bank::Fpr;
  if (leaf.opcode == G_IMPLICIT_DEF) return s.rematerializable(kUndefined, 0, type, bank, {});
  if (bank == Bank::Fpr) return kInFloatBank(s, value);
  if (s.constantOf(value)) return kNumber(s, value);
  if (leaf.opcode != G_GLOBAL_VALUE && leaf.opcode != G_FRAME_INDEX) {
    fail("cannot select '", print(s.function(), leaf), "'");
  }
  const Operand target = leaf.input(0);
  if (target.is(OperandKind::Symbol) && !s.isNear(target.symbol())) {
    return s.rematerializable(kLoadGot, 8, p0, Bank::Gpr, leaf.inputs());
  }
  const Operands address = Address{.base = target, .displacement = leaf.input(1).imm()};
  return s.rematerializable(kAddressOf, 8, p0, Bank::Gpr, address.items());
}

/// `kKeep` has no code, and reads its operand from wherever that is.
template <mir::Opcode kKeep>
void selectBarrier(Selector& s, mir::Inst inst) {
  for (const mir::Operand input : inst.inputs()) {
    if (!s.function().values[input.value()].isRematerializable)
      s.emit(kKeep, 0, {}, {registerOrSlot(input.value())});
  }
}

template <mir::Opcode kRead>
void selectStackSave(Selector& s, mir::Inst inst) {
  s.emit(kRead, 8, {inst.def()}, {});
}

template <mir::Opcode kWrite>
void selectStackRestore(Selector& s, mir::Inst inst) {
  s.function().attributes.keepsFramePointer = true;
  s.emit(kWrite, 8, {}, {inst.use(0)});
}

/// Rounds `value + extra` down to a multiple of `alignment`.
using RoundDown = void (*)(Selector&, mir::Value result, mir::Value value, int32_t extra,
                           int32_t alignment);

/// `kAllocate` takes a size in whole 16 bytes, and gives memory that is aligned to 16.
template <mir::Opcode kAllocate, RoundDown kRoundDown>
void selectStackAllocate(Selector& s, mir::Inst inst) {
  constexpr int32_t kStackAlignment = 16;
  s.function().attributes.keepsFramePointer = true;
  const int32_t alignment = std::max(inst.input(1).imm(), kStackAlignment);
  const mir::Value size = s.temporary(mir::s64);
  kRoundDown(s, size, inst.use(0), alignment - 1, kStackAlignment);
  const mir::Value memory = alignment == kStackAlignment ? inst.def() : s.temporary(mir::p0);
  s.emit(kAllocate, 8, {memory}, {size});
  if (memory != inst.def()) kRoundDown(s, inst.def(), memory, alignment - 1, alignment);
}

/// The legalizer compares wide signed numbers as unsigned ones with their signs flipped. For the
/// last link of such a subtraction, this is the link without the flips: its "less" is that borrow.
inline std::optional<Binary> asSignedDifference(const Selector& s, mir::Inst inst) {
  if (inst.opcode != mir::G_USUBE) return std::nullopt;
  const auto unflipped = [&](mir::Value value) -> mir::Value {
    if (const std::optional<int64_t> number = s.constantOf(value)) {
      return s.function().constant(mir::s64, *number ^ INT64_MIN);
    }
    const std::optional<mir::Inst> flip = s.match(value, mir::G_XOR);
    return flip && s.constantOf(flip->use(1)) == INT64_MIN ? flip->use(0) : mir::Value();
  };
  Binary link(inst);
  const bool hasFlip = s.match(link.lhs, mir::G_XOR) || s.match(link.rhs, mir::G_XOR);
  if (!hasFlip || s.typeOf(link.result) != mir::s64) return std::nullopt;
  link.lhs = unflipped(link.lhs);
  link.rhs = unflipped(link.rhs);
  return link.lhs && link.rhs ? std::optional(link) : std::nullopt;
}

/// The two results of one division; either is none if it is not needed.
struct Division {
  /// None if an earlier division of the same numbers will give this one's result.
  static std::optional<Division> of(Selector& s, mir::Inst inst) {
    using namespace mir;
    const bool isSigned = inst.opcode == G_SDIV || inst.opcode == G_SREM;
    const Opcode divide = isSigned ? G_SDIV : G_UDIV;
    const Opcode remainder = isSigned ? G_SREM : G_UREM;
    if (s.deferToTwin(inst.opcode == divide ? remainder : divide)) return std::nullopt;
    const Value other = s.deferredTo(inst.def()).result;
    return inst.opcode == divide ? Division{isSigned, inst.def(), other}
                                 : Division{isSigned, other, inst.def()};
  }

  mir::Opcode extension() const { return isSigned ? mir::G_SEXT : mir::G_ZEXT; }

  bool isSigned;
  mir::Value quotient;
  mir::Value remainder;
};

/// A narrow constant, extended to 32 bits; none for any other value.
inline mir::Value extendedConstant(Selector& s, mir::Opcode extension, mir::Value value) {
  const std::optional<int64_t> number = s.constantOf(value);
  if (!number) return {};
  const uint64_t mask = extension == mir::G_ZEXT ? lowBits(s.typeOf(value).bits()) : ~uint64_t{0};
  return s.function().constant(mir::s32, static_cast<int64_t>(*number & mask));
}

}  // namespace lathe::isel
