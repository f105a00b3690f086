// Says which bank a legal generic instruction gives each result, and which it needs for each input.
// Choosing banks and placing copies both ask here, so they cannot disagree.
#pragma once

#include "mir/function.h"
#include "regbank/bank_rules.h"

namespace lathe::regbank {

/// What an instruction asks of one input. With neither member, any bank will do.
struct Demand {
  mir::Bank bank = mir::Bank::None;
  /// The result that the input must share a bank with. `bank` is that one's, once it has one.
  mir::Value like;
};

class Demands {
 public:
  Demands(const mir::Function& function, const BankRules& rules)
      : function_(function), rules_(rules) {}

  TypeRule ruleFor(mir::Value value) const { return rules_.ruleFor(function_.typeOf(value)); }
  /// Whether the bank that a value has been given holds it only in halves.
  bool isSplit(mir::Value value) const {
    const mir::Bank bank = function_.values[value].bank;
    return bank != mir::Bank::None && ruleFor(value).fitIn(bank) == Fit::Halves;
  }

  /// None if the instruction can put that result in either.
  mir::Bank bankOfResult(mir::Inst inst, size_t at) const {
    const mir::OpcodeInfo& info = mir::infoOf(inst.opcode);
    return isRegular(info) ? bankFor(info.has(mir::kFloatResult)) : bankOfOtherResult(inst, at);
  }

  /// Calls `visit(at, demand)` for each input that is a value and does not float.
  template <typename Visit>
  void forEachInput(mir::Inst inst, Visit visit) const {
    const mir::OpcodeInfo& info = mir::infoOf(inst.opcode);
    const std::span<const mir::Operand> inputs = inst.inputs();
    for (size_t at = 0; at < inputs.size(); ++at) {
      if (!inputs[at].isValue() || function_.values[inputs[at].value()].isFloating) continue;
      visit(at, isRegular(info) ? Demand{bankFor(info.has(mir::kFloatInputs))}
                                : demandOfOther(inst, at));
    }
  }

 private:
  static mir::Bank bankFor(bool isFloat) { return isFloat ? mir::Bank::Fpr : mir::Bank::Gpr; }
  /// Whether the opcode's traits say it all.
  static bool isRegular(const mir::OpcodeInfo& info) {
    return !info.has(mir::kAmbiguous | mir::kEffect);
  }

  mir::Bank bankOfOtherResult(mir::Inst inst, size_t at) const;
  Demand demandOfOther(mir::Inst inst, size_t at) const;
  mir::Bank bankOfAccess(mir::Access access, mir::Value value) const;
  const mir::Signature& signatureOf(mir::Inst inst) const;

  const mir::Function& function_;
  const BankRules& rules_;
};

}  // namespace lathe::regbank
