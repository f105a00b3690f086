// Compares, and what consumes them: branches, selects and booleans. A compare is emitted right
// before each consumer, so the flags never have to outlive another instruction. The emitter drops
// those that prove needless.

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

/// A Cmp, Test, Bt or FCmp that is yet to be emitted, and the condition to read from its flags.
struct FlagTest {
  Opcode opcode;
  unsigned bytes;
  Operands lhs;
  Operands rhs;
  Condition condition;

  Condition emit(Selector& s) const {
    s.emit(opcode, bytes, {}, {lhs, rhs});
    return condition;
  }
};

/// Its condition holds if `lhs & rhs` is not zero.
FlagTest maskTest(const Selector& s, Value lhs, Value rhs, bool foldsInputs) {
  unsigned bytes = bytesOf(s, lhs);
  if (const std::optional<int64_t> number = s.constantOf(rhs)) {
    const uint64_t mask = *number & lowBits(8 * bytes);
    if (mask >> 32 == 0) bytes = std::min(bytes, mask >> 8 == 0 ? 1U : 4U);
    if (bytes < 8 || fitsInt32(*number)) {
      return {Test, bytes, foldsInputs ? registerOrMemory(s, lhs, bytes) : registerOrSlot(lhs),
              imm(signExtend(mask, 8 * bytes)), Condition::NotEqual};
    }
    if (std::has_single_bit(mask))
      return {Bt, 8, lhs, imm(std::countr_zero(mask)), Condition::Below};
  }
  for (const auto& [bit, word] : {std::pair(lhs, rhs), std::pair(rhs, lhs)}) {
    if (const std::optional<Value> count = asSingleBit(s, bit); count && bytes >= 4)
      return {Bt, bytes, word, shiftCountOf(s, *count, bytes), Condition::Below};
  }
  return {Test, bytes, registerOrSlot(lhs), rhs, Condition::NotEqual};
}

FlagTest integerTest(const Selector& s, Comparison compare) {
  const auto asMemoryIfOnce = [&](Value value) {
    return compare.foldsInputs ? asMemory(s, value) : std::nullopt;
  };
  if (s.function().isConstant(compare.lhs)) compare.swap();
  const unsigned bytes = bytesOf(s, compare.lhs);
  const Condition holds = conditionFor(compare.predicate);
  const std::optional<Operand> number = asImm32(s, compare.rhs);
  if (const std::optional<Address> address = asMemoryIfOnce(compare.lhs))
    return {Cmp, bytes, *address, number.value_or(compare.rhs), holds};
  if (number == imm(0)) {
    const std::optional<Inst> masked = s.matchSole(compare.lhs, G_AND);
    if (!masked || !isEquality(compare.predicate))
      return {Test, bytes, compare.lhs, compare.lhs, holds};
    FlagTest test = maskTest(s, masked->use(0), masked->use(1), compare.foldsInputs);
    if (compare.predicate == Predicate::Eq) test.condition = inverted(test.condition);
    return test;
  }
  if (number) return {Cmp, bytes, registerOrSlot(compare.lhs), *number, holds};
  if (const std::optional<Address> other = asMemoryIfOnce(compare.rhs))
    return {Cmp, bytes, compare.lhs, *other, holds};
  return {Cmp, bytes, compare.lhs, registerOrSlot(compare.rhs), holds};
}

/// Unordered inputs set the flags as "below", so a predicate must treat those two outcomes alike.
FlagTest floatTest(const Selector& s, Comparison compare) {
  using namespace outcome;
  if (holdsFor(compare.predicate, kLess) != holdsFor(compare.predicate, kUnordered)) compare.swap();
  if (swapped(compare.predicate) == compare.predicate && s.function().isConstant(compare.lhs))
    compare.swap();
  const unsigned bytes = bytesOf(s, compare.lhs);
  const Condition holds = conditionFor(compare.predicate);
  const bool isNanTest =
      compare.predicate == Predicate::FOrd || compare.predicate == Predicate::FUno;
  if (isNanTest && s.constantOf(compare.rhs) == 0)
    return {FCmp, bytes, compare.lhs, compare.lhs, holds};
  const bool folds = compare.foldsInputs || s.function().isConstant(compare.rhs);
  return {FCmp, bytes, compare.lhs, folds ? anyFloat(s, compare.rhs) : registerOrSlot(compare.rhs),
          holds};
}

