// The rules for integer compares and for selects.
#include "opt/integer_range.h"
#include "opt/memory/alias_analysis.h"
#include "opt/simplify/folder.h"

namespace lathe::opt {

using namespace mir;

Value Folder::foldCompare(Inst inst) {
  const Predicate predicate = inst.input(0).predicate();
  const Value lhs = inst.use(1);
  const Value rhs = inst.use(2);
  const Type type = typeOf(lhs);
  if (type.isVector()) return {};
  if (function().isConstant(lhs) && !function().isConstant(rhs))
    return b_.compare(swapped(predicate), rhs, lhs);
  // What is undefined may as well be equal.
  if (lhs == rhs || b_.isUndefined(lhs) || b_.isUndefined(rhs))
    return b_.constant(s1, holdsFor(predicate, outcome::kEqual));
  if (conditions_.knowsOf(lhs) || opcodeOf(lhs) == G_ADD) {
    if (const std::optional<bool> truth = conditions_.truthOf(predicate, lhs, rhs))
      return b_.constant(s1, *truth);
  }
  if (const std::optional<int64_t> number = constantOf(rhs)) {
    if (const Value folded = b_.foldCompare(predicate, lhs, *number)) return folded;
    if (isWord(type)) return foldCompareWithConstant(predicate, lhs, *number);
  }
  if (type.isPointer()) return foldPointerCompare(predicate, lhs, rhs);

  const Opcode extension = opcodeOf(lhs);
  if ((extension != G_ZEXT && extension != G_SEXT) || opcodeOf(rhs) != extension) return {};
  const Value left = inputOf(extension, lhs);
  const Value right = inputOf(extension, rhs);
  // A CPU compares whole registers, and a load has extended a narrower value already.
  if (typeOf(left) != typeOf(right) || (typeOf(left) != s32 && typeOf(left) != s1)) return {};
  return b_.compare(extension == G_ZEXT ? asUnsigned(predicate) : predicate, left, right);
}

Value Folder::foldCompareWithConstant(Predicate predicate, Value lhs, int64_t number) {
  const unsigned bits = typeOf(lhs).bits();
  const uint64_t possible = bits_.possibleIn(lhs);
  if (const auto truth = IntegerRange{0, possible, lowBits(bits)}.decides(predicate, number))
    return b_.constant(s1, *truth);

  const Opcode producer = opcodeOf(lhs);
  if (producer == G_SELECT) {
    const Inst choice = function().defOf(lhs);
    const bool isTrueKnown = function().isConstant(choice.use(1));
    const bool isFalseKnown = function().isConstant(choice.use(2));
    if ((isTrueKnown && isFalseKnown) || ((isTrueKnown || isFalseKnown) && hasOneUse(lhs))) {
      const Value ifTrue = b_.compare(predicate, choice.use(1), number);
      return b_.select(choice.use(0), ifTrue, b_.compare(predicate, choice.use(2), number));
    }
  }
  if ((producer == G_ZEXT || producer == G_SEXT) && hasOneUse(lhs)) {
    const Value narrow = inputOf(producer, lhs);
    const unsigned narrowBits = typeOf(narrow).bits();
    if (producer == G_SEXT && fitsSigned(number, narrowBits))
      return b_.compare(predicate, narrow, number);
    if (producer == G_ZEXT && number >= 0 && static_cast<uint64_t>(number) <= lowBits(narrowBits))
      return b_.compare(asUnsigned(predicate), narrow, number);
  }
  if (number == 0 && (predicate == Predicate::Ugt || predicate == Predicate::Ule))
    return b_.compare(predicate == Predicate::Ugt ? Predicate::Ne : Predicate::Eq, lhs, 0);
  return isEquality(predicate) ? foldEquality(predicate, lhs, number) : Value();
}

Value Folder::foldEquality(Predicate predicate, Value lhs, int64_t number) {
  if ((number & lowBits(typeOf(lhs).bits()) & ~bits_.possibleIn(lhs)) != 0)
    return b_.constant(s1, predicate == Predicate::Ne);
  if (const Value pointer = inputOf(G_PTRTOINT, lhs);
      pointer && number == 0 && typeOf(pointer) == p0)
    return b_.compare(predicate, pointer, 0);
  if (!hasOneUse(lhs)) return {};
  if (const WithConstant sum = match(G_ADD, lhs))
    return b_.compare(predicate, sum.input, wrappingAdd(number, negated(sum.number)));
  if (number != 0) return {};
  switch (opcodeOf(lhs)) {
    case G_SUB:
    case G_XOR:
      return b_.compare(predicate, function().defOf(lhs).use(0), function().defOf(lhs).use(1));
    case G_LSHR:
    case G_ASHR:
      return function().defOf(lhs).has(kExact)
                 ? b_.compare(predicate, function().defOf(lhs).use(0), 0)
                 : Value();
    default: return {};
  }
}

Value Folder::foldPointerCompare(Predicate predicate, Value lhs, Value rhs) {
  if (!isEquality(predicate)) return {};
  if (constantOf(rhs) == 0)
    return isNeverNull(function(), lhs) ? b_.constant(s1, predicate == Predicate::Ne) : Value();
  const std::optional<int64_t> distance = distanceBetween(function(), lhs, rhs);
  return distance ? b_.constant(s1, (*distance == 0) == (predicate == Predicate::Eq)) : Value();
}

Value Folder::foldSelect(Inst inst) {
  const Value condition = inst.use(0);
  const Value ifTrue = inst.use(1);
  const Value ifFalse = inst.use(2);
  const Type type = typeOf(ifTrue);
  if (isSame(ifTrue, ifFalse)) return ifTrue;
  if (b_.isUndefined(ifTrue) || b_.isUndefined(ifFalse)) {
    // Where it was not chosen, the other may be poison, which is worse than undefined.
    const Value other = b_.isUndefined(ifTrue) ? ifFalse : ifTrue;
    return function().values[other].isRematerializable ? other : b_.unary(G_FREEZE, other);
  }
  if (typeOf(condition) != s1) return {};
  if (const std::optional<int64_t> known = constantOf(condition))
    return *known != 0 ? ifTrue : ifFalse;
  if (const std::optional<bool> truth = conditions_.truthOf(condition))
    return *truth ? ifTrue : ifFalse;
  if (const WithConstant negation = match(G_XOR, condition); negation && negation.number != 0)
    return b_.select(negation.input, ifFalse, ifTrue);
  if (!isWord(type)) return {};

  const std::optional<int64_t> first = constantOf(ifTrue);
  const std::optional<int64_t> second = constantOf(ifFalse);
  if (type == s1) {
    if (first)
      return *first != 0 ? b_.binary(G_OR, condition, ifFalse)
                         : b_.binary(G_AND, invert(condition), ifFalse);
    if (second)
      return *second != 0 ? b_.binary(G_OR, invert(condition), ifTrue)
                          : b_.binary(G_AND, condition, ifTrue);
    return {};
  }
  if (second == 0 && (first == 1 || first == -1))
    return b_.cast(first == 1 ? G_ZEXT : G_SEXT, type, condition);
  if (first == 0 && second == 1) return b_.cast(G_ZEXT, type, invert(condition));
  return opcodeOf(condition) == G_ICMP ? foldExtremum(condition, ifTrue, ifFalse) : Value();
}

Value Folder::foldExtremum(Value condition, Value ifTrue, Value ifFalse) {
  const Inst test = function().defOf(condition);
  Predicate predicate = test.input(0).predicate();
  const Value lhs = test.use(1);
  const Value rhs = test.use(2);
  if (typeOf(lhs) != typeOf(ifTrue)) return {};
  if (!isSame(lhs, ifTrue)) {
    std::swap(ifTrue, ifFalse);
    predicate = inverted(predicate);
  }
  if (!isSame(lhs, ifTrue)) return {};
  // Now it is `lhs PREDICATE rhs ? lhs : ifFalse`.
  if (isSame(rhs, ifFalse)) {
    if (isEquality(predicate)) return predicate == Predicate::Eq ? rhs : lhs;
    const bool takesLess = holdsFor(predicate, outcome::kLess);
    return b_.binary(isSigned(predicate) ? takesLess ? G_SMIN : G_SMAX
                     : takesLess         ? G_UMIN
                                         : G_UMAX,
                     lhs, rhs);
  }
  const bool isNegation = opcodeOf(ifFalse) == G_SUB && function().defOf(ifFalse).use(1) == lhs &&
                          constantOf(function().defOf(ifFalse).use(0)) == 0;
  const bool keepsPositive =
      (predicate == Predicate::Sgt || predicate == Predicate::Sge) && constantOf(rhs) == 0;
  return isNegation && keepsPositive ? b_.unary(G_ABS, lhs) : Value();
}

}  // namespace lathe::opt
