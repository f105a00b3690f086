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

/// An input that must be in a certain bank.
struct Use {
  mir::Value input;
  Demand demand;
  mir::InstId inst;
  /// Its place among the instruction's inputs.
  uint32_t at = 0;
  mir::BlockId block;
  /// The instruction's place in the block.
  uint32_t index = 0;
};

constexpr mir::Bank otherBank(mir::Bank bank) {
  return bank == mir::Bank::Gpr ? mir::Bank::Fpr : mir::Bank::Gpr;
}

class Demands {
 public:
  Demands(const mir::Function& function, const BankRules& rules)
      : function_(function),
        rules_(rules),
        pointersAreAmbiguous_(rules.ruleFor(mir::p0).isAmbiguous()) {}

  TypeRule ruleFor(mir::Value value) const { return rules_.ruleFor(function_.typeOf(value)); }
  /// Whether the bank that a value has been given holds it only in halves.
  bool isSplit(mir::Value value) const {
    const mir::Bank bank = function_.values[value].bank;
    return bank != mir::Bank::None && ruleFor(value).fitIn(bank) == Fit::Halves;
  }

  /// None if the instruction can put that result in either.
  mir::Bank bankOfResult(mir::Inst inst, size_t at) const {
    const mir::OpcodeInfo& info = mir::infoOf(inst.opcode);
    const mir::Type type = function_.typeOf(inst.def(at));
    if (type.isVector()) return mir::Bank::Fpr;
    if (type == mir::p0 && (inst.opcode == mir::G_LOAD || inst.opcode == mir::G_PHI) &&
        !pointersAreAmbiguous_)
      return mir::Bank::Gpr;
    return isRegular(info) ? bankFor(info.has(mir::kFloatResult)) : bankOfOtherResult(inst, at);
  }

  /// True if no input that is in the gpr bank has to leave it. This settles most instructions.
  bool acceptsGpr(mir::Inst inst) const {
    const mir::OpcodeInfo& info = mir::infoOf(inst.opcode);
    if (isRegular(info)) return !info.has(mir::kFloatInputs);
    return inst.opcode == mir::G_LOAD || inst.opcode == mir::G_BRCOND || inst.opcode == mir::G_BR ||
           (inst.opcode == mir::G_STORE && inst.access().isPlain() && rules_.canAccess == nullptr);
  }

  /// Calls `visit(at, demand)` for each input that is a value and is not rematerializable.
  template <typename Visit>
  void forEachInput(mir::Inst inst, Visit visit) const {
    const mir::OpcodeInfo& info = mir::infoOf(inst.opcode);
    const std::span<const mir::Operand> inputs = inst.inputs();
    for (size_t at = 0; at < inputs.size(); ++at) {
      if (!inputs[at].isValue() || function_.values[inputs[at].value()].isRematerializable)
        continue;
      const bool isVector = function_.typeOf(inputs[at].value()).isVector();
      visit(at, isRegular(info) || isVector
                    ? Demand{bankFor(isVector || info.has(mir::kFloatInputs))}
                    : demandOfOther(inst, at));
    }
  }

  /// Calls `visit(use)` for each input of the function whose bank is prescribed by now.
  template <typename Visit>
  void forEachUse(Visit visit) const {
    for (const mir::BlockId block : function_.blocks.ids()) {
      const List<mir::InstId>& insts = function_.blocks[block].insts;
      for (uint32_t index = 0; index < insts.size(); ++index) {
        const mir::Inst inst = function_.insts[insts[index]];
        forEachInput(inst, [&](uint32_t at, Demand demand) {
          if (demand.bank == mir::Bank::None) return;
          visit(Use{inst.use(at), demand, insts[index], at, block, index});
        });
      }
    }
  }

  /// Whether it is a load or store that the target can only do in halves.
  bool accessesInHalves(mir::Inst inst) const {
    if (rules_.canAccess == nullptr) return false;
    if (inst.opcode != mir::G_LOAD && inst.opcode != mir::G_STORE) return false;
    const mir::Bank bank = bankOfAccess(inst.access(), inst.first->value());
    return bank != mir::Bank::None && ruleFor(inst.first->value()).fitIn(bank) == Fit::Halves;
  }

 private:
  static mir::Bank bankFor(bool isFloat) { return isFloat ? mir::Bank::Fpr : mir::Bank::Gpr; }
  /// Whether the opcode's traits say it all.
  static bool isRegular(const mir::OpcodeInfo& info) {
    return !info.has(mir::kAmbiguous | mir::kPinned);
  }

  mir::Bank bankOfOtherResult(mir::Inst inst, size_t at) const;
  Demand demandOfOther(mir::Inst inst, size_t at) const;
  mir::Bank bankOfAccess(mir::Access access, mir::Value value) const;
  const mir::InlineAsm& asmOf(mir::Inst inst) const {
    return function_.inlineAsm(inst.input(0).inlineAsm());
  }
  const mir::Signature& signatureOf(mir::Inst inst) const;

  const mir::Function& function_;
  const BankRules& rules_;
  bool pointersAreAmbiguous_;
};

}  // namespace lathe::regbank
