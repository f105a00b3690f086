#include "opt/loops/evolutions.h"

#include <algorithm>

#include "opt/matchers.h"

namespace lathe::opt {

using namespace mir;

namespace {

/// An address multiplies its index by 8 at most.
constexpr int64_t kLargestFreeShift = 3;

uint8_t saturatingSum(unsigned lhs, unsigned rhs) {
  return std::min(lhs + rhs, unsigned{UINT8_MAX});
}

}  // namespace

void Evolutions::begin(const Function& function, LoopId loop, bool seesExtensions) {
  function_ = &function;
  loop_ = loop;
  seesExtensions_ = seesExtensions;
  for (const Value value : known_) entries_[value] = {};
  known_.clear();
  if (entries_.size() < function.values.size()) entries_.resize(function.values.size());
}

void Evolutions::markUniform(Value value) {
  entries_[value].isUniform = true;
  known_.push_back(value);
}

bool Evolutions::learn(Inst inst) {
  if (inst.defCount != 1) return false;
  const Type type = function_->typeOf(inst.def());
  if (type.isVector() || type.bits() > 64) return false;
  Evolution evolution = evolve(inst);
  if (!fitsSigned(evolution.step, type.bits())) evolution.flags = 0;
  evolution.step = signExtend(evolution.step, type.bits());
  if (!evolution) return false;
  entries_[inst.def()].evolution = evolution;
  known_.push_back(inst.def());
  return true;
}

Evolution Evolutions::evolve(Inst inst) const {
  switch (inst.opcode) {
    case G_PHI: {
      const std::optional<Induction> counter = inductionOf(*function_, nest_, loop_, inst.def());
      return counter ? Evolution{counter->step, {}, counter->phi, counter->flags} : Evolution();
    }
    case G_ADD:
    case G_SUB:
    case G_PTR_ADD: return sumOf(inst);
    case G_MUL:
    case G_SHL: return productOf(inst);
    case G_SEXT:
    case G_ZEXT: return seesExtensions_ ? extensionOf(inst) : Evolution();
    case G_TRUNC: {
      Evolution narrow = of(inst.use(0));
      narrow.flags = 0;
      narrow.isAssumed = false;
      return narrow.factor ? Evolution() : narrow;
    }
    default: return {};
  }
}

Evolution Evolutions::sumOf(Inst inst) const {
  Evolution lhs = of(inst.use(0));
  Evolution rhs = of(inst.use(1));
  if ((!lhs && !isUniform(inst.use(0))) || (!rhs && !isUniform(inst.use(1)))) return {};
  if (inst.opcode == G_SUB) rhs.step = negated(rhs.step);
  Evolution sum = lhs ? lhs : rhs;
  if (lhs && rhs) {
    if (lhs.factor != rhs.factor) return {};
    sum.step = wrappingAdd(lhs.step, rhs.step);
    sum.flags &= rhs.flags;
    sum.isExtended |= rhs.isExtended;
    sum.sums = saturatingSum(lhs.sums, rhs.sums);
    sum.products = saturatingSum(lhs.products, rhs.products);
  }
  sum.flags &= inst.flags();
  sum.isAssumed = false;
  if (!function_->isConstant(inst.use(1))) sum.sums = saturatingSum(sum.sums, 1);
  return sum;
}

Evolution Evolutions::productOf(Inst inst) const {
  const size_t at = inst.opcode == G_MUL && !of(inst.use(0)) ? 1 : 0;
  Evolution product = of(inst.use(at));
  const Value other = inst.use(1 - at);
  if (!product || !isUniform(other)) return {};
  const std::optional<int64_t> number = function_->constantOf(other);
  if (inst.opcode == G_SHL) {
    if (!number || *number < 0 || *number >= function_->typeOf(other).bits()) return {};
    product.step = wrappingProduct(product.step, static_cast<int64_t>(uint64_t{1} << *number));
  } else if (number) {
    product.step = wrappingProduct(product.step, *number);
  } else if (product.factor) {
    return {};
  } else {
    product.factor = other;
  }
  product.flags &= inst.flags();
  product.isAssumed = false;
  if (inst.opcode == G_MUL || *number > kLargestFreeShift)
    product.products = saturatingSum(product.products, 1);
  return product;
}

Evolution Evolutions::extensionOf(Inst inst) const {
  Evolution wide = of(inst.use(0));
  // A larger step could wrap all the way round between two checks.
  if (wide.factor || !fitsSigned(wide.step, 16) || function_->typeOf(inst.def()) != s64 ||
      function_->typeOf(inst.use(0)) != s32) {
    return {};
  }
  const bool isSigned = inst.opcode == G_SEXT;
  wide.isAssumed = (wide.flags & (isSigned ? kNoSignedWrap : kNoUnsignedWrap)) == 0 ||
                   (!isSigned && wide.step < 0);
  wide.flags = 0;
  wide.isExtended = true;
  return wide;
}

void Evolutions::buildStarts(Cloner& cloner) const {
  cloner.begin();
  for (const Value value : known_) {
    const Inst inst = function_->defOf(value);
    if (inst.opcode == G_PHI) {
      cloner.map(value, nest_.startOf(loop_, inst));
      continue;
    }
    // The first round may not have run it, so its promises need not hold.
    flagKindOf(inst.opcode) == FlagKind::Wrapping || inst.opcode == G_PTR_ADD
        ? cloner.foldWithoutFlags(inst)
        : cloner.copy(inst);
  }
}

}  // namespace lathe::opt
