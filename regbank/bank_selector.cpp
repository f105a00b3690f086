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
    if (value.isRematerializable) continue;
    if (infoOf(value.opcode).has(kFloat) || value.type.bits() >= narrowestFpr) return false;
    value.bank = Bank::Gpr;
  }
  return !hasFloats(function.ownSignature()) && !function.hasInlineAsm() &&
         std::ranges::none_of(function.insts, [&](const Inst& inst) {
           return inst.opcode == G_CALL &&
                  hasFloats(function.signatureOf(inst.input(0).signature()));
         });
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
  sites.reset();
  const Resolution resolution = resolver.run(function, demands, sites);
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
