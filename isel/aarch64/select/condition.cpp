// Compares, and what consumes them: branches, selects and booleans. A compare is emitted right
// before each consumer, and those joined by `and` and `or` become conditional compares.

#include <array>
#include <bit>

#include "isel/aarch64/immediates.h"
#include "isel/aarch64/select/select.h"
#include "isel/select/inline_asm.h"

namespace lathe::aarch64 {

using namespace mir;

namespace {

constexpr int kLongestChain = 6;

/// A float compare sets C and V for unordered inputs, and N for less.
Condition conditionFor(Predicate predicate) {
  switch (predicate) {
    case Predicate::Eq:
    case Predicate::FOeq:
    case Predicate::FUeq: return Condition::Eq;
    case Predicate::Ugt:
    case Predicate::FUgt: return Condition::Hi;
    case Predicate::Uge: return Condition::Hs;
    case Predicate::Ult: return Condition::Lo;
    case Predicate::Ule:
    case Predicate::FOle: return Condition::Ls;
    case Predicate::Sgt:
    case Predicate::FOgt: return Condition::Gt;
    case Predicate::Sge:
    case Predicate::FOge: return Condition::Ge;
    case Predicate::Slt:
    case Predicate::FUlt: return Condition::Lt;
    case Predicate::Sle:
    case Predicate::FUle: return Condition::Le;
    case Predicate::FOlt: return Condition::Mi;
    case Predicate::FUge: return Condition::Pl;
    case Predicate::FOrd: return Condition::Vc;
    case Predicate::FUno: return Condition::Vs;
    default: return Condition::Ne;
  }
}

/// No condition tells these two after one compare.
bool takesUnorderedAsEqual(Predicate predicate) {
  return predicate == Predicate::FUeq || predicate == Predicate::FOne;
}

/// Flags, as N, Z, C and V from bit 3 down, for which a condition holds.
Operand flagsSatisfying(Condition condition) {
  constexpr int kN = 8;
  constexpr int kZ = 4;
  constexpr int kC = 2;
  constexpr int kV = 1;
  constexpr std::array kFlags = {kZ, 0, kC, 0, kN, 0, kV, 0, kC, 0, 0, kN, 0, kZ};
  return imm(kFlags[static_cast<size_t>(condition)]);
}

bool isCompare(Opcode opcode) { return opcode == G_ICMP || opcode == G_FCMP; }

Comparison withConstantOnRight(const Selector& s, Inst inst) {
  Comparison compare(s, inst);
  if (s.function().isConstant(compare.lhs)) compare.swap();
  return compare;
}

Opcode extensionFor(Predicate predicate) { return isSigned(predicate) ? G_SEXT : G_ZEXT; }

/// Sets Z if an integer is zero, where that takes in a mask or saves an extension.
bool emitTest(Selector& s, Value value) {
  const unsigned bytes = wideBytesOf(s, value);
  if (const std::optional<Inst> masked = s.matchSole(value, G_AND)) {
    const std::optional<uint64_t> mask = asUnsigned(s, masked->use(1));
    if (mask && isLogicalImmediate(*mask, bytes)) {
      s.emit(Tst, bytes, {}, {masked->use(0), numberOperand(s, *mask, bytes)});
      return true;
    }
    if (bitsOf(s, value) >= 32 || s.hasZerosAbove(value)) {
      s.emit(Tst, bytes, {}, {masked->use(0), masked->use(1)});
      return true;
    }
  }
  if (bitsOf(s, value) >= 32 || s.hasZerosAbove(value)) return false;
  s.emit(Tst, 4, {}, {value, imm(lowBits(bitsOf(s, value)))});
  return true;
}

Condition emitIntegerCompare(Selector& s, Comparison compare) {
  if (isEquality(compare.predicate) && s.constantOf(compare.rhs) == 0 && emitTest(s, compare.lhs)) {
    return conditionFor(compare.predicate);
  }
  const unsigned narrow = bytesOf(s, compare.lhs);
  const unsigned bytes = std::max(narrow, 4U);
  const Opcode extension = extensionFor(compare.predicate);
  if (s.function().isConstant(compare.rhs)) {
    const Value lhs = extendedTo32(s, extension, compare.lhs);
    const Value rhs = extendedTo32(s, extension, compare.rhs);
    const auto number = static_cast<uint64_t>(*s.constantOf(rhs));
    if (isArithmeticImmediate(number)) {
      s.emit(Cmp, bytes, {}, {lhs, imm(number)});
    } else if (isArithmeticImmediate(-number)) {
      s.emit(Cmn, bytes, {}, {lhs, imm(-number)});
    } else {
      s.emit(Cmp, bytes, {}, {lhs, rhs});
    }
  } else if (narrow < 4) {
    if (extension == G_ZEXT && s.hasZerosAbove(compare.rhs)) compare.swap();
    const Value lhs = extendedTo32(s, extension, compare.lhs);
    const bool isExtended = extension == G_ZEXT && s.hasZerosAbove(compare.rhs);
    const Modified rhs = {compare.rhs, extensionOf(narrow, extension == G_SEXT)};
    s.emit(Cmp, 4, {}, {lhs, isExtended ? Operands(compare.rhs) : rhs});
  } else {
    if (asShiftedOrExtended(s, compare.lhs)) compare.swap();
    const std::optional<Modified> modified = asShiftedOrExtended(s, compare.rhs);
    s.emit(Cmp, bytes, {}, {compare.lhs, modified ? Operands(*modified) : compare.rhs});
  }
  return conditionFor(compare.predicate);
}

Condition emitFloatCompare(Selector& s, const Comparison& compare) {
  const unsigned bytes = bytesOf(s, compare.lhs);
  const bool isZero = s.constantOf(compare.rhs) == 0;
  s.emit(FCmp, bytes, {}, {compare.lhs, isZero ? imm(0) : compare.rhs});
  if (takesUnorderedAsEqual(compare.predicate)) {
    s.emit(FCcmp, bytes, {},
           {compare.lhs, compare.rhs, flagsSatisfying(Condition::Eq), operandFor(Condition::Vc)});
  }
  return conditionFor(compare.predicate);
}

Condition emitCompare(Selector& s, Inst inst) {
  const Comparison compare = withConstantOnRight(s, inst);
  return inst.opcode == G_ICMP ? emitIntegerCompare(s, compare) : emitFloatCompare(s, compare);
}

/// `first` and, or else or, a compare. Either may be negated.
struct Conjunction {
  Value first;
  bool invertsFirst = false;
  Inst compare;
  bool isOr = false;
};

std::optional<Inst> asChainable(const Selector& s, Value value) {
  if (const std::optional<Inst> compare = s.matchSole(value, G_ICMP)) return compare;
  const std::optional<Inst> compare = s.matchSole(value, G_FCMP);
  return compare && !takesUnorderedAsEqual(compare->input(0).predicate()) ? compare : std::nullopt;
}

/// Optimisers write `a && b` as `a ? b : false`.
std::optional<Conjunction> asConjunction(const Selector& s, Inst inst) {
  Conjunction found = {inst.use(0), false, inst, inst.opcode == G_OR};
  Value second = inst.use(1);
  if (inst.opcode == G_SELECT) {
    const bool choosesConstant = s.function().isConstant(second);
    const std::optional<int64_t> constant = s.constantOf(inst.use(choosesConstant ? 1 : 2));
    if (!constant) return std::nullopt;
    if (choosesConstant) second = inst.use(2);
    found.isOr = *constant != 0;
    found.invertsFirst = choosesConstant != found.isOr;
  } else if (inst.opcode != G_AND && inst.opcode != G_OR) {
    return std::nullopt;
  }
  if (!asChainable(s, second) && !found.invertsFirst) std::swap(found.first, second);
  const std::optional<Inst> compare = asChainable(s, second);
  if (!compare) return std::nullopt;
  found.compare = *compare;
  return found;
}

std::optional<Conjunction> asFoldedConjunction(const Selector& s, const BareFlag& flag) {
  const Opcode opcode = s.opcodeOf(flag.value);
  if (opcode != G_AND && opcode != G_OR && opcode != G_SELECT) return std::nullopt;
  if (!flag.isSole || !s.isInCurrentLoop(flag.value)) return std::nullopt;
  return asConjunction(s, s.function().defOf(flag.value));
}

Condition emitChain(Selector& s, Value flag, int room);

/// The compare runs only if the first condition does not settle the result.
Condition emitConjunction(Selector& s, const Conjunction& both, int room) {
  const Condition first = emitChain(s, both.first, room - 1);
  const Comparison compare = withConstantOnRight(s, both.compare);
  const Condition holds = conditionFor(compare.predicate);
  const Operand guard = operandFor(both.isOr != both.invertsFirst ? inverted(first) : first);
  const Operand otherwise = flagsSatisfying(both.isOr ? holds : inverted(holds));
  if (isFloat(compare.predicate)) {
    s.emit(FCcmp, bytesOf(s, compare.lhs), {}, {compare.lhs, compare.rhs, otherwise, guard});
    return holds;
  }
  const Value lhs = extendedTo32(s, extensionFor(compare.predicate), compare.lhs);
  const Value rhs = extendedTo32(s, extensionFor(compare.predicate), compare.rhs);
  const int64_t number = s.constantOf(rhs).value_or(INT64_MAX);
  const bool isSmall = number > -32 && number < 32;
  s.emit(isSmall && number < 0 ? Ccmn : Ccmp, wideBytesOf(s, lhs), {},
         {lhs, isSmall ? imm(std::abs(number)) : rhs, otherwise, guard});
  return holds;
}

/// None, and no code, if the flag is best read from its register.
std::optional<Condition> emitFlags(Selector& s, const BareFlag& flag, int room) {
  const Opcode opcode = s.opcodeOf(flag.value);
  if (isCompare(opcode) && !s.isHoisted(flag.value)) {
    return emitCompare(s, s.function().defOf(flag.value));
  }
  if (const auto both = room > 0 ? asFoldedConjunction(s, flag) : std::nullopt) {
    return emitConjunction(s, *both, room);
  }
  const std::optional<Condition> set = flagConditionOf(s, s.function().defOf(flag.value));
  if (!set || !s.flagsReach(flag.value)) return std::nullopt;
  s.readFlagsOf(flag.value);
  return set;
}

Condition emitChain(Selector& s, Value flag, int room) {
  const BareFlag bare(s, flag);
  std::optional<Condition> holds = emitFlags(s, bare, room);
  if (!holds) {
    const BitField bit = lowBitsOf(s, bare.value, 1);
    s.emit(Tst, bit.bytes(), {},
           {bit.source, numberOperand(s, uint64_t{1} << bit.first, bit.bytes())});
    holds = Condition::Ne;
  }
  return bare.isInverted ? inverted(*holds) : *holds;
}

void emitSet(Selector& s, Value result, Condition condition) {
  s.emit(Csinc, 4, {result}, {xzr, xzr, operandFor(inverted(condition))});
}

void selectCompare(Selector& s, Inst inst) { emitSet(s, inst.def(), emitCompare(s, inst)); }

/// The second input of `csel`, or of a relative that adds one to it, inverts it or negates it.
struct Alternative {
  Opcode opcode;
  Operand input;
};

Alternative alternativeFor(const Selector& s, Value value, Value other) {
  if (const std::optional<int64_t> number = asNumber(s, value)) {
    if (*number >= -1 && *number <= 1)
      return {*number == 0 ? Csel : *number == 1 ? Csinc : Csinv, xzr};
    if (*number != INT64_MIN && s.constantOf(other) == *number - 1) return {Csinc, other};
  } else if (const auto sum = s.matchSole(value, G_ADD); sum && s.constantOf(sum->use(1)) == 1) {
    return {Csinc, sum->use(0)};
  } else if (const auto sub = s.matchSole(value, G_SUB); sub && s.constantOf(sub->use(0)) == 0) {
    return {Csneg, sub->use(1)};
  } else if (const std::optional<Value> flipped = asComplement(s, value)) {
    return {Csinv, *flipped};
  }
  return {Csel, value};
}

void selectSelect(Selector& s, Inst inst) {
  const Value result = inst.def();
  if (s.typeOf(result) == s1 && selectConjunction(s, inst)) return;
  Condition condition = emitCondition(s, inst.use(0));
  Value ifTrue = inst.use(1);
  const Value ifFalse = inst.use(2);
  if (bytesOf(s, result) == 16) {
    return s.emit(SelectVector, 16, {tied(result)}, {ifTrue, ifFalse, operandFor(condition)});
  }
  if (s.bankOf(result) == Bank::Fpr) {
    return s.emit(FCsel, wideBytesOf(s, result), {result},
                  {ifTrue, ifFalse, operandFor(condition)});
  }
  Alternative alternative = alternativeFor(s, ifFalse, ifTrue);
  if (alternative.opcode == Csel) {
    if (const Alternative other = alternativeFor(s, ifTrue, ifFalse); other.opcode != Csel) {
      alternative = other;
      ifTrue = ifFalse;
      condition = inverted(condition);
    }
  }
  s.emit(alternative.opcode, wideBytesOf(s, result), {result},
         {registerOrZero(s, ifTrue), alternative.input, operandFor(condition)});
}

void emitBitBranch(Selector& s, Value value, unsigned bit, bool ifSet) {
  const BitField field = lowBitsOf(s, value, bit + 1);
  s.emit(ifSet ? Tbnz : Tbz, field.bytes(), {}, {field.source, imm(field.first + bit)});
}

/// Branches on a compare without the flags, if it tests one bit or tests for zero.
bool selectTestAndBranch(Selector& s, Comparison compare, bool isInverted) {
  const Predicate predicate = isInverted ? inverted(compare.predicate) : compare.predicate;
  const std::optional<int64_t> number = s.constantOf(compare.rhs);
  const unsigned bits = bitsOf(s, compare.lhs);
  const bool isLess = predicate == Predicate::Slt || predicate == Predicate::Sle;
  if (isSigned(predicate) && number == (holdsFor(predicate, outcome::kEqual) == isLess ? -1 : 0)) {
    emitBitBranch(s, compare.lhs, bits - 1, isLess);
    return true;
  }
  if (!isEquality(predicate) || number != 0) return false;

  const std::optional<Inst> masked = s.match(compare.lhs, G_AND);
  if (masked && s.isInCurrentLoop(compare.lhs) && !s.isDemanded(compare.lhs)) {
    if (const uint64_t mask = asUnsigned(s, masked->use(1)).value_or(0);
        std::has_single_bit(mask)) {
      emitBitBranch(s, masked->use(0), std::countr_zero(mask), predicate == Predicate::Ne);
      return true;
    }
  }
  if (bits < 32 && !s.hasZerosAbove(compare.lhs)) return false;
  s.emit(predicate == Predicate::Eq ? Cbz : Cbnz, wideBytesOf(s, compare.lhs), {}, {compare.lhs});
  return true;
}

void selectBranch(Selector& s, Inst inst) {
  const BareFlag flag(s, inst.use(0));
  if (const std::optional<Inst> compare = s.match(flag.value, G_ICMP);
      compare && !s.isHoisted(flag.value) &&
      selectTestAndBranch(s, withConstantOnRight(s, *compare), flag.isInverted)) {
    return;
  }
  const std::optional<Condition> holds = emitFlags(s, flag, kLongestChain);
  if (!holds) return emitBitBranch(s, flag.value, 0, !flag.isInverted);
  s.emit(Bcc, 0, {}, {operandFor(flag.isInverted ? inverted(*holds) : *holds)});
}

/// The numbers are those that debuggers and other compilers use.
template <int kNumber>
void selectBreak(Selector& s, Inst /*inst*/) {
  s.emit(Brk, 0, {}, {imm(kNumber)});
}

}  // namespace

Condition emitCondition(Selector& s, Value flag) { return emitChain(s, flag, kLongestChain); }

bool selectConjunction(Selector& s, Inst inst) {
  const std::optional<Conjunction> both = asConjunction(s, inst);
  if (both) emitSet(s, inst.def(), emitConjunction(s, *both, kLongestChain));
  return both.has_value();
}

std::optional<Condition> flagConditionOf(const Selector& s, Inst inst) {
  if (asSignedDifference(s, inst)) return Condition::Lt;
  switch (inst.opcode) {
    case G_UADDO:
    case G_UADDE: return Condition::Hs;
    case G_USUBO:
    case G_USUBE: return Condition::Lo;
    case G_SADDO:
    case G_SADDE:
    case G_SSUBO:
    case G_SSUBE: return Condition::Vs;
    case G_ATOMIC_CMPXCHG_WITH_SUCCESS: return Condition::Eq;
    default: return std::nullopt;
  }
}

void emitFlagResult(Selector& s, Inst inst) {
  if (s.isDemanded(inst.def(1))) emitSet(s, inst.def(1), *flagConditionOf(s, inst));
}

void addConditionRules(SelectionRules& rules) {
  rules.on({G_INLINEASM}, [](Selector& s, Inst inst) {
    selectInlineAsm(s, inst, [](Selector& s, Value result, unsigned keyword) {
      emitSet(s, result, static_cast<Condition>(keyword));
    });
  });
  rules.on({G_ICMP, G_FCMP}, selectCompare);
  rules.on({G_SELECT}, selectSelect);
  rules.on({G_BRCOND}, selectBranch);
  rules.on({G_BRJT}, selectAsIs<BrTable>);
  rules.on({G_BR}, selectAsIs<B>);
  rules.on({G_BRINDIRECT}, selectAsIs<Br>);
  rules.on({G_UNREACHABLE}, selectAsIs<Unreachable>);
  rules.on({G_TRAP}, selectBreak<1>);
  rules.on({G_DEBUGTRAP}, selectBreak<0xf000>);
}

}  // namespace lathe::aarch64