FlagTest testFor(const Selector& s, Inst inst, bool foldsInputs) {
  Comparison compare(s, inst);
  compare.foldsInputs = foldsInputs;
  return inst.opcode == G_ICMP ? integerTest(s, compare) : floatTest(s, compare);
}

/// Whether to compare where the flag is needed. A compare with a number is repeated even within a
/// loop, since its flag would take a register just as its input does.
bool isCompareAtHand(const Selector& s, Value flag) {
  if (s.opcodeOf(flag) != G_ICMP && s.opcodeOf(flag) != G_FCMP) return false;
  return !s.isHoisted(flag) ||
         (s.opcodeOf(flag) == G_ICMP && asImm32(s, s.function().defOf(flag).use(2)));
}

/// `lhs && rhs` or `lhs || rhs`, on s1.
struct Logic {
  Value lhs;
  Value rhs;
  bool isOr = false;
};

/// Optimisers write `a && b` as `a ? b : false`, and `a || b` as `a ? true : b`.
std::optional<Logic> asLogic(const Selector& s, Inst inst) {
  if (inst.opcode == G_AND || inst.opcode == G_OR)
    return Logic{inst.use(0), inst.use(1), inst.opcode == G_OR};
  if (inst.opcode != G_SELECT) return std::nullopt;
  if (s.constantOf(inst.use(2)) == 0) return Logic{inst.use(0), inst.use(1), false};
  if (s.constantOf(inst.use(1)) == -1) return Logic{inst.use(0), inst.use(2), true};
  return std::nullopt;
}

std::optional<Logic> asFoldedLogic(const Selector& s, const BareFlag& flag) {
  if (!flag.isSole || !s.isInCurrentLoop(flag.value)) return std::nullopt;
  return asLogic(s, s.function().defOf(flag.value));
}

/// Clears the zero flag if the s1, which is in a register or is made of two that are, is set.
void emitBooleanTest(Selector& s, const BareFlag& flag) {
  const std::optional<Logic> logic = asFoldedLogic(s, flag);
  const int cleanCount =
      logic ? (isCleanBoolean(s, logic->lhs) ? 1 : 0) + (isCleanBoolean(s, logic->rhs) ? 1 : 0) : 0;
  if (!logic || cleanCount < (logic->isOr ? 2 : 1)) {
    s.emit(Test, 1, {}, {registerOrSlot(flag.value), imm(1)});
  } else if (logic->isOr) {
    s.emit(Or, 1, {tied(s.temporary(s1))}, {logic->lhs, registerOrSlot(logic->rhs)});
  } else {
    s.emit(Test, 1, {}, {registerOrSlot(logic->lhs), logic->rhs});
  }
}

