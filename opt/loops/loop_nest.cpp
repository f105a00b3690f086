#include "opt/loops/loop_nest.h"

#include <algorithm>

#include "opt/matchers.h"

namespace lathe::opt {

using namespace mir;

bool makesCalls(const Function& function, LoopId loop) {
  constexpr uint32_t kMostBlocksSearched = 16;
  const Loop range = function.loops[loop];
  const float rounds = function.blocks[range.header].frequency;
  for (const BlockId id : IndexRange<BlockId>(
           range.header.index(),
           std::min(range.last.index() + 1, range.header.index() + kMostBlocksSearched))) {
    const Block& block = function.blocks[id];
    if (block.loop == loop && 2 * block.frequency > rounds &&
        std::ranges::any_of(block.insts,
                            [&](InstId inst) { return function.insts[inst].opcode == G_CALL; })) {
      return true;
    }
  }
  return false;
}

void LoopNest::begin(Function& function, GraphEditor& editor, Estimates estimates) {
  function_ = &function;
  editor.begin(function);
  if (!findShapes() || (estimates == Estimates::Renew && function.hasRoughEstimates)) {
    for (const LoopId loop : shapes_.ids()) {
      if (shapes_[loop].lacksPreheader) addPreheader(loop, editor);
    }
    editor.finish(estimates);
    editor.begin(function);
    findShapes();
  }
  homes_.assign(function.values.size());
  isAlwaysReached_.assign(function.blocks.size());
  for (const BlockId block : function.blocks.ids()) {
    if (!isBelowPreheader(block)) continue;
    findAlwaysReached(block);
    for (const InstId id : function.blocks[block].insts) {
      for (const Operand def : function.insts[id].defs()) homes_[def.value()] = block;
    }
  }
}

Value LoopNest::inputFrom(BlockId predecessor, LoopId loop, Inst phi) const {
  const List<Edge>& successors = function_->blocks[predecessor].successors;
  return phi.use(std::ranges::find(successors, function_->loops[loop].header, &Edge::block)->peer);
}

bool LoopNest::findShapes() {
  shapes_.assign(function_->loops.size());
  findSideEntries();
  bool isComplete = true;
  for (const LoopId id : shapes_.ids()) {
    const Loop& loop = function_->loops[id];
    Shape& shape = shapes_[id];
    unsigned entries = 0;
    unsigned latches = 0;
    bool isPlain = loop.contains(shape.firstSource) && loop.contains(shape.lastSource) &&
                   !function_->blocks[loop.header].label;
    for (const Edge& edge : function_->blocks[loop.header].predecessors) {
      const bool isBack = loop.contains(edge.block);
      (isBack ? shape.latch : shape.preheader) = edge.block;
      ++(isBack ? latches : entries);
      isPlain = isPlain && hasPlainEdges(*function_, edge.block);
    }
    if (latches > 1) shape.latch = {};
    shape.lacksPreheader =
        isPlain && (entries > 1 || function_->terminatorOf(shape.preheader).opcode != G_BR);
    if (!isPlain || shape.lacksPreheader) shape.preheader = {};
    shape.isBelowPreheader =
        shape.preheader || (loop.parent && shapes_[loop.parent].isBelowPreheader);
    isComplete &= !shape.lacksPreheader;
  }
  return isComplete;
}

/// A loop's blocks are a range, so the first and last sources of its edges show whether any comes
/// from outside.
void LoopNest::findSideEntries() {
  const auto note = [&](LoopId loop, BlockId first, BlockId last) {
    if (!loop) return;
    Shape& shape = shapes_[loop];
    shape.firstSource = std::min(shape.firstSource, first);
    shape.lastSource = std::max(shape.lastSource, last);
  };
  for (const LoopId id : shapes_.ids())
    shapes_[id].firstSource = shapes_[id].lastSource = function_->loops[id].header;
  for (const BlockId block : function_->blocks.ids()) {
    LoopId innermost = function_->blocks[block].loop;
    if (isLoopHeader(*function_, block)) innermost = function_->loops[innermost].parent;
    for (const Edge& edge : function_->blocks[block].predecessors)
      note(innermost, edge.block, edge.block);
  }
  // Inner loops come after those around them.
  for (uint32_t index = shapes_.size(); index-- > 0;) {
    const Shape& shape = shapes_[LoopId(index)];
    note(function_->loops[LoopId(index)].parent, shape.firstSource, shape.lastSource);
  }
}

void LoopNest::addPreheader(LoopId id, GraphEditor& editor) {
  const Loop loop = function_->loops[id];
  const std::span<const InstId> phis = function_->phisOf(loop.header);
  // A copy of the view, since adding a block moves the others.
  const std::span<const Edge> predecessors = function_->blocks[loop.header].predecessors.span();
  const auto isEntry = [&](const Edge& edge) { return !loop.contains(edge.block); };
  const auto entries = static_cast<uint32_t>(std::ranges::count_if(predecessors, isEntry));
  const BlockId preheader = editor.addBlock(
      function_->blocks[std::ranges::find_if(predecessors, isEntry)->block].frequency);
  editor.setBlock(preheader);
  phis_.clear();
  for (const InstId phi : phis)
    phis_.push_back(editor.addPhi(editor.typeOf(function_->insts[phi].def()), entries));
  for (uint32_t at = predecessors.size(); at-- > 0;) {
    const Edge from = predecessors[at];
    if (!isEntry(from)) continue;
    for (size_t phi = 0; phi < phis.size(); ++phi)
      editor.addPhiInput(phis_[phi], function_->insts[phis[phi]].use(at));
    editor.disconnect({loop.header, at});
    editor.connect(from.block, from.peer, preheader);
  }
  for (size_t at = 0; at < phis.size(); ++at) {
    const Inst joined = function_->insts[phis_[at]];
    editor.addPhiInput(phis[at], entries == 1 ? joined.use(0) : joined.def());
    if (entries == 1) editor.erase(phis_[at]);
  }
  if (entries == 1) editor.removeFirst(preheader, phis.size());
  editor.jump(loop.header);
}

/// The blocks are in order, so every path passes one that no earlier edge leaps over.
void LoopNest::findAlwaysReached(BlockId block) {
  const LoopId id = function_->blocks[block].loop;
  const Loop& loop = function_->loops[id];
  BlockId& farthest = shapes_[id].farthest;
  if (block == loop.header) {
    farthest = block;
    // It may never end.
    if (loop.parent) shapes_[loop.parent].farthest = {};
  }
  isAlwaysReached_[block] = farthest == block ? 1 : 0;
  for (const Edge& edge : function_->blocks[block].successors)
    farthest =
        edge.block > block && edge.block <= loop.last ? std::max(farthest, edge.block) : BlockId();
}

}  // namespace lathe::opt
