// The part of the Expander that spells out atomic updates. asmjit has an id for each combination of
// operation, ordering and size, where the instructions have a field for each, so these are words.

#include <bit>

#include "isel/aarch64/emit/expander.h"
#include "isel/select/operands.h"

namespace lathe::aarch64 {

using namespace mir;
using isel::imm;

namespace {

/// The instructions that access one cell with one ordering.
class Cell {
 public:
  Cell(Operand pointer, unsigned bytes, Operand order)
      : common_(static_cast<uint32_t>(std::countr_zero(bytes)) << 30 | field(pointer, 5)),
        acquires_(order != operandFor(Order::Relaxed) && order != operandFor(Order::Release)),
        releases_(order != operandFor(Order::Relaxed) && order != operandFor(Order::Acquire)) {}

  /// With `high`, these two access a pair.
  uint32_t loadExclusive(Operand data, Operand high = {}) const {
    return common_ | 0x0840'0000 | secondOf(high) | field(xzr, 16) | bit(acquires_, 15) |
           field(data, 0);
  }
  uint32_t storeExclusive(Operand status, Operand data, Operand high = {}) const {
    return common_ | 0x0800'0000 | secondOf(high) | field(status, 16) | bit(releases_, 15) |
           field(data, 0);
  }
  uint32_t update(Opcode opcode, Operand value, Operand old) const {
    return common_ | 0x3820'0000 | bit(acquires_, 23) | bit(releases_, 22) | field(value, 16) |
           static_cast<uint32_t>(opcode - AtomicAdd) << 12 | field(old, 0);
  }
  uint32_t compareAndSwap(Operand expected, Operand replacement) const {
    return common_ | 0x08a0'7c00 | bit(acquires_, 22) | field(expected, 16) | bit(releases_, 15) |
           field(replacement, 0);
  }

 private:
  static uint32_t field(Operand reg, unsigned at) { return codeOf(asGeneral(reg.reg())) << at; }
  static uint32_t bit(bool isSet, unsigned at) { return isSet ? 1U << at : 0; }
  static uint32_t secondOf(Operand high) {
    return high.is(OperandKind::None) ? field(xzr, 10) : bit(true, 21) | field(high, 10);
  }

  uint32_t common_;
  bool acquires_;
  bool releases_;
};

/// When a minimum or maximum takes the value, after that has been compared with the old one.
Condition conditionToReplace(Opcode opcode) {
  switch (rowOf(opcode)) {
    case Row::AtomicMax: return Condition::Gt;
    case Row::AtomicMin: return Condition::Lt;
    case Row::AtomicUmax: return Condition::Hi;
    default: return Condition::Lo;
  }
}

}  // namespace

/// Of `narrow`, only the low `bytes` count.
void Expander::putCompare(Operand whole, Operand narrow, unsigned bytes, bool isSigned) {
  if (bytes >= 4) return encoder_.put(Cmp, bytes, {whole, narrow});
  encoder_.put(Cmp, 4, {whole, narrow, operandFor(extensionOf(bytes, isSigned)), imm(0)});
}

void Expander::expandAtomicUpdate(Inst inst) {
  const unsigned wide = std::max<unsigned>(inst.bytes(), 4);
  const Operand old = inst.first[0];
  const Operand value = inst.input(1);
  const Cell cell(inst.input(0), inst.bytes(), inst.input(2));
  if (function_->attributes.features.contains(Feature::Lse)) {
    return encoder_.putWord(cell.update(inst.opcode, value, old));
  }
  const uint32_t retry = encoder_.offset();
  encoder_.putWord(cell.loadExclusive(old));
  if (inst.opcode <= AtomicOr) {
    constexpr std::array kOperations = {Add, Bic, Eor, Orr};
    encoder_.put(kOperations[inst.opcode - AtomicAdd], wide, {x16, old, value});
  } else if (inst.opcode != AtomicSwap) {
    putCompare(value, old, inst.bytes(), inst.opcode <= AtomicMin);
    encoder_.put(Csel, wide, {x16, value, old, operandFor(conditionToReplace(inst.opcode))});
  }
  encoder_.putWord(cell.storeExclusive(x17, inst.opcode == AtomicSwap ? value : x16));
  putBranchBack(Branch::ifZero(x17, 4).inverted(), retry);
}

/// Leaves the flags equal if it stored.
void Expander::expandCompareExchange(Inst inst) {
  const unsigned bytes = inst.bytes();
  const Operand old = inst.first[0];
  const Operand expected = inst.input(1);
  const Cell cell(inst.input(0), bytes, inst.input(3));
  if (function_->attributes.features.contains(Feature::Lse)) {
    encoder_.put(Mov, std::max(bytes, 4U), {old, expected});
    encoder_.putWord(cell.compareAndSwap(old, inst.input(2)));
    return putCompare(old, expected, bytes, false);
  }
  const uint32_t retry = encoder_.offset();
  encoder_.putWord(cell.loadExclusive(old));
  putCompare(old, expected, bytes, false);
  encoder_.putWord(Branch::on(Condition::Ne).to(12));
  encoder_.putWord(cell.storeExclusive(x17, inst.input(2)));
  putBranchBack(Branch::ifZero(x17, 4).inverted(), retry);
}

/// Only a store that succeeds shows that the pair was read at once, so a failed comparison stores
/// what it found.
void Expander::expandPairUpdate(Inst inst) {
  const Operand low = inst.first[0];
  const Operand high = inst.first[1];
  const Reg status = inst.first[2].reg();
  const Cell cell(inst.input(0), 8, operandFor(Order::Both));
  const uint32_t retry = encoder_.offset();
  encoder_.putWord(cell.loadExclusive(low, high));
  if (inst.opcode == AddPair) {
    encoder_.put(Adds, 8, {x16, low, inst.input(1)});
    encoder_.put(Adcs, 8, {x17, high, inst.input(2)});
  } else if (inst.opcode == CompareExchangePair) {
    const Operand ifEqual = operandFor(Condition::Eq);
    encoder_.put(Cmp, 8, {low, inst.input(1)});
    encoder_.put(Ccmp, 8, {high, inst.input(2), imm(0), ifEqual});
    encoder_.put(Csel, 8, {x16, inst.input(3), low, ifEqual});
    encoder_.put(Csel, 8, {x17, inst.input(4), high, ifEqual});
  }
  encoder_.putWord(inst.opcode == SwapPair
                       ? cell.storeExclusive(status, inst.input(1), inst.input(2))
                       : cell.storeExclusive(status, x16, x17));
  putBranchBack(Branch::ifZero(status, 4).inverted(), retry);
}

}  // namespace lathe::aarch64
