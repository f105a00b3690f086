// Tail merging, or cross-jumping. Where blocks end in the same instructions and then go the same
// way, the likeliest keeps them and the others jump into it. A block that is nothing but such a
// tail vanishes, as most of those do that hold the moves of an edge.
//
// It works on the final order of allocated code, and only tells the emitter what to leave out.
#pragma once

#include <span>

#include "isel/emit/block_layout.h"
#include "mir/function.h"
#include "support/vector.h"

namespace lathe::isel {

class TailMerging {
 public:
  struct Rules {
    mir::Opcode ret;
    mir::Opcode unreachable;
    StaysApart staysApart;
  };

  /// A place within a block that others jump to.
  struct Entry {
    mir::BlockId host;
    /// Of the instruction that it comes before.
    uint32_t index = 0;
    /// A block that has vanished, or else a number beyond the function's blocks.
    mir::BlockId label;

    auto operator<=>(const Entry&) const = default;
  };

  /// After its first `keptCount` instructions a block jumps to `label`, unless that is none.
  struct Cut {
    mir::BlockId label;
    uint32_t keptCount = 0;
  };

  void clear();
  /// Takes the blocks that vanish out of the layout.
  void run(const mir::Function& function, const Rules& rules, BlockLayout& layout);

  bool hasMerged() const { return !entries_.empty(); }
  /// How many numbers beyond the function's blocks the labels take.
  uint32_t addedLabelCount() const { return addedLabelCount_; }
  /// These two only if it has merged any.
  std::span<const Entry> entriesOf(mir::BlockId block) const;
  Cut cutOf(mir::BlockId block) const { return cuts_[block]; }

 private:
  struct Candidate {
    /// Equal for those that may have a tail in common.
    uint64_t key = 0;
    mir::BlockId block;
    float frequency = 0;
    bool fallsThrough = false;
    bool isFallenInto = false;
    /// How many of its last instructions it has given up, with the terminator.
    uint32_t mergedCount = 0;
  };

  struct Tail {
    const Candidate* host = nullptr;
    /// With the terminator.
    uint32_t count = 0;
    /// Without it, and without those that have no code.
    uint32_t codeCount = 0;
    bool hasCall = false;
  };

  void listCandidates(const BlockLayout& layout);
  Tail commonTail(const Candidate& guest, const Candidate& host) const;
  bool vanishes(const Candidate& guest, const Tail& tail) const;
  bool isWorthIt(const Candidate& guest, const Tail& tail) const;
  void mergeGroup(std::span<Candidate> group);

  const mir::Function* function_ = nullptr;
  const Rules* rules_ = nullptr;
  Vector<Candidate> candidates_;
  Vector<Entry> entries_;
  Table<mir::BlockId, Cut> cuts_;
  uint32_t addedLabelCount_ = 0;
};

}  // namespace lathe::isel
