// The hash table of value numbering. Two instructions without effects have one number if they have
// the same opcode and inputs, and the earlier stands for the later if it dominates that.
#pragma once

#include "mir/analysis/dominators.h"

namespace lathe::opt {

/// Keeps its memory from one function to the next.
class ValueTable {
 public:
  void begin(const mir::Function& function, const mir::Dominators& dominators, size_t instCount);

  /// An equal instruction that dominates this one of `block`. If there is none, this one is added.
  mir::InstId findOrAdd(mir::InstId id, mir::BlockId block);

 private:
  struct Entry {
    uint32_t hash = 0;
    mir::InstId inst;
    mir::BlockId block;
  };

  uint32_t hashOf(mir::Inst inst) const;
  bool areEqual(mir::Inst lhs, mir::Inst rhs) const;

  const mir::Function* function_ = nullptr;
  const mir::Dominators* dominators_ = nullptr;
  Vector<Entry> entries_;
  /// How many more instructions it is asked about before it starts afresh.
  size_t room_ = 0;
};

}  // namespace lathe::opt
