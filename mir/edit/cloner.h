// Copies instructions and blocks, within a function or from another one of its module. It keeps a
// map from the source's values to their copies, which a caller may fill beforehand: with arguments
// for the parameters of a callee, or with one edge's inputs for the phis of a block.
#pragma once

#include "mir/edit/graph_editor.h"

namespace lathe::mir {

/// It keeps its memory from one copy to the next.
class Cloner {
 public:
  explicit Cloner(GraphEditor& editor) : editor_(editor) {}

  /// Within the editor's function. A value that is not mapped stands for itself, as does a block.
  void begin();
  /// From another function, whose slots are added to the editor's. `call` is where a debugger is
  /// told that it was inlined.
  void begin(const Function& source, DebugPoint call);
  SlotId copyOf(SlotId slot) const { return SlotId(firstSlot_ + slot.index()); }

  void map(Value original, Value copy) {
    if (!values_.contains(original)) values_.resize(source_->values.size());
    values_[original] = copy;
    mappedValues_.push_back(original);
  }
  Value copyOf(Value original) {
    if (values_.contains(original) && values_[original]) return values_[original];
    return isForeign() ? copyRematerializable(original) : original;
  }
  void map(BlockId original, BlockId copy);
  BlockId copyOf(BlockId original) const {
    return blocks_.contains(original) && blocks_[original] ? blocks_[original] : original;
  }

  /// Adds a block for each from `first` to `last`, with copies of its phis that have no inputs yet.
  /// They are taken to run `scale` times as often as the originals.
  void openBlocks(BlockId first, BlockId last, float scale);
  /// Calls `visit` with each instruction of a block but its phis, to build in the editor's block.
  void visitBody(BlockId original, auto visit) {
    const Block block = source_->blocks[original];
    function().blocks[editor_.block()].isCold |= block.isCold;
    if (hasDebug_) replay_.enter(original, /*moves=*/false);
    for (const InstId id : block.insts.span().subspan(source_->phisOf(original).size())) {
      if (hasDebug_) reach(id);
      visit(source_->insts[id]);
    }
  }
  /// Appends a copy of an instruction, without the edges of a terminator.
  void copy(Inst original);
  /// The same for a sum, product or shift, through the builder's folds and without its promises.
  void foldWithoutFlags(Inst original) {
    const Value lhs = copyOf(original.use(0));
    const Value rhs = copyOf(original.use(1));
    map(original.def(), original.opcode == G_PTR_ADD ? editor_.pointerAdd(lhs, rhs)
                                                     : editor_.binary(original.opcode, lhs, rhs));
  }
  /// Tells the editor that from here on the value's copy stands for it.
  void noteCopy(Value original);
  /// Gives the editor's block an edge like one of the source's.
  void copyEdge(Edge original);
  void copyEdges(BlockId original) {
    for (const Edge edge : List(source_->blocks[original].successors)) copyEdge(edge);
  }

 private:
  Function& function() const { return editor_.function(); }
  bool isForeign() const { return source_ != &function(); }
  void forget();
  void reach(InstId id);
  Value copyRematerializable(Value original);
  Operand copyOperand(Operand original);

  GraphEditor& editor_;
  const Function* source_ = nullptr;
  uint32_t firstSlot_ = 0;
  Table<Value, Value> values_;
  Vector<Value> mappedValues_;
  Table<BlockId, BlockId> blocks_;
  Vector<BlockId> mappedBlocks_;
  bool hasDebug_ = false;
  DebugReplay replay_;
  DebugValueIndex foreignIndex_;
};

}  // namespace lathe::mir
