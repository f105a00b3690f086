#include "regbank/bank_selector.h"

#include <algorithm>
#include <optional>

#include "regbank/ambiguity.h"
#include "regbank/copy_placer.h"
#include "regbank/explanation.h"
#include "regbank/half_splitter.h"

namespace lathe::regbank {
namespace {

using namespace mir;

bool hasFloats(const Signature& signature) {
  return std::ranges::any_of(signature.parameters, &Parameter::isFloat) ||
         std::ranges::any_of(signature.results, &Parameter::isFloat);
}

/// Every type that is narrower than this prefers the gpr bank.
unsigned narrowestFprType(const BankRules& rules) {
  unsigned bits = UINT32_MAX;
  for (const TypeRule& rule : rules.types) {
    if (rule.preferred != Bank::Gpr) bits = std::min(bits, rule.type.bits());
  }
  return bits;
}

/// Puts everything in the gpr bank, and tells whether that is right. It reads the flat tables,
/// which is quicker than walking the blocks; what is left there of removed code only makes it
/// cautious.
bool assignAllToGpr(Function& function, unsigned narrowestFpr) {
  for (ValueInfo& value : function.values) {
    if (value.isFloating) continue;
    if (infoOf(value.opcode).has(kFloat) || value.type.bits() >= narrowestFpr) return false;
    value.bank = Bank::Gpr;
  }
  const Module& module = function.module();
  return !hasFloats(module.signature(function.signature)) && !module.hasInlineAsm() &&
         std::ranges::none_of(function.insts, [&](const Inst& inst) {
           return inst.opcode == G_CALL && hasFloats(module.signature(inst.input(0).signature()));
         });
}

/// Tells whether there was any. A dead use is no reason for a bank, or for a copy.
bool removeDeadCode(Function& function) {
  bool hasRemoved = false;
  for (uint32_t index = function.blocks.size(); index-- > 0;) {
    List<InstId>& insts = function.blocks[BlockId(index)].insts;
    size_t firstKept = insts.size();
    for (size_t at = insts.size(); at-- > 0;) {
      const Inst inst = function.insts[insts[at]];
      const auto isUsed = [&](Operand result) { return function.values[result.value()].uses != 0; };
      if (Function::hasEffect(inst) || std::ranges::any_of(inst.defs(), isUsed)) {
        insts[--firstKept] = insts[at];
      } else {
        function.dropUses(inst);
        hasRemoved = true;
      }
    }
    insts = List(insts.span().subspan(firstKept));
  }
  return hasRemoved;
}

}  // namespace

struct BankSelector::State {
  explicit State(const BankRules& given) : rules(given), narrowestFpr(narrowestFprType(given)) {}

  Outcome resolve(Function& function, std::string* explanation);

  BankRules rules;
  unsigned narrowestFpr;
  CopySites sites;
  AmbiguityResolver resolver;
  CopyPlacer placer;
  HalfSplitter splitter;
};

Outcome BankSelector::State::resolve(Function& function, std::string* explanation) {
  const Demands demands(function, rules);
  // It numbers the values now, as the text of the last stage does.
  std::optional<text::InstPrinter> printer;
  if (explanation != nullptr) printer.emplace(function);
  const auto chooseBanks = [&] {
    sites.reset();
    return resolver.run(function, demands, sites);
  };
  Resolution resolution = chooseBanks();
  if (resolution.needsCopies && removeDeadCode(function)) resolution = chooseBanks();
  Outcome outcome = {.splitValues = resolution.splitValues};
  if (resolution.needsCopies || explanation != nullptr) {
    sites.prepare(function);
    placer.plan(function, demands, sites);
    outcome.copies = placer.copies().size();
    if (explanation != nullptr)
      *explanation = explain(function, *printer, demands, resolver, placer.copies());
    placer.apply(function);
  }
  if (resolution.splitValues != 0) splitter.run(function, demands);
  return outcome;
}

BankSelector::BankSelector(const BankRules& rules) : state_(std::make_unique<State>(rules)) {}
BankSelector::~BankSelector() = default;

Outcome BankSelector::run(Function& function, std::string* explanation) {
  function.stage = Stage::RegBank;
  const bool mayTakeShortcut = explanation == nullptr && state_->rules.canAccess == nullptr;
  if (mayTakeShortcut && assignAllToGpr(function, state_->narrowestFpr)) return {};
  return state_->resolve(function, explanation);
}

}  // namespace lathe::regbank
