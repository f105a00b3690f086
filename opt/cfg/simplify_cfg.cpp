#include "opt/cfg/simplify_cfg.h"

#include <algorithm>

#include "opt/cfg/idle_cleanups.h"
#include "opt/cfg/if_conversion.h"
#include "opt/matchers.h"

namespace lathe::opt {

using namespace mir;

namespace {

/// That bypassing one block may add, or compare.
constexpr size_t kMostPhiInputs = 64;
constexpr size_t kMostEdgesSearched = 16;
/// Only a small join is merged at once, so that no instruction moves again and again.
constexpr size_t kLargestEarlyMerge = 8;

}  // namespace

Agenda CfgSimplifier::run(Function& function) {
  if (function.blocks.size() == 1) return {};
  editor_.begin(function);
  hasMergedPhis_ = false;
  removeIdleCleanups(editor_);
  mergeBlocks();
  bypassEmptyBlocks();
  const bool hasThreaded = threading_.run();
  if (hasThreaded) {
    editor_.finish();
    editor_.begin(function);
    mergeBlocks();
  }
  const bool hasConverted = convertBranches();
  if (hasThreaded) bypassEmptyBlocks();
  mergeBlocks();
  editor_.finish();
  return hasThreaded || hasConverted || hasMergedPhis_ ? Agenda{Chore::Tidy} : Agenda();
}

void CfgSimplifier::mergeBlocks() {
  for (const BlockId block : function().blocks.ids()) {
    if (isDead(block)) {
      editor_.abandon(block);
      continue;
    }
    while (canAbsorbSuccessor(block)) {
      hasMergedPhis_ |= !function().phisOf(function().blocks[block].successors[0].block).empty();
      editor_.absorbSuccessor(block);
    }
  }
}

bool CfgSimplifier::canAbsorbSuccessor(BlockId block) const {
  const List<Edge>& successors = function().blocks[block].successors;
  if (successors.size() != 1 || successors[0].block == block) return false;
  const Block& next = function().blocks[successors[0].block];
  return next.predecessors.size() == 1 && !next.label &&
         function().terminatorOf(block).opcode == G_BR;
}

/// From the last to the first, so that each edge moves once.
void CfgSimplifier::bypassEmptyBlocks() {
  for (uint32_t index = function().blocks.size(); index-- > 1;) {
    const BlockId block(index);
    if (!isBypassable(block)) continue;
    const size_t before = function().blocks[block].predecessors.size();
    for (uint32_t entry = before; entry-- > 0;) bypass(block, entry);
    if (function().blocks[block].predecessors.size() == before) continue;
    editor_.forgetDebugValues(block, function().blocks[block].successors[0].block);
    if (isDead(block)) editor_.abandon(block);
  }
}

/// Whether it only jumps, and its phis only feed those of its target.
bool CfgSimplifier::isBypassable(BlockId id) const {
  const Block& block = function().blocks[id];
  if (block.successors.size() != 1 || block.label || block.isCold || isLoopHeader(function(), id))
    return false;
  const std::span<const InstId> phis = function().phisOf(id);
  if (phis.size() + 1 != block.insts.size() || function().terminatorOf(id).opcode != G_BR)
    return false;
  const Edge onward = block.successors[0];
  // A loop keeps its preheader, and gains no latches.
  if (isLoopHeader(function(), onward.block) &&
      (block.predecessors.size() > 1 || block.loop != function().blocks[onward.block].loop)) {
    return false;
  }
  const std::span<const InstId> later = function().phisOf(onward.block);
  if (onward.block == id ||
      std::max(later.size(), phis.size()) * block.predecessors.size() > kMostPhiInputs)
    return false;
  return std::ranges::all_of(phis, [&](InstId phi) {
    const Value result = function().insts[phi].def();
    return function().values[result].uses == std::ranges::count(later, result, [&](InstId user) {
             return function().insts[user].use(onward.peer);
           });
  });
}

void CfgSimplifier::bypass(BlockId block, uint32_t entry) {
  const Edge from = function().blocks[block].predecessors[entry];
  const Edge onward = function().blocks[block].successors[0];
  const List<Edge>& siblings = function().blocks[from.block].successors;
  if (!hasPlainEdges(function(), from.block) || siblings.size() > kMostEdgesSearched) return;

  const std::span<const InstId> phis = function().phisOf(block);
  const std::span<const InstId> later = function().phisOf(onward.block);
  inputs_.clear();
  for (const InstId user : later) {
    const Value input = function().insts[user].use(onward.peer);
    const auto own = std::ranges::find(phis, function().values[input].def);
    inputs_.push_back(own != phis.end() ? function().insts[*own].use(entry) : input);
  }
  const Edge* const twin = std::ranges::find(siblings, onward.block, &Edge::block);
  if (twin == siblings.end()) {
    editor_.disconnect({block, entry});
    editor_.connect(from.block, from.peer, onward.block);
    for (size_t at = 0; at < later.size(); ++at) editor_.addPhiInput(later[at], inputs_[at]);
  } else if (siblings.size() == 2 &&
             std::ranges::equal(later, inputs_, [&](InstId user, Value input) {
               return isSameValue(function(), function().insts[user].use(twin->peer), input);
             })) {
    editor_.keepOnlyEdge(from.block, 1 - from.peer);
  }
}

/// From the last to the first, so that an inner branch is gone when the outer one is looked at.
bool CfgSimplifier::convertBranches() {
  bool hasConverted = false;
  for (uint32_t index = function().blocks.size(); index-- > 0;) {
    const BlockId block(index);
    if (isDead(block) || function().blocks[block].successors.size() != 2 ||
        function().terminatorOf(block).opcode != G_BRCOND) {
      continue;
    }
    hasConverted |= joinRangeTests(editor_, block);
    if (!convertToSelects(editor_, block)) continue;
    hasConverted = true;
    const BlockId join = function().blocks[block].successors[0].block;
    if (canAbsorbSuccessor(block) && function().blocks[join].insts.size() <= kLargestEarlyMerge)
      editor_.absorbSuccessor(block);
  }
  return hasConverted;
}

}  // namespace lathe::opt
