// The stages of a CPU port, which differ only in their rules and in the emitter.
#pragma once

#include <optional>

#include "isel/backend.h"
#include "isel/legalize/legalizer.h"
#include "isel/restrictions.h"
#include "isel/selector.h"
#include "isel/slot_sharing.h"
#include "isel/stack_protector.h"
#include "mir/indirect_jumps.h"
#include "regalloc/allocator.h"
#include "regbank/bank_selector.h"

namespace lathe::isel {

template <typename Emitter>
class CpuBackend final : public Backend {
 public:
  using MakeLegality = LegalityRules (*)(Features);

  CpuBackend(MakeLegality makeLegality, const regbank::BankRules& banks,
             const SelectionRules& selection)
      : makeLegality_(makeLegality), selection_(selection), bankSelector_(banks) {}

  void run(mir::Stage stage, mir::Function& function, const BackendOptions& options,
           ObjectBuilder& object) override {
    if (options.verify && (stage == mir::Stage::RegBank || stage == mir::Stage::Select)) {
      verifyLegal(function, legalityFor(function));
    }
    switch (stage) {
      case mir::Stage::Translate: return;
      case mir::Stage::Legalize:
        settleFloatRegisters(function);
        planStackProtector(function);
        slotSharing_.run(function);
        mir::separateIndirectJumps(function);
        return legalizer_.run(function, legalityFor(function));
      case mir::Stage::RegBank: bankSelector_.run(function, options.bankExplanation); return;
      case mir::Stage::Select:
        selector_.run(function, options.forJit,
                      !object.options().forJit && !object.options().emulatesThreadLocals);
        return checkRegisterUse(function);
      case mir::Stage::RegAlloc:
        return allocator_.run(function, {options.verify, options.allowance});
      case mir::Stage::Emit: return emitter_.run(function, object, options.verify);
    }
  }

 private:
  const LegalityRules& legalityFor(const mir::Function& function) {
    if (!legality_ || legality_->features() != function.attributes.features) {
      legality_ = makeLegality_(function.attributes.features);
    }
    return *legality_;
  }

  MakeLegality makeLegality_;
  std::optional<LegalityRules> legality_;
  const SelectionRules selection_;

  SlotSharing slotSharing_;
  Legalizer legalizer_;
  regbank::BankSelector bankSelector_;
  Selector selector_{selection_};
  regalloc::Allocator allocator_;
  Emitter emitter_;
};

}  // namespace lathe::isel
