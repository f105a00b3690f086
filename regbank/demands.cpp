#include "regbank/demands.h"

#include <algorithm>

#include "mir/inline_asm.h"
#include "support/error.h"

namespace lathe::regbank {

using namespace mir;

const Signature& Demands::signatureOf(Inst inst) const {
  return function_.signatureOf(inst.opcode == G_CALL ? inst.input(0).signature()
                                                     : function_.signature);
}

/// None if either bank can do it.
Bank Demands::bankOfAccess(Access access, Value value) const {
  if (access.isPlain() && rules_.canAccess == nullptr) return Bank::None;
  const TypeRule rule = ruleFor(value);
  const auto isAble = [&](Bank bank) {
    const Fit fit = rule.fitIn(bank);
    return (fit == Fit::Whole || (fit == Fit::Halves && access.isPlain())) &&
           (rules_.canAccess == nullptr || rules_.canAccess(bank, rule.type, access));
  };
  if (access.ordering != Ordering::NotAtomic && isAble(rules_.atomicBank)) return rules_.atomicBank;
  if (!rule.isAmbiguous()) return Bank::None;
  if (isAble(Bank::Gpr)) return isAble(Bank::Fpr) ? Bank::None : Bank::Gpr;
  if (!isAble(Bank::Fpr)) {
    fail("no register bank can do this access to an ", rule.type, " at alignment ",
         access.align.bytes());
  }
  return Bank::Fpr;
}

Bank Demands::bankOfOtherResult(Inst inst, size_t at) const {
  if (inst.opcode == G_PARAMETERS) return bankFor(signatureOf(inst).parameters[at].isFloat);
  if (inst.opcode == G_CALL) return bankFor(signatureOf(inst).results[at].isFloat);
  if (inst.opcode == G_INLINEASM) return asmOf(inst).result(at).valueBank();

  const TypeRule rule = ruleFor(inst.def(at));
  if (!rule.isAmbiguous() || inst.opcode == G_BARRIER) return rule.preferred;
  if (inst.opcode == G_LOAD) return bankOfAccess(inst.access(), inst.def());
  // A vector's first lane is in a register of its bank already, and so are all its bits.
  if (inst.opcode == G_BITCAST
          ? function_.typeOf(inst.use(0)).isVector()
          : inst.opcode == G_EXTRACT_VECTOR_ELT && function_.constantOf(inst.use(1)) == 0) {
    return Bank::Fpr;
  }
  return infoOf(inst.opcode).has(kAmbiguous) ? Bank::None : Bank::Gpr;
}

Demand Demands::demandOfOther(Inst inst, size_t at) const {
  constexpr size_t kFirstArgument = 2;
  const auto likeResult = [&] { return Demand{function_.values[inst.def()].bank, inst.def()}; };
  switch (inst.opcode) {
    case G_CALL:
      return {bankFor(at >= kFirstArgument &&
                      signatureOf(inst).parameters[at - kFirstArgument].isFloat)};
    case G_RETURN: return {bankFor(signatureOf(inst).results[at].isFloat)};
    case G_STORE: return {at == 0 ? bankOfAccess(inst.access(), inst.use(0)) : Bank::Gpr};
    case G_SELECT: return at == 0 ? Demand{Bank::Gpr} : likeResult();
    case G_PHI:
    case G_FREEZE:
    case G_BITCAST:
    case COPY: return likeResult();
    case G_MERGE_VALUES: return isSplit(inst.def()) ? likeResult() : Demand();
    case G_UNMERGE_VALUES:
    case G_INSERT_VECTOR_ELT: return {};
    case G_BUILD_VECTOR: {
      const auto isUndefined = [&](Operand lane) {
        return function_.values[lane.value()].opcode == G_IMPLICIT_DEF;
      };
      const bool isOneLane = std::ranges::all_of(inst.inputs().subspan(1), isUndefined);
      // What is loaded only to be splat is best loaded where the vector is.
      const ValueInfo& lane = function_.values[inst.use(at)];
      const bool splatsLoad = lane.opcode == G_LOAD && lane.uses == inst.inputs().size() &&
                              inst.use(0) == inst.inputs().back().value();
      return {(isOneLane || splatsLoad) && ruleFor(inst.use(at)).isAmbiguous() ? Bank::Fpr
                                                                               : Bank::None};
    }
    case G_INLINEASM: return {asmOf(inst).argument(at - 1).valueBank()};
    case G_STACKMAP:
    case G_PATCHPOINT:
    case G_BARRIER: {
      const TypeRule rule = ruleFor(inst.use(at));
      return {rule.isSplittable() ? rule.preferred : Bank::None};
    }
    default: return {Bank::Gpr};
  }
}

}  // namespace lathe::regbank
