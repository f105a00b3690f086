#include "regalloc/allocator.h"

#include <optional>

#include "regalloc/assigner.h"
#include "regalloc/checker.h"
#include "regalloc/edge_repair.h"
#include "regalloc/entry_planner.h"
#include "regalloc/rewriter.h"

namespace lathe::regalloc {

struct Allocator::Parts {
  Liveness liveness;
  Plan plan;
  RegisterFile file{liveness};
  Advisor advisor{liveness, file};
  EntryPlanner entryPlanner{liveness, file, advisor, plan};
  Assigner assigner{liveness, file, advisor, plan};
  EdgeRepair edgeRepair{liveness, file, plan};
  Rewriter rewriter{liveness, plan};
};

Allocator::Allocator() : parts_(std::make_unique<Parts>()) {}
Allocator::~Allocator() = default;

void Allocator::run(mir::Function& function, const AllocatorOptions& options) {
  auto& [liveness, plan, file, advisor, entryPlanner, assigner, edgeRepair, rewriter] = *parts_;
  std::optional<AllocationChecker> checker;
  if (options.check) checker.emplace(function);

  liveness.analyze(function, options.livenessStepsPerInstruction);
  plan.reset(function);
  file.reset(function);
  advisor.reset(function);
  entryPlanner.reset(function);

  for (const mir::BlockId block : function.blocks.ids()) {
    advisor.enterBlock(block);
    entryPlanner.enter(block);
    assigner.assignBlock(function, block);
    if (!function.blocks[block].successors.empty()) plan.exits[block] = file.record(plan);
  }
  edgeRepair.run(function);
  rewriter.run(function);
  function.savedRegisters = file.calleeSavedInUse();
  if (checker) checker->check(function);
}

}  // namespace lathe::regalloc
