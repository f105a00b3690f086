// What the branches that dominate a block have shown, during one walk over the blocks in order. A
// block with one predecessor learns the condition of that edge. Each value has a list of such
// facts, of which a question reads the latest few.
#pragma once

#include "mir/analysis/dominators.h"
#include "opt/matchers.h"

namespace lathe::opt {

/// The result of a compare that has one of the `possible` outcomes, if it is the same for all.
constexpr std::optional<bool> verdictOn(mir::Predicate predicate, unsigned possible) {
  const unsigned holding = possible & static_cast<unsigned>(predicate);
  return holding == 0 || holding == possible ? std::optional(holding != 0) : std::nullopt;
}

/// Keeps its memory from one function to the next.
class KnownConditions {
 public:
  void begin(const mir::Function& function, const mir::Dominators& dominators);
  void enter(mir::BlockId block);

  bool knowsOf(mir::Value value) const { return latest_.contains(value) && latest_[value]; }
  /// Of a compare, or of an s1.
  std::optional<bool> truthOf(mir::Predicate predicate, mir::Value lhs, mir::Value rhs) const;
  std::optional<bool> truthOf(mir::Value flag) const;
  /// The `IntegerFlag`s that hold for `value + step` here. A loop's test shows them for its
  /// counter.
  unsigned wrapFlagsOfSum(mir::Value value, int64_t step) const;

 private:
  using FactId = Index<struct FactTag>;

  /// The value that has it is related so to `other`, or else to `number`.
  struct Fact {
    mir::Predicate predicate = mir::Predicate::Eq;
    mir::Value other;
    int64_t number = 0;
    mir::BlockId block;
    FactId previous;
  };

  std::optional<bool> truthByRange(mir::Predicate predicate, WithConstant sum, int64_t bound) const;
  void learn(mir::Value flag, bool truth, int depth);
  void add(mir::Value subject, Fact fact);
  /// Calls `visit` with each that holds here, until it gives true.
  void findFact(mir::Value subject, auto visit) const;

  const mir::Function* function_ = nullptr;
  const mir::Dominators* dominators_ = nullptr;
  mir::BlockId block_;
  Table<FactId, Fact> facts_;
  Table<mir::Value, FactId> latest_;
};

}  // namespace lathe::opt
