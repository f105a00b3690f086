// The table of passes of a CPU port. The ports differ only in their rules and in the emitter.
#pragma once

#include <optional>

#include "isel/backend.h"
#include "isel/legalize/legalizer.h"
#include "isel/restrictions.h"
#include "isel/select/selector.h"
#include "isel/stack_protector.h"
#include "mir/edit/indirect_jumps.h"
#include "mir/limits.h"
#include "opt/dead_code.h"
#include "opt/expand_loops.h"
#include "opt/lower_resumes.h"
#include "opt/lower_switches.h"
#include "opt/stack_colouring.h"
#include "regalloc/allocator.h"
#include "regbank/bank_selector.h"

namespace lathe::isel {

template <typename Emitter>
class CpuBackend final : public Backend {
 public:
  using MakeLegality = LegalityRules (*)(Features);

  CpuBackend(MakeLegality makeLegality, const regbank::BankRules& banks,
             const SelectionRules& selection, const opt::TargetCosts& costs)
      : Backend(costs), makeLegality_(makeLegality), selection_(selection), bankSelector_(banks) {
    using enum mir::Stage;
    using enum Pass::Need;
    using Context = const PassContext&;
    addPasses({
        {"check-calls", Legalize, Required, "Refuses a call that its callee forbids",
         [](Context c) { checkCallBans(c.function, c.output.warnedCallees); }},
        {"lower-resumes", Legalize, Required, "Throws exceptions on through the unwinder",
         [](Context c) { opt::lowerResumes(c.function); }},
        {"lower-switches", Legalize, Required, "Turns switches into branches and jump tables",
         [this](Context c) { switchLowering_.run(c.function); }},
        {"expand-loops", Legalize, Required, "Expands the instructions that take a loop",
         [this](Context c) { loopExpansion_.run(c.function); }},
        {"restrict-floats", Legalize, Required, "Decides whether float registers may be used",
         [](Context c) { settleFloatRegisters(c.function); }},
        {"stack-protector", Legalize, Required, "Gives a canary to a function that needs one",
         [](Context c) { planStackProtector(c.function); }},
        {"stack-colouring", Legalize, Optional, "Merges stack slots that are never live together",
         [this](Context c) { stackColouring_.run(c.function); }},
        {"split-indirect-jumps", Legalize, Required,
         "Gives the edges of indirect jumps a place for moves",
         [](Context c) { mir::separateIndirectJumps(c.function); }},
        {"legalize", Legalize, Required, "Rewrites the types and operations that the target lacks",
         [this](Context c) { legalizer_.run(c.function, legalityFor(c.function)); }},

        {"dead-code", RegBank, Optional, "Removes instructions whose results nothing uses",
         [](Context c) { opt::removeDeadCode(c.function); }},
        {"regbank", RegBank, Required, "Gives each value a register bank",
         [this](Context c) { bankSelector_.run(c.function, c.options.remarks); }},

        {"select", Select, Required, "Selects machine instructions",
         [this](Context c) { selector_.run(c.function, c.options); }},

        {"check-registers", RegAlloc, Required, "Refuses code that needs a forbidden register",
         [](Context c) { checkRegisterUse(c.function); }},
        {"regalloc", RegAlloc, Required, "Allocates registers, and adds spills and moves",
         [this](Context c) {
           allocator_.run(c.function, {c.options.verify, c.options.allocatorLimits});
         }},

        {"frame-layout", Emit, Required, "Gives each stack slot its offset",
         [this](Context c) { emitter_.layOutFrame(c.function); }},
        {"peephole", Emit, Optional, Emitter::kPeepholes,
         [this](Context c) { emitter_.applyPeepholes(c); }},
        {"block-layout", Emit, Optional, "Orders the blocks so that likely edges fall through",
         [this](Context c) { emitter_.layOutBlocks(c); }},
        {"merge-tails", Emit, Optional, "Lets blocks that end alike share their last instructions",
         [this](Context /*c*/) { emitter_.mergeTails(); }},
        {"emit", Emit, Required, "Encodes the instructions, and relaxes branches",
         [this](Context c) { emitter_.emit(c); }},
    });
  }

  void verify(const mir::Function& function) override {
    if (function.stage == mir::Stage::Legalize || function.stage == mir::Stage::RegBank)
      verifyLegal(function, legalityFor(function));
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

  opt::SwitchLowering switchLowering_;
  opt::LoopExpansion loopExpansion_{{.longestInlineCopy = mir::kMaxInlineBytes}};
  opt::StackColouring stackColouring_;
  Legalizer legalizer_;
  regbank::BankSelector bankSelector_;
  Selector selector_{selection_};
  regalloc::Allocator allocator_;
  Emitter emitter_;
};

}  // namespace lathe::isel
