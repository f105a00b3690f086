#include "regalloc/allocator.h"

#include <optional>

#include "regalloc/assigner.h"
#include "regalloc/checker.h"
#include "regalloc/edge_repair.h"
#include "regalloc/entry_planner.h"
#include "regalloc/other_banks.h"
#include "regalloc/rewriter.h"

namespace lathe::regalloc {

struct Allocator::Parts {
  Liveness liveness;
  Plan plan;
  RegisterFile file{liveness};
  Heuristics heuristics{liveness, file};
  EntryPlanner entryPlanner{liveness, file, heuristics, plan};
  Assigner assigner{liveness, file, heuristics, plan};
  EdgeRepair edgeRepair{liveness, file, plan};
  Rewriter rewriter{liveness, plan};
  OtherBanks otherBanks;
};

Allocator::Allocator() : parts_(std::make_unique<Parts>()) {}
Allocator::~Allocator() = default;

void Allocator::run(mir::Function& function, const AllocatorOptions& options) {
  auto& [liveness, plan, file, heuristics, entryPlanner, assigner, edgeRepair, rewriter,
         otherBanks] = *parts_;
  if (options.onlyBank != mir::Bank::None) otherBanks.hide(function, options.onlyBank);
  std::optional<AllocationChecker> checker;
  if (options.check) checker.emplace(function, options.hasCalleeSaved);

  liveness.analyze(function, options.allocatorLimits.livenessStepsPerInstruction);
  plan.reset(function);
  file.reset(function, options);
  heuristics.reset(function);
  entryPlanner.reset(function);

  for (const mir::BlockId block : function.blocks.ids()) {
    heuristics.enterBlock(block);
    entryPlanner.enter(block);
    assigner.assignBlock(function, block);
    if (!function.blocks[block].successors.empty()) plan.exits[block] = file.record(plan);
  }
  edgeRepair.run(function);
  rewriter.run(function);
  function.savedRegisters |= file.calleeSavedInUse() - function.attributes.reservedRegisters;
  if (checker) checker->check(function);
  if (options.onlyBank != mir::Bank::None) otherBanks.restore(function);
}

}  // namespace lathe::regalloc
