// Tells which values of a run of blocks are used outside it. MIR has no lists of uses, so it counts
// those inside.
#pragma once

#include "mir/function.h"

namespace lathe::opt {

/// Keeps its memory from one run to the next.
class LocalUses {
 public:
  /// A phi uses its input at the end of that predecessor.
  enum class ExitPhis : uint8_t { Inside, Outside };

  void count(const mir::Function& function, mir::BlockId first, mir::BlockId last,
             ExitPhis exitPhis) {
    function_ = &function;
    for (const mir::Value value : counted_) counts_[value] = 0;
    counted_.clear();
    if (counts_.size() < function.values.size()) counts_.resize(function.values.size());
    for (const mir::BlockId id : IndexRange<mir::BlockId>(first.index(), last.index() + 1)) {
      const mir::Block& block = function.blocks[id];
      for (const mir::InstId inst : block.insts.span().subspan(function.phisOf(id).size())) {
        for (const mir::Operand input : function.insts[inst].inputs()) add(input);
      }
      for (const mir::Edge& edge : block.successors) {
        if (exitPhis == ExitPhis::Outside && (edge.block < first || edge.block > last)) continue;
        for (const mir::InstId phi : function.phisOf(edge.block))
          add(function.insts[phi].input(edge.peer));
      }
    }
  }

  uint32_t inside(mir::Value value) const { return counts_[value]; }
  bool isLiveOut(mir::Value value) const { return function_->values[value].uses > counts_[value]; }
  /// Appends the block's results that are.
  void listLiveOuts(mir::BlockId block, Vector<mir::Value>& list) const {
    for (const mir::InstId id : function_->blocks[block].insts) {
      for (const mir::Operand def : function_->insts[id].defs()) {
        if (isLiveOut(def.value())) list.push_back(def.value());
      }
    }
  }

 private:
  void add(mir::Operand input) {
    if (input.isValue() && counts_[input.value()]++ == 0) counted_.push_back(input.value());
  }

  const mir::Function* function_ = nullptr;
  Table<mir::Value, uint32_t> counts_;
  Vector<mir::Value> counted_;
};

}  // namespace lathe::opt