/// Sets the flags from an s1, and gives the condition that holds if it is set.
Condition emitCondition(Selector& s, Value flag) {
  const BareFlag bare(s, flag);
  const auto [condition, isInverted, isSole] = bare;
  Condition holds = Condition::NotEqual;
  if (isCompareAtHand(s, condition)) {
    holds = testFor(s, s.function().defOf(condition), isSole).emit(s);
  } else if (const std::optional<Condition> set = flagConditionOf(s, s.function().defOf(condition));
             set && s.flagsReach(condition)) {
    s.readFlagsOf(condition);
    holds = *set;
  } else {
    emitBooleanTest(s, bare);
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

void selectCompare(Selector& s, Inst inst) {
  emitSet(s, inst.def(), testFor(s, inst, s.hasOneUse(inst.def())).emit(s));
}

void selectSelect(Selector& s, Inst inst) {
  const bool isFloat = s.bankOf(inst.def()) == Bank::Fpr;
  if (isFloat && selectFloatByMask(s, inst)) return;
  if (const auto logic = s.typeOf(inst.def()) == s1 ? asLogic(s, inst) : std::nullopt) {
    return s.emit(logic->isOr ? Or : And, 4, {tied(inst.def())},
                  {logic->lhs, registerOrSlot(logic->rhs)});
  }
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

/// Two branches take fewer instructions than two booleans. But where a loop may go either way, one
/// branch is mispredicted less often than two.
bool prefersOneBranch(const Selector& s) {
  constexpr float kBiased = 0.25F;
  const List<Edge>& edges = s.function().blocks[s.block()].successors;
  return s.isInLoop() && std::min(edges[0].probability, edges[1].probability) > kBiased;
}

/// Branches on `a && b` or `a || b` twice. False if that does not apply.
bool selectShortCircuit(Selector& s, Value flag) {
  const BareFlag whole(s, flag);
  std::optional<Logic> logic = asFoldedLogic(s, whole);
  if (!logic) return false;
  if (!isCompareAtHand(s, BareFlag(s, logic->rhs).value)) std::swap(logic->lhs, logic->rhs);
  const BareFlag second(s, logic->rhs);
  if (!isCompareAtHand(s, second.value)) return false;
  if (s.opcodeOf(second.value) == G_ICMP && prefersOneBranch(s)) return false;

  const Condition first = emitCondition(s, logic->lhs);
  const FlagTest test = testFor(s, s.function().defOf(second.value), second.isSole);
  const bool isEither = logic->isOr;
  s.emit(static_cast<Opcode>(JccCmp + (test.opcode - Cmp)), test.bytes, {},
         {imm(isEither != whole.isInverted ? 0 : 1), operandFor(isEither ? first : inverted(first)),
          test.lhs, test.rhs,
          operandFor(second.isInverted != whole.isInverted ? inverted(test.condition)
                                                           : test.condition)});
  return true;
}

/// `if (--*count == 0)` takes its flags from the update in memory. False if that does not apply.
bool selectBranchOnUpdate(Selector& s, Value flag) {
  const std::optional<Inst> compare = s.matchSole(flag, G_ICMP);
  if (!compare || s.function().values[compare->use(1)].uses != 2 ||
      s.constantOf(compare->use(2)) != 0 || s.typeOf(compare->use(1)) == s1) {
    return false;
  }
  const Predicate predicate = compare->input(0).predicate();
  const InstId store = s.storeAtHand();
  if ((!isEquality(predicate) && predicate != Predicate::Slt) || !store ||
      s.function().insts[store].use(0) != compare->use(1) || !selectUpdateInMemory(s, store)) {
    return false;
  }
  s.absorb(store);
  s.emit(Jcc, 0, {},
         {operandFor(isEquality(predicate) ? conditionFor(predicate) : Condition::Sign)});
  return true;
}

void selectIndirectJump(Selector& s, Inst inst) {
  const std::optional<Address> address = asMemory(s, inst.use(0));
  s.emit(JmpIndirect, 8, {}, {address ? Operands(*address) : inst.use(0)});
}

void selectBranch(Selector& s, Inst inst) {
  if (selectBranchOnUpdate(s, inst.use(0)) || selectShortCircuit(s, inst.use(0))) return;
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
  rules.on({G_BRINDIRECT}, selectIndirectJump);
  rules.on({G_UNREACHABLE}, selectAsIs<Unreachable>);
  rules.on({G_TRAP}, selectAsIs<Ud2>);
  rules.on({G_DEBUGTRAP}, selectAsIs<Int3>);
}

}  // namespace lathe::x86
