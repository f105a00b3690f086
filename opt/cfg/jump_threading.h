// Jump threading. Where a small block's branch is decided by the edge that entered it, that edge
// gets a copy of the block which jumps straight on. That undoes the flags with which a front end
// spells `a && b`, a return through cleanups, or an inlined function's `bool`.
//
// A loop's header is left alone, since a copy of it would be a second way into the loop.
#pragma once

#include "mir/edit/cloner.h"
#include "opt/local_uses.h"

namespace lathe::opt {

class JumpThreading {
 public:
  JumpThreading(mir::GraphEditor& editor, mir::Cloner& cloner) : editor_(editor), cloner_(cloner) {}

  /// False if it found nothing to do.
  bool run();

 private:
  mir::Function& function() const { return editor_.function(); }
  bool isWorthCopying(mir::BlockId block) const;
  bool threadEdgesInto(mir::BlockId block);
  /// What the value is if `block_` was entered by its predecessor `entry`. That is itself, unless
  /// something is known.
  mir::Value evaluate(mir::Value value, uint32_t entry, int depth);
  mir::Value evaluateCompare(mir::Inst compare, uint32_t entry, int depth);
  /// The last branch that was taken on the way there, and which way.
  std::pair<mir::Value, bool> conditionBefore(uint32_t entry) const;
  /// Whether `block_` defines it.
  bool isLocal(mir::Value value) const;
  void copyFor(uint32_t entry, std::optional<uint32_t> successor);

  mir::GraphEditor& editor_;
  mir::Cloner& cloner_;
  LocalUses uses_;
  mir::BlockId block_;
  Vector<mir::Value> liveOuts_;
  /// Of instructions that may yet be copied.
  int64_t budget_ = 0;
};

}  // namespace lathe::opt
