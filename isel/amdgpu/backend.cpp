#include "isel/amdgpu/backend.h"

#include "isel/amdgpu/emit/emitter.h"
#include "isel/amdgpu/forms.h"
#include "isel/amdgpu/legalize/access_merger.h"
#include "isel/amdgpu/legalize/atomics.h"
#include "isel/amdgpu/legalize/lowerings.h"
#include "isel/amdgpu/legalize/offset_splitter.h"
#include "isel/amdgpu/legalize/preparer.h"
#include "isel/amdgpu/load_scheduler.h"
#include "isel/amdgpu/select/select.h"
#include "isel/amdgpu/select/tuples.h"
#include "isel/amdgpu/uniformity_rules.h"
#include "isel/amdgpu/wave_flow.h"
#include "isel/legalize/legalizer.h"
#include "isel/restrictions.h"
#include "opt/dead_code.h"
#include "opt/expand_loops.h"
#include "opt/lower_switches.h"
#include "regalloc/allocator.h"
#include "regbank/lanes/lane_banks.h"

namespace lathe::amdgpu {
namespace {

using namespace mir;

/// In selected code, an s1 is the mask that holds it.
void turnFlagsIntoMasks(Function& function) {
  for (ValueInfo& value : function.values) {
    if (value.type != s1 || value.isRematerializable) continue;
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
  addAtomicRules(rules);
  addCallRules(rules);
  addIntrinsicRules(rules);
  return rules;
}

class Backend final : public isel::Backend {
 public:
  Backend() : isel::Backend({.fusesProducts = [](Features) { return true; }}) {
    using enum Stage;
    using enum isel::Pass::Need;
    using Context = const isel::PassContext&;
    addPasses({
        {"check-calls", Legalize, Required, "Refuses a call that its callee forbids",
         [](Context c) { isel::checkCallBans(c.function, c.output.warnedCallees); }},
        {"lower-switches", Legalize, Required, "Turns switches into branches and jump tables",
         [this](Context c) { switchLowering_.run(c.function); }},
        {"private-atomics", Legalize, Required, "Keeps atomic instructions off private memory",
         [this](Context c) { avoidPrivateAtomics(c.function, editor_); }},
        {"expand-loops", Legalize, Required, "Expands the instructions that take a loop",
         [this](Context c) { loopExpansion_.run(c.function); }},
        {"prepare", Legalize, Required, "Loads a kernel's arguments, and merges returns",
         [this](Context c) { preparer_.run(c.function); }},
        {"split-offsets", Legalize, Optional,
         "Takes the constants out of addresses, and shares the rest",
         [this](Context c) { offsetSplitter_.run(c.function); }},
        {"merge-accesses", Legalize, Optional, "Joins the loads or stores of neighbouring memory",
         [this](Context c) { accessMerger_.run(c.function); }},
        {"legalize", Legalize, Required, "Rewrites the types and operations that the target lacks",
         [this](Context c) { legalizer_.run(c.function, legality_); }},

        {"regbank", RegBank, Required, "Gives each value a register bank, by its uniformity",
         [this](Context c) {
           // Lanes that nothing needs would count as uses, and keep instructions from being fused.
           opt::removeDeadCode(c.function);
           bankSelector_.run(c.function, c.options.remarks);
         }},

        {"select", Select, Required, "Selects machine instructions",
         [this](Context c) { select(c.function, c.options); }},

        {"schedule-loads", RegAlloc, Optional,
         "Starts loads early, as far as registers are to spare",
         [this](Context c) { loadScheduler_.run(c.function); }},
        {"regalloc", RegAlloc, Required,
         "Allocates vector registers, turns branches into lane masks, and allocates scalar ones",
         [this](Context c) { allocate(c.function, c.options); }},

        {"frame-layout", Emit, Required, "Gives each stack slot its offset",
         [this](Context c) { emitter_.layOutFrame(c.function); }},
        {"expand-pseudos", Emit, Required, "Lists the hardware's instructions, with the prologue",
         [this](Context c) { emitter_.list(c.function); }},
        {"wait-counts", Emit, Required, "Waits for memory before its results are read",
         [this](Context c) { emitter_.placeWaits(c.function); }},
        {"hazards", Emit, Required, "Keeps apart the instructions that the hardware does not",
         [this](Context c) { emitter_.avoidHazards(c.function); }},
        {"emit", Emit, Required, "Encodes the instructions, and relaxes branches",
         [this](Context c) { emitter_.emit(c.function, c.output); }},
    });
  }

  void verify(const Function& function) override {
    if (function.stage >= Stage::Select) return checkForms(function);
    if (function.stage >= Stage::Legalize) isel::verifyLegal(function, legality_);
  }

 private:
  /// A code object is linked whole.
  void select(Function& function, isel::PassOptions options) {
    options.bindsLocally = true;
    function.gpuInputsRead = inputsReadBy(function);
    selector_.run(function, options);
    tupleCoalescer_.run(function);
  }

  // A vector instruction leaves inactive lanes alone, spills and moves included. So each lane runs
  // the program as it was written, and its registers are allocated as on a CPU.
  void allocate(Function& function, const isel::PassOptions& given) {
    regalloc::AllocatorOptions options = {
        .check = given.verify,
        .allocatorLimits = given.allocatorLimits,
        .onlyBank = Bank::Vector,
        .hasCalleeSaved = !isEntryPoint(function) || makesCalls(function)};
    options.allocatorLimits.withheld |=
        RegSet::range(vgpr(vectorLimitOf(function) - kWithheldVectors), vgpr(kVectorCount - 1));
    const BlockId firstEdgeBlock(function.blocks.size());
    allocator_.run(function, options);
    waveFlow_.run(function, firstEdgeBlock);
    options.onlyBank = Bank::Scalar;
    allocator_.run(function, options);
  }

  const isel::LegalityRules legality_ = legalityRules();
  const isel::SelectionRules selection_ = selectionRules();

  opt::SwitchLowering switchLowering_;
  opt::LoopExpansion loopExpansion_{{.narrowestAtomicBits = 32,
                                     .hasLibrary = false,
                                     .longestInlineCopy = kLongestInlineCopy,
                                     .hasUpdate = hasAtomicUpdate}};
  SsaEditor editor_;
  Preparer preparer_;
  OffsetSplitter offsetSplitter_;
  AccessMerger accessMerger_;
  isel::Legalizer legalizer_;
  regbank::LaneBankSelector bankSelector_{laneRules()};
  isel::Selector selector_{selection_};
  TupleCoalescer tupleCoalescer_;
  LoadScheduler loadScheduler_;
  regalloc::Allocator allocator_;
  WaveFlow waveFlow_;
  Emitter emitter_;
};

}  // namespace

std::unique_ptr<isel::Backend> makeBackend() { return std::make_unique<Backend>(); }

}  // namespace lathe::amdgpu
