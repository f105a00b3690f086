// Proves an allocation right by abstract interpretation: it runs the allocated code on the names of
// values, and where paths meet keeps only what holds on all of them. Each instruction must find in
// its registers the very values that it named before allocation, within its constraints.
#pragma once

#include <vector>

#include "mir/function.h"

namespace lathe::regalloc {

class AllocationChecker {
 public:
  /// Remembers selected code, before it is allocated.
  explicit AllocationChecker(const mir::Function& selected, bool hasCalleeSaved = true);

  /// Fails, naming the instruction and the value, unless the allocated function does the same.
  void check(const mir::Function& allocated) const;

 private:
  class Run;

  bool hasCalleeSaved_;
  Arena arena_;
  /// Copies, since allocation rewrites operands in place.
  Table<mir::InstId, mir::Inst> insts_;
  Table<mir::BlockId, std::vector<mir::InstId>> blocks_;
};

}  // namespace lathe::regalloc
