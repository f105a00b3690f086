#include "opt/simplify/known_conditions.h"

#include "opt/integer_range.h"
#include "opt/matchers.h"

namespace lathe::opt {

using namespace mir;

namespace {

constexpr int kMostFactsRead = 6;
/// Of the conjunctions in one condition.
constexpr int kDeepest = 2;

/// A predicate is the set of outcomes for which it holds.
constexpr unsigned outcomesOf(Predicate predicate) {
  constexpr unsigned kOrdered = outcome::kEqual | outcome::kGreater | outcome::kLess;
  return static_cast<unsigned>(predicate) &
         (isFloat(predicate) ? kOrdered | outcome::kUnordered : kOrdered);
}

/// Whether the two speak of one order.
constexpr bool areComparable(Predicate lhs, Predicate rhs) {
  if (isFloat(lhs) || isFloat(rhs)) return isFloat(lhs) == isFloat(rhs);
  return isEquality(lhs) || isEquality(rhs) || isSigned(lhs) == isSigned(rhs);
}

}  // namespace

void KnownConditions::begin(const Function& function, const Dominators& dominators) {
  function_ = &function;
  dominators_ = &dominators;
  facts_.clear();
  latest_.clear();
}

void KnownConditions::enter(BlockId block) {
  block_ = block;
  const List<Edge>& predecessors = function_->blocks[block].predecessors;
  if (predecessors.size() != 1 || predecessors[0].block >= block) return;
  const Inst branch = function_->terminatorOf(predecessors[0].block);
  if (branch.opcode == G_BRCOND) learn(branch.use(0), predecessors[0].peer == 0, 0);
}

void KnownConditions::learn(Value flag, bool truth, int depth) {
  add(flag, {.number = truth ? -1 : 0});
  const Opcode opcode = opcodeOf(*function_, flag);
  if (opcode == (truth ? G_AND : G_OR) && depth < kDeepest) {
    for (const Operand part : function_->defOf(flag).inputs())
      learn(part.value(), truth, depth + 1);
  }
  if (opcode != G_ICMP && opcode != G_FCMP) return;
  const Inst compare = function_->defOf(flag);
  if (function_->typeOf(compare.use(1)).bits() > 64) return;
  const Predicate given = compare.input(0).predicate();
  const Predicate predicate = truth ? given : inverted(given);
  if (const std::optional<int64_t> number = function_->constantOf(compare.use(2));
      number && opcode == G_ICMP)
    return add(compare.use(1), {.predicate = predicate, .number = *number});
  add(compare.use(1), {predicate, compare.use(2)});
  if (!function_->isConstant(compare.use(2)))
    add(compare.use(2), {swapped(predicate), compare.use(1)});
}

void KnownConditions::add(Value subject, Fact fact) {
  if (!latest_.contains(subject)) latest_.resize(function_->values.size());
  fact.block = block_;
  fact.previous = latest_[subject];
  latest_[subject] = facts_.add(fact);
}

void KnownConditions::findFact(Value subject, auto visit) const {
  FactId id = latest_.contains(subject) ? latest_[subject] : FactId();
  for (int count = 0; id && count < kMostFactsRead; ++count, id = facts_[id].previous) {
    if (dominators_->dominates(facts_[id].block, block_) && visit(facts_[id])) return;
  }
}

std::optional<bool> KnownConditions::truthOf(Predicate predicate, Value lhs, Value rhs) const {
  if (const std::optional<int64_t> bound = function_->constantOf(rhs);
      bound && !isFloat(predicate)) {
    const std::optional<bool> truth = truthByRange(predicate, {lhs}, *bound);
    const WithConstant sum = truth ? WithConstant() : withConstant(*function_, G_ADD, lhs);
    return sum ? truthByRange(predicate, sum, *bound) : truth;
  }
  unsigned possible = outcomesOf(predicate) | outcomesOf(inverted(predicate));
  // Equality says nothing of a sign, so its facts mix with those of only one order.
  Predicate order = predicate;
  findFact(lhs, [&](const Fact& fact) {
    if (!fact.other || !isSameValue(*function_, fact.other, rhs) ||
        !areComparable(fact.predicate, order))
      return false;
    if (isEquality(order)) order = fact.predicate;
    possible &= outcomesOf(fact.predicate);
    return false;
  });
  return verdictOn(predicate, possible);
}

std::optional<bool> KnownConditions::truthByRange(Predicate predicate, WithConstant sum,
                                                  int64_t bound) const {
  std::optional<bool> truth;
  findFact(sum.input, [&](const Fact& fact) {
    auto range =
        IntegerRange::where(fact.predicate, fact.number, function_->typeOf(sum.input).bits());
    if (fact.other || !range) return false;
    range->first = (range->first + sum.number) & range->mask;
    truth = range->decides(predicate, bound);
    return truth.has_value();
  });
  return truth;
}

std::optional<bool> KnownConditions::truthOf(Value flag) const {
  std::optional<bool> truth;
  findFact(flag, [&](const Fact& fact) {
    if (!fact.other && fact.predicate == Predicate::Eq) truth = fact.number != 0;
    return truth.has_value();
  });
  return truth;
}

unsigned KnownConditions::wrapFlagsOfSum(Value value, int64_t step) const {
  const unsigned bits = function_->typeOf(value).bits();
  const auto greatest = static_cast<int64_t>(lowBits(bits - 1));
  unsigned flags = 0;
  findFact(value, [&](const Fact& fact) {
    if (fact.other) {
      // What is below another number is not the greatest.
      if (fact.predicate == Predicate::Ult && step == 1) flags |= kNoUnsignedWrap;
      if (fact.predicate == (step > 0 ? Predicate::Slt : Predicate::Sgt) &&
          (step == 1 || step == -1))
        flags |= kNoSignedWrap;
    } else if (const auto range = IntegerRange::where(fact.predicate, fact.number, bits)) {
      const std::optional<bool> fits = step > 0 ? range->decides(Predicate::Sle, greatest - step)
                                                : range->decides(Predicate::Sge, ~greatest - step);
      if (fits == true) flags |= kNoSignedWrap;
      if (step > 0 && range->decides(Predicate::Ule, ~step) == true) flags |= kNoUnsignedWrap;
    }
    return false;
  });
  return flags;
}

}  // namespace lathe::opt
