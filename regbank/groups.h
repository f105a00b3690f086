// A union-find structure over the values that could live in either bank. It joins those that are
// best kept in one bank into groups, and decides each group by a vote of its evidence. It knows
// nothing of instructions.
#pragma once

#include <algorithm>
#include <cstdint>

#include "mir/instruction.h"

namespace lathe::regbank {

class Groups {
 public:
  struct Verdict {
    /// None if there is no evidence, or as much for either bank.
    mir::Bank bank = mir::Bank::None;
    bool isContested = false;
  };

  void reset(size_t valueCount) { members_.resize(valueCount); }
  /// Starts a group of one. Only values that were added may be named below.
  void add(mir::Value value) { members_[value] = {.parent = value}; }

  void join(mir::Value first, mir::Value second) {
    const auto [root, other] = std::minmax({rootOf(first), rootOf(second)});
    if (root == other) return;
    members_[other].parent = root;
    members_[root].forGpr += members_[other].forGpr;
    members_[root].forFpr += members_[other].forFpr;
  }

  /// `cost` is how often a copy would run if `value` were not in `bank`.
  void addEvidence(mir::Value value, mir::Bank bank, float cost) {
    Member& root = members_[rootOf(value)];
    (bank == mir::Bank::Gpr ? root.forGpr : root.forFpr) += cost;
  }

  Verdict verdictOn(mir::Value value) {
    const Member& root = members_[rootOf(value)];
    const bool isContested = root.forGpr > 0 && root.forFpr > 0;
    if (root.forGpr == root.forFpr) return {mir::Bank::None, isContested};
    return {root.forGpr > root.forFpr ? mir::Bank::Gpr : mir::Bank::Fpr, isContested};
  }

  /// The member that stands for the group.
  mir::Value rootOf(mir::Value value) {
    while (members_[value].parent != value) {
      value = members_[value].parent = members_[members_[value].parent].parent;
    }
    return value;
  }

 private:
  struct Member {
    mir::Value parent;
    float forGpr = 0;
    float forFpr = 0;
  };

  Table<mir::Value, Member> members_;
};

}  // namespace lathe::regbank
