#include "isel/amdgpu/backend.h"

#include "isel/amdgpu/emitter.h"
#include "isel/amdgpu/forms.h"
#include "isel/amdgpu/lowerings.h"
#include "isel/amdgpu/preparer.h"
#include "isel/amdgpu/select.h"
#include "isel/amdgpu/uniformity_rules.h"
#include "isel/amdgpu/wave_flow.h"
#include "isel/legalize/legalizer.h"
#include "regalloc/allocator.h"
#include "regbank/lanes/lane_banks.h"

namespace lathe::amdgpu {
namespace {

using namespace mir;

/// In selected code, an s1 is the mask that holds it.
void turnFlagsIntoMasks(Function& function) {
  for (ValueInfo& value : function.values) {
    if (value.type != s1 || value.isFloating) continue;
    value.type = maskRowsOf(gpuOf(function)).type;
    value.bank = Bank::Scalar;
  }
}

isel::SelectionRules selectionRules() {
  isel::SelectionRules rules = {.finish = turnFlagsIntoMasks};
  addIntegerRules(rules);
  addWideRules(rules);
  addConditionRules(rules);
  addFloatRules(rules);
  addMemoryRules(rules);
  addCallRules(rules);
  addIntrinsicRules(rules);
  return rules;
}

class Backend final : public isel::Backend {
 public:
  void run(Stage stage, Function& function, const isel::BackendOptions& options,
           isel::ObjectBuilder& object) override {
    if (options.verify) checkInputOf(stage, function);
    switch (stage) {
      case Stage::Translate: return;
      case Stage::Legalize: preparer_.run(function); return legalizer_.run(function, legality_);
      case Stage::RegBank: return bankSelector_.run(function, options.bankExplanation);
      case Stage::Select: return selector_.run(function, true);
      case Stage::RegAlloc: return allocate(function, options);
      case Stage::Emit: return emitter_.run(function, object);
    }
  }

 private:
  /// Text may start at any stage, so each has its input checked.
  void checkInputOf(Stage stage, const Function& function) const {
    if (stage == Stage::RegBank || stage == Stage::Select) isel::verifyLegal(function, legality_);
    if (stage == Stage::RegAlloc || stage == Stage::Emit) checkForms(function);
  }

  // A vector instruction leaves inactive lanes alone, spills and moves included. So each lane runs
  // the program as it was written, and its registers are allocated as on a CPU.
  void allocate(Function& function, const isel::BackendOptions& given) {
    regalloc::AllocatorOptions options = {
        .check = given.verify,
        .allowance = given.allowance,
        .onlyBank = Bank::Vector,
        .hasCalleeSaved = !isKernel(function) || makesCalls(function)};
    options.allowance.withheld |=
        RegSet::range(vgpr(vectorLimitOf(function) - kWithheldVectors), vgpr(kVectorCount - 1));
    const BlockId firstEdgeBlock(function.blocks.size());
    allocator_.run(function, options);
    waveFlow_.run(function, firstEdgeBlock);
    options.onlyBank = Bank::Scalar;
    allocator_.run(function, options);
  }

  const isel::LegalityRules legality_ = legalityRules();
  const isel::SelectionRules selection_ = selectionRules();

  Preparer preparer_;
  isel::Legalizer legalizer_;
  regbank::LaneBankSelector bankSelector_{laneRules()};
  isel::Selector selector_{selection_};
  regalloc::Allocator allocator_;
  WaveFlow waveFlow_;
  Emitter emitter_;
};

}  // namespace

std::unique_ptr<isel::Backend> makeBackend() { return std::make_unique<Backend>(); }

}  // namespace lathe::amdgpu
