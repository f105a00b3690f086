// The one way to change a function that has been built. It keeps use counts, phis and debug values
// right. Like B3's InsertionSet and Cranelift's aliases, what would take a walk or a copy each time
// is only noted, and `commit` does all of it at once:
//
//   Editor editor(function);
//   editor.rewrite(block, [&](InstId id) {
//     const Inst inst = function.insts[id];
//     if (!isDoubling(inst)) return editor.keep(id);
//     editor.replace(inst.def(), editor.binary(G_SHL, inst.use(0), 1));
//     editor.erase(id);
//   });
//   editor.commit();
//
// After a change of edges the blocks must be put in order again, which `SsaEditor` does.
#pragma once

#include <span>
#include <utility>

#include "mir/build/branch_builder.h"
#include "support/vector.h"

namespace lathe::mir {

/// It keeps its memory from one function to the next.
class Editor : public BranchBuilder {
 public:
  Editor() = default;
  explicit Editor(Function& function) { begin(function); }

  /// Forgets whatever was not committed.
  void begin(Function& function);
  /// Carries out the inserts, the replacements and the changes of edges.
  void commit();

  // Values.

  /// `input` may hold a value, which loses this use, or nothing yet.
  void setInput(Operand& input, Value value) const {
    if (input.isValue()) --function().values[input.value()].uses;
    ++function().values[value].uses;
    input = input.isValue() ? input.withValue(value) : value;
  }
  /// Makes `old` an alias: at the commit, whatever uses it comes to use `replacement`.
  void replace(Value old, Value replacement);
  /// What a value stands for, through any chain of aliases.
  Value resolve(Value value) { return isAlias(value) ? resolveAlias(value) : value; }
  /// Resolves one instruction's inputs now. True if any was an alias.
  bool forwardInputs(Inst inst) {
    bool hasChanged = false;
    for (Operand& input : inst.inputs()) {
      if (!input.isValue() || !isAlias(input.value())) continue;
      setInput(input, resolveAlias(input.value()));
      hasChanged = true;
    }
    return hasChanged;
  }

  // Instructions.

  /// At the commit, puts an instruction before the one that is at `index` now. Those for one place
  /// keep their order. The block must not change otherwise until then.
  void insert(BlockId block, uint32_t index, InstId inst) {
    inserts_.push_back({block, index, static_cast<uint32_t>(inserts_.size()), inst});
  }
  /// Takes back the uses of an instruction that is in no block. It can still be read.
  void release(Inst inst) const {
    for (const Operand input : inst.inputs()) {
      if (input.isValue()) --function().values[input.value()].uses;
    }
  }
  /// The same, and nothing is left of it for those who scan the function's tables. Its results must
  /// be unused or replaced.
  void erase(InstId id);

  /// Takes the instructions from `first` on out of a block, and goes on building at its new end.
  /// The caller keeps or erases each.
  std::span<const InstId> takeInsts(BlockId from, size_t first = 0);
  /// The same for the last few of the current block, which are copied to `scratch`.
  std::span<const InstId> takeLatest(size_t first, Arena& scratch) const;
  InstId takeTerminator(BlockId from);
  /// Appends an instruction that was taken out.
  void keep(InstId id) const { function().append(block(), id); }
  /// Takes all instructions out of a block, and calls `visit` to keep or erase each. What it builds
  /// has that instruction's place in the source. It may split the block by building branches, and
  /// the block in which it leaves the builder gets the rest, with the successors.
  template <typename Visit>
  void rewrite(BlockId original, Visit visit) {
    const List<Edge> successors = std::exchange(function().blocks[original].successors, {});
    for (const InstId id : takeInsts(original)) {
      const BlockId before = block();
      if (function().debug) locateLike(id);
      visit(id);
      if (block() != before && function().debug) noteSplit(original, id);
    }
    adoptSuccessors(successors);
  }

  // These take instructions out of a block or put them in, and leave use counts to the caller.

  /// Asks from the last to the first, so that removing one may make an earlier one removable.
  template <typename Predicate>
  void removeIf(BlockId from, Predicate isRemoved) const {
    const std::span<InstId> insts = function().blocks[from].insts.span();
    InstId* firstKept = insts.data() + insts.size();
    for (const InstId* at = firstKept; at != insts.data();) {
      const InstId id = *--at;
      if (!isRemoved(id)) *--firstKept = id;
    }
    removeFirst(from, firstKept - insts.data());
  }
  void removeFirst(BlockId from, size_t count) const {
    List<InstId>& insts = function().blocks[from].insts;
    if (count != 0) insts = List(insts.span().subspan(count));
  }
  void setInsts(BlockId of, std::span<const InstId> insts) const {
    function().blocks[of].insts = List(function().arena().copy(insts));
  }

  // Edges. The phis of their targets follow at the commit.

  /// Puts a new, empty block on an edge, as for a critical edge. It comes last in the function.
  BlockId splitEdge(BlockId from, uint32_t successor);
  /// The source's list of successors is left to the caller.
  void removePredecessor(BlockId of, uint32_t at);
  /// Erases the terminator of a block and removes its edges, and goes on building at its end.
  void removeTerminator(BlockId from);
  /// A new edge gets the phi inputs of the predecessor `model` of its target, removed or not.
  void copyPhiInputs(Edge added, uint32_t model);
  /// Adds inputs that hold nothing yet, until a phi has `count`.
  void growPhi(InstId phi, size_t count) const;

 protected:
  void adoptSuccessors(List<Edge> successors) const;

 private:
  struct Insert {
    BlockId block;
    uint32_t index = 0;
    uint32_t serial = 0;
    InstId inst;

    auto operator<=>(const Insert&) const = default;
  };

  struct PhiCopy {
    BlockId block;
    uint32_t to = 0;
    uint32_t model = 0;
  };

  /// Debug values of `original` that come after `point` belong to `rest`.
  struct Split {
    BlockId original;
    uint32_t point = 0;
    BlockId rest;

    auto operator<=>(const Split&) const = default;
  };

  bool isAlias(Value value) const { return aliases_.contains(value) && aliases_[value]; }
  Value resolveAlias(Value value);
  void locateLike(InstId id) const;
  void noteSplit(BlockId original, InstId at);

  void commitInserts();
  void commitEdges();
  void dropRemovedPredecessors(BlockId of) const;
  void commitAliases();
  void commitDebugValues();

  Table<Value, Value> aliases_;
  Vector<Value> aliased_;
  Vector<Insert> inserts_;
  Vector<PhiCopy> phiCopies_;
  Vector<BlockId> lostPredecessors_;
  Vector<Split> splits_;
  bool hasErased_ = false;
};

}  // namespace lathe::mir
