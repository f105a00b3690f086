// Turns generic values into the operands of machine instructions. Selectors say what an instruction
// reads; this brings each input into a form that its encoding allows, copying where it must.
#pragma once

#include <initializer_list>
#include <optional>

#include "isel/amdgpu/machine.h"
#include "isel/select/selector.h"

namespace lathe::amdgpu {

using isel::Selector;

/// What an instruction reads: a value, one word of a pair, a named register or a constant.
struct Source {
  /// None for a constant.
  mir::Operand place;
  int64_t bits = 0;
  uint8_t units = 1;
  bool isVector = false;
  /// kNegated and kAbsolute.
  uint8_t modifiers = 0;

  static Source constant(int64_t bits, unsigned units = 1) {
    return {.bits = units == 1 ? static_cast<int32_t>(bits) : bits,
            .units = static_cast<uint8_t>(units)};
  }
  static Source named(mir::Reg reg, unsigned units = 1) {
    return {.place = reg, .units = static_cast<uint8_t>(units)};
  }
  bool isConstant() const { return place.is(mir::OperandKind::None); }
  Source negated() const {
    Source other = *this;
    other.modifiers ^= kNegated;
    return other;
  }
};

inline const Gpu& gpuOf(const Selector& s) { return gpuOf(s.function()); }
inline bool isVector(const Selector& s, mir::Value value) {
  return s.bankOf(value) == mir::Bank::Vector;
}
/// An s1 takes the registers of a lane mask.
unsigned unitsOf(const Selector& s, mir::Value value);

/// The value's definition, if it has this opcode and its inputs are still what it read. They are
/// not once the lanes have left its loop, where other lanes may have gone round again.
std::optional<mir::Inst> open(const Selector& s, mir::Value value, mir::Opcode opcode);
/// The bits that may be set in an integer of up to 64.
uint64_t possibleIn(const Selector& s, mir::Value value);
/// No bit from this one up is set.
inline unsigned activeBitsOf(const Selector& s, mir::Value value) {
  return std::bit_width(possibleIn(s, value));
}

/// Emits the instructions for an address, so ask before setting SCC.
Source sourceOf(Selector& s, mir::Value value);
/// The same, with a negation or absolute value folded in.
Source floatSourceOf(Selector& s, mir::Value value);
/// The lower (0) or upper (1) half of 64 or 128 bits.
Source halfOf(Selector& s, mir::Value value, unsigned half);
Source halfOf(Selector& s, const Source& whole, unsigned half);

/// A value or part of one in that bank. Only the first active lane gets from Vector to Scalar.
mir::Operand inBank(Selector& s, mir::Bank bank, const Source& source);
/// The same, but never a part.
mir::Value wholeInBank(Selector& s, mir::Bank bank, const Source& source);
/// Defines `result`, in its own bank, as a copy.
void emitCopy(Selector& s, mir::Value result, const Source& source);
void emitSequence(Selector& s, mir::Value result, const Source& low, const Source& high);
/// Defines `result` as the registers of a tuple from `first` on.
void emitPart(Selector& s, mir::Value result, mir::Value tuple, unsigned first);

mir::Value temporaryFor(Selector& s, mir::Bank bank, unsigned units = 1);

/// The inputs of one instruction.
struct Inputs {
  std::array<mir::Operand, 3> operands;
  uint8_t count = 0;
  uint8_t variant = 0;

  std::span<const mir::Operand> items() const { return std::span(operands).first(count); }
};

Inputs inputsFor(Selector& s, mir::Opcode opcode, std::span<const Source> sources);
/// A scalar or vector ALU instruction. A vector one may have a scalar result, which is then read
/// from its first lane. If the row reads its result, the last source is the old value. `extra`
/// follows the inputs.
void emit(Selector& s, mir::Opcode opcode, std::initializer_list<mir::Operand> defs,
          std::span<const Source> sources, std::optional<mir::Operand> extra = std::nullopt);
inline void emit(Selector& s, mir::Opcode opcode, std::initializer_list<mir::Operand> defs,
                 std::initializer_list<Source> sources) {
  emit(s, opcode, defs, std::span(sources));
}
/// The same into a new value, in the bank that the instruction writes.
Source compute(Selector& s, mir::Opcode opcode, std::initializer_list<Source> sources);

/// For `SelectionRules::materialize`.
mir::Value materialize(Selector& s, mir::Value value, mir::Bank bank);

}  // namespace lathe::amdgpu
