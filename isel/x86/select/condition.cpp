// Compares, and what consumes them: branches, selects and booleans. A compare is emitted right
// before each consumer, so the flags never have to outlive another instruction.

#include <bit>
#include <vector>

#include "isel/select/inline_asm.h"
#include "isel/x86/select/select.h"

namespace lathe::x86 {

using namespace mir;

namespace {

Condition conditionFor(Predicate predicate) {
  switch (predicate) {
    case Predicate::Eq:
    case Predicate::FUeq: return Condition::Equal;
    case Predicate::Ne:
    case Predicate::FOne: return Condition::NotEqual;
    case Predicate::Ugt:
    case Predicate::FOgt: return Condition::Above;
    case Predicate::Uge:
    case Predicate::FOge: return Condition::AboveOrEqual;
    case Predicate::Ult:
    case Predicate::FUlt: return Condition::Below;
    case Predicate::Ule:
    case Predicate::FUle: return Condition::BelowOrEqual;
    case Predicate::Sgt: return Condition::Greater;
    case Predicate::Sge: return Condition::GreaterOrEqual;
    case Predicate::Slt: return Condition::Less;
    case Predicate::Sle: return Condition::LessOrEqual;
    case Predicate::FOrd: return Condition::NoParity;
    case Predicate::FUno: return Condition::Parity;
    case Predicate::FOeq: return Condition::OrderedEqual;
    default: return Condition::UnorderedOrNotEqual;
  }
}

/// The count of `1 << count`.
std::optional<Value> asSingleBit(const Selector& s, Value value) {
  const std::optional<Inst> shift = s.matchSole(value, G_SHL);
  if (!shift || s.constantOf(shift->use(0)) != 1) return std::nullopt;
  return shift->use(1);
}

/// Gives the condition that holds if `lhs & rhs` is not zero.
Condition emitMaskTest(Selector& s, Value lhs, Value rhs, bool foldsInputs) {
  unsigned bytes = bytesOf(s, lhs);
  if (const std::optional<int64_t> number = s.constantOf(rhs)) {
    const uint64_t mask = *number & lowBits(8 * bytes);
    if (mask >> 32 == 0) bytes = std::min(bytes, mask >> 8 == 0 ? 1U : 4U);
    if (bytes < 8 || fitsInt32(*number)) {
      s.emit(Test, bytes, {},
             {foldsInputs ? registerOrMemory(s, lhs, bytes) : registerOrSlot(lhs),
              imm(signExtend(mask, 8 * bytes))});
      return Condition::NotEqual;
    }
    if (std::has_single_bit(mask)) {
      s.emit(Bt, 8, {}, {lhs, imm(std::countr_zero(mask))});
      return Condition::Below;
    }
  }
  for (const auto& [bit, word] : {std::pair(lhs, rhs), std::pair(rhs, lhs)}) {
    if (const std::optional<Value> count = asSingleBit(s, bit); count && bytes >= 4) {
      s.emit(Bt, bytes, {}, {word, shiftCountOf(s, *count, bytes)});
      return Condition::Below;
    }
  }
  s.emit(Test, bytes, {}, {registerOrSlot(lhs), rhs});
  return Condition::NotEqual;
}

Condition emitIntegerCompare(Selector& s, Comparison compare) {
  const auto asMemoryIfOnce = [&](Value value) {
    return compare.foldsInputs ? asMemory(s, value) : std::nullopt;
  };
  if (s.function().isConstant(compare.lhs)) compare.swap();
  const unsigned bytes = bytesOf(s, compare.lhs);
  const std::optional<Operand> number = asImm32(s, compare.rhs);
  if (const std::optional<Address> address = asMemoryIfOnce(compare.lhs)) {
    s.emit(Cmp, bytes, {}, {*address, number.value_or(compare.rhs)});
  } else if (number == imm(0)) {
    const std::optional<Inst> masked = s.matchSole(compare.lhs, G_AND);
    if (masked && isEquality(compare.predicate)) {
      const Condition isSet = emitMaskTest(s, masked->use(0), masked->use(1), compare.foldsInputs);
      return compare.predicate == Predicate::Ne ? isSet : inverted(isSet);
    }
    s.emit(Test, bytes, {}, {compare.lhs, compare.lhs});
  } else if (number) {
    s.emit(Cmp, bytes, {}, {registerOrSlot(compare.lhs), *number});
  } else if (const std::optional<Address> other = asMemoryIfOnce(compare.rhs)) {
    s.emit(Cmp, bytes, {}, {compare.lhs, *other});
  } else {
    s.emit(Cmp, bytes, {}, {compare.lhs, registerOrSlot(compare.rhs)});
  }
  return conditionFor(compare.predicate);
}

/// Unordered inputs set the flags as "below", so a predicate must treat those two outcomes alike.
Condition emitFloatCompare(Selector& s, Comparison compare) {
  using namespace outcome;
  if (holdsFor(compare.predicate, kLess) != holdsFor(compare.predicate, kUnordered)) compare.swap();
  if (swapped(compare.predicate) == compare.predicate && s.function().isConstant(compare.lhs))
    compare.swap();
  const bool isNanTest =
      compare.predicate == Predicate::FOrd || compare.predicate == Predicate::FUno;
  if (isNanTest && s.constantOf(compare.rhs) == 0) {
    s.emit(FCmp, bytesOf(s, compare.lhs), {}, {compare.lhs, compare.lhs});
  } else {
    const bool folds = compare.foldsInputs || s.function().isConstant(compare.rhs);
    s.emit(FCmp, bytesOf(s, compare.lhs), {},
           {compare.lhs, folds ? anyFloat(s, compare.rhs) : registerOrSlot(compare.rhs)});
  }
  return conditionFor(compare.predicate);
}

Condition emitCompare(Selector& s, Inst inst) {
  const Comparison compare(s, inst);
  return inst.opcode == G_ICMP ? emitIntegerCompare(s, compare) : emitFloatCompare(s, compare);
}

/// Sets the flags from an s1, and gives the condition that holds if it is set.
Condition emitCondition(Selector& s, Value flag) {
  const auto [condition, isInverted, isSole] = BareFlag(s, flag);
  Condition holds = Condition::NotEqual;
  const Opcode opcode = s.opcodeOf(condition);
  const bool isCompare = opcode == G_ICMP || opcode == G_FCMP;
  if (isCompare && s.isInCurrentLoop(condition)) {
    Comparison compare(s, s.function().defOf(condition));
    compare.foldsInputs = isSole;
    holds = opcode == G_ICMP ? emitIntegerCompare(s, compare) : emitFloatCompare(s, compare);
  } else if (const std::optional<Condition> set = flagConditionOf(s, s.function().defOf(condition));
             set && s.flagsReach(condition)) {
    s.readFlagsOf(condition);
    holds = *set;
  } else {
    s.emit(Test, 1, {}, {registerOrSlot(condition), imm(1)});
  }
  return isInverted ? inverted(holds) : holds;
}

void emitSet(Selector& s, Value result, Condition condition) {
  if (condition < Condition::OrderedEqual) return s.emit(Set, 1, {result}, {operandFor(condition)});
  const bool isBoth = condition == Condition::OrderedEqual;
  const Value equality = s.temporary(s1);
  const Value order = s.temporary(s1);
  emitSet(s, equality, isBoth ? Condition::Equal : Condition::NotEqual);
  emitSet(s, order, isBoth ? Condition::NoParity : Condition::Parity);
  s.emit(isBoth ? And : Or, 4, {tied(result)}, {equality, order});
}

void selectCompare(Selector& s, Inst inst) { emitSet(s, inst.def(), emitCompare(s, inst)); }

void selectSelect(Selector& s, Inst inst) {
  const bool isFloat = s.bankOf(inst.def()) == Bank::Fpr;
  if (isFloat && selectFloatByMask(s, inst)) return;
  Condition condition = emitCondition(s, inst.use(0));
  Value ifTrue = inst.use(1);
  Value ifFalse = inst.use(2);
  // The result replaces `ifFalse`, which had best be a value that is not needed afterwards.
  const auto isExpendable = [&](Value value) {
    return s.function().values[value].isRematerializable || !s.isDemanded(value);
  };
  const bool prefersSwap =
      isExpendable(ifTrue) && (!isExpendable(ifFalse) || s.opcodeOf(ifTrue) == G_PHI);
  if (condition == Condition::OrderedEqual ||
      (prefersSwap && condition < Condition::OrderedEqual)) {
    condition = inverted(condition);
    std::swap(ifTrue, ifFalse);
  }
  if (isFloat)
    return s.emit(FCmov, std::max(bytesOf(s, inst.def()), 16U), {tied(inst.def())},
                  {ifFalse, ifTrue, operandFor(condition)});
  s.emit(Cmov, wideBytesOf(s, inst.def()), {tied(inst.def())},
         {ifFalse, registerOrSlot(ifTrue), operandFor(condition)});
}

void selectBranch(Selector& s, Inst inst) {
  const Condition condition = emitCondition(s, inst.use(0));
  s.emit(Jcc, 0, {}, {operandFor(condition)});
}

void selectJumpTable(Selector& s, Inst inst) {
  std::vector<Operand> operands = {early(s.temporary(p0)), s.temporary(s64)};
  operands.insert(operands.end(), inst.inputs().begin(), inst.inputs().end());
  s.emit(JmpTable, 8, 2, operands);
}

}  // namespace

std::optional<Condition> flagConditionOf(const Selector& s, Inst inst) {
  if (asSignedDifference(s, inst)) return Condition::Less;
  switch (inst.opcode) {
    case G_UADDO:
    case G_UADDE:
    case G_USUBO:
    case G_USUBE: return Condition::Below;
    case G_SADDO:
    case G_SADDE:
    case G_SSUBO:
    case G_SSUBE:
    case G_SMULO:
    case G_UMULO: return Condition::Overflow;
    case G_ATOMIC_CMPXCHG_WITH_SUCCESS: return Condition::Equal;
    default: return std::nullopt;
  }
}

void emitFlagResult(Selector& s, Inst inst) {
  if (s.isDemanded(inst.def(1))) emitSet(s, inst.def(1), *flagConditionOf(s, inst));
}

void addConditionRules(isel::SelectionRules& rules) {
  rules.on({G_INLINEASM}, [](Selector& s, Inst inst) {
    selectInlineAsm(s, inst, [](Selector& s, Value result, unsigned keyword) {
      const Value flag = s.temporary(s8);
      emitSet(s, flag, static_cast<Condition>(keyword));
      s.emit(Load, 1, {result}, {flag});
    });
  });
  rules.on({G_ICMP, G_FCMP}, selectCompare);
  rules.on({G_SELECT}, selectSelect);
  rules.on({G_BRCOND}, selectBranch);
  rules.on({G_BRJT}, selectJumpTable);
  rules.on({G_BR}, selectAsIs<Jmp>);
  rules.on({G_BRINDIRECT}, selectAsIs<JmpIndirect>);
  rules.on({G_UNREACHABLE}, selectAsIs<Unreachable>);
  rules.on({G_TRAP}, selectAsIs<Ud2>);
  rules.on({G_DEBUGTRAP}, selectAsIs<Int3>);
}

}  // namespace lathe::x86
