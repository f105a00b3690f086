// What each loop does to memory. A loop is a run of blocks, so it has a run of one list.
#pragma once

#include "opt/loops/loop_nest.h"
#include "opt/memory/alias_analysis.h"

namespace lathe::opt {

/// Keeps its memory from one function to the next.
class LoopAccesses {
 public:
  struct Access {
    Location location;
    mir::InstId inst;
    mir::BlockId block;
  };

  void begin(const mir::Function& function, const LoopNest& nest);

  std::span<const Access> readsIn(const mir::Loop& loop) const {
    return runOf(loop, reads_, &Counts::reads);
  }
  std::span<const Access> writesIn(const mir::Loop& loop) const {
    return runOf(loop, writes_, &Counts::writes);
  }
  /// Whether it has a call, a volatile or atomic access, or the like. Such a one might not go on.
  bool hasBarrier(const mir::Loop& loop) const {
    return before_[after(loop)].barriers != before_[loop.header].barriers;
  }
  bool hasLifetimeMarker(const mir::Loop& loop) const {
    return before_[after(loop)].markers != before_[loop.header].markers;
  }

 private:
  struct Counts {
    uint32_t reads = 0;
    uint32_t writes = 0;
    uint32_t barriers = 0;
    uint32_t markers = 0;
  };

  static mir::BlockId after(const mir::Loop& loop) { return mir::BlockId(loop.last.index() + 1); }
  std::span<const Access> runOf(const mir::Loop& loop, std::span<const Access> all,
                                uint32_t Counts::* count) const {
    return all.first(before_[after(loop)].*count).subspan(before_[loop.header].*count);
  }

  Vector<Access> reads_;
  Vector<Access> writes_;
  Table<mir::BlockId, Counts> before_;
};

}  // namespace lathe::opt
