#include "isel/x86/backend.h"

#include <optional>

#include "isel/legalize/legalizer.h"
#include "isel/x86/banks.h"
#include "isel/x86/emitter.h"
#include "isel/x86/legality.h"
#include "isel/x86/select.h"
#include "regalloc/allocator.h"
#include "regbank/bank_selector.h"

namespace lathe::x86 {
namespace {

isel::SelectionRules selectionRules() {
  isel::SelectionRules rules;
  addIntegerRules(rules);
  addConditionRules(rules);
  addFloatRules(rules);
  addMemoryRules(rules);
  addCallRules(rules);
  return rules;
}

class Backend final : public isel::Backend {
 public:
  void run(mir::Stage stage, mir::Function& function, const isel::BackendOptions& options,
           isel::ObjectBuilder& object) override {
    switch (stage) {
      case mir::Stage::Translate: return;
      case mir::Stage::Legalize:
        legalizer_.run(function, legalityFor(function));
        if (options.verify) isel::verifyLegal(function, legalityFor(function));
        return;
      case mir::Stage::RegBank: bankSelector_.run(function); return;
      case mir::Stage::Select: return selector_.run(function, options.forJit);
      case mir::Stage::RegAlloc: return allocator_.run(function, {.check = options.verify});
      case mir::Stage::Emit: return emitter_.run(function, object, options.verify);
    }
  }

 private:
  const isel::LegalityRules& legalityFor(const mir::Function& function) {
    if (!legality_ || features_ != function.attributes.features) {
      features_ = function.attributes.features;
      legality_ = legalityRules(features_);
    }
    return *legality_;
  }

  Features features_;
  std::optional<isel::LegalityRules> legality_;
  const isel::SelectionRules selection_ = selectionRules();

  isel::Legalizer legalizer_;
  regbank::BankSelector bankSelector_{kBankRules};
  isel::Selector selector_{selection_};
  regalloc::Allocator allocator_;
  Emitter emitter_;
};

}  // namespace

std::unique_ptr<isel::Backend> makeBackend() { return std::make_unique<Backend>(); }

}  // namespace lathe::x86
