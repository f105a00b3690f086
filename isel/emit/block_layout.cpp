#include "isel/emit/block_layout.h"

#include <algorithm>
#include <bit>

#include "isel/emit/annotator.h"

namespace lathe::isel {

using namespace mir;

namespace {

/// Blocks that run less often than this share of their loop's header, or of the entry, go last.
constexpr float kColdShare = 1.0F / 64;
/// Those that run less often than this share are worth a jump to their twin.
constexpr float kRareShare = 1.0F / 16;
/// A loop's top is aligned if jumps back to it are this much more frequent than calls.
constexpr float kHotLoop = 8;
constexpr size_t kLongestDispatcher = 12;

}  // namespace

void BlockLayout::compute(const Function& function, Order order, StaysApart staysApart) {
  function_ = &function;
  reorders_ = order == Order::ByFrequency;
  copiesDispatchers_ = false;
  blocks_.assign(function.blocks.size());
  equalBlocks_.begin(function, staysApart);
  findDestinations(staysApart != nullptr && mayShareCode(function));
  if (!function.loops.empty()) findLoops();
  links_.clear();
  if (reorders_) listLinks();
  for (const Link& link : links_) join(link.from, link.to());
  orderChains();
  if (reorders_ && !function.loops.empty()) markLoopTops();
}

bool BlockLayout::soonDispatches(BlockId block) const {
  const auto isUnique = [&](InstId id) {
    return isCall(function_->insts[id]) || Annotator::handles(function_->insts[id]);
  };
  for (size_t length = 0;; block = destination(block, 0)) {
    const List<InstId>& insts = function_->blocks[block].insts;
    length += insts.size();
    if (length > kLongestDispatcher || std::ranges::any_of(insts, isUnique)) return false;
    const Opcode terminator = function_->terminatorOf(block).opcode;
    if (terminator != function_->machine().jump)
      return terminator == function_->machine().indirectJump;
  }
}

bool BlockLayout::onlyJumps(BlockId block) const {
  const Machine& machine = function_->machine();
  return std::ranges::all_of(function_->blocks[block].insts, [&](InstId id) {
    const Opcode opcode = function_->insts[id].opcode;
    return opcode == machine.jump || machine.info(opcode).has(kNoCode);
  });
}

/// An empty block does not fall into the next if two labels might then have the same address.
bool BlockLayout::keepsJump(BlockId labelled, BlockId next) const {
  return next && onlyJumps(labelled) && (function_->blocks[next].label || onlyJumps(next));
}

bool BlockLayout::isRare(const Block& block) const {
  const float usual =
      block.loop ? function_->blocks[function_->loops[block.loop].header].frequency : 1;
  return block.frequency < usual * kRareShare;
}

void BlockLayout::findDestinations(bool sharesTwins) {
  blocks_[Function::kEntry].mustStay = true;
  for (uint32_t index = blocks_.size(); index-- > 0;) {
    const BlockId id(index);
    const Block& block = function_->blocks[id];
    blocks_[id].destination = blocks_[id].otherEnd = id;
    if (block.label) copiesDispatchers_ = reorders_ && !function_->attributes.prefersSize;
    if (block.label) continue;
    if (!onlyJumps(id)) {
      if (!sharesTwins || blocks_[id].mustStay || !isRare(block)) continue;
      const BlockId twin = blocks_[id].destination = equalBlocks_.twinOf(id, *this);
      blocks_[twin].isShared = twin != id;
      continue;
    }
    // Keeping the target of a jump backwards keeps an endless empty loop from vanishing.
    const BlockId target = block.successors[0].block;
    if (target <= id) blocks_[target].mustStay = true;
    if (!blocks_[id].mustStay) blocks_[id].destination = target > id ? destination(target) : target;
  }
}

/// A block that splits an edge comes last in the function, but belongs after the edge's source.
BlockId BlockLayout::anchorOf(BlockId block) const {
  const Block& info = function_->blocks[block];
  const bool splitsEdge = info.predecessors.size() == 1 && info.successors.size() == 1 &&
                          info.successors[0].block < block && !info.loop;
  return splitsEdge ? info.predecessors[0].block : block;
}

void BlockLayout::findLoops() {
  ancestries_.clear();
  for (const LoopId id : function_->loops.ids()) {
    const LoopId parent = function_->loops[id].parent;
    if (!parent) {
      ancestries_.add({id, 0});
      continue;
    }
    const Ancestry near = ancestries_[parent];
    const Ancestry far = ancestries_[near.leap];
    const bool joinsLeaps = near.depth - far.depth == far.depth - ancestries_[far.leap].depth;
    ancestries_.add({joinsLeaps ? far.leap : parent, near.depth + 1});
  }
  for (const BlockId id : function_->blocks.ids()) {
    const Block& block = function_->blocks[id];
    const BlockId anchor = block.loop ? id : anchorOf(id);
    blocks_[id].loop =
        anchor == id ? block.loop
                     : enclosingLoop(function_->blocks[block.successors[0].block].loop, anchor);
  }
}

/// The first that contains `block`, of `loop` and those around it. Irreducible loops can nest as
/// deep as there are blocks, and one edge can enter them all.
LoopId BlockLayout::enclosingLoop(LoopId loop, BlockId block) const {
  while (loop && !function_->loops[loop].contains(block)) {
    const LoopId leap = ancestries_[loop].leap;
    const bool leapsTooFar = leap == loop || function_->loops[leap].contains(block);
    loop = leapsTooFar ? function_->loops[loop].parent : leap;
  }
  return loop;
}

void BlockLayout::listLinks() {
  constexpr size_t kMostFallThroughs = 2;
  for (const BlockId id : function_->blocks.ids()) {
    const Block& block = function_->blocks[id];
    if (destination(id) != id || block.successors.size() > kMostFallThroughs) continue;
    const LoopId loop = loopOf(id);
    // Falling through saves a branch only its cost when taken, but saves a jump altogether.
    const float worth = block.successors.size() == 1 ? 2 : 1;
    // Nothing falls into a landing pad.
    const bool isInvoke =
        function_->personality && function_->terminatorOf(id).opcode == function_->machine().invoke;
    for (const Edge& edge : block.successors.span().first(isInvoke ? 1 : block.successors.size())) {
      const BlockId to = destination(edge.block);
      // An exit would drag the code after the loop in between the loop's blocks.
      if (loop) {
        const LoopId other = loopOf(to);
        if (!other || !function_->loops[loop].contains(function_->loops[other].header)) continue;
      }
      // The bits of positive floats are in the order of the floats.
      const auto gain = std::bit_cast<uint32_t>(block.frequency * edge.probability * worth);
      links_.push_back({uint64_t{~gain} << 32 | to.index(), id});
    }
  }
  std::ranges::sort(links_, [](const Link& lhs, const Link& rhs) {
    return lhs.rank != rhs.rank ? lhs.rank < rhs.rank : rhs.from < lhs.from;
  });
}

void BlockLayout::join(BlockId from, BlockId to) {
  Placement& tail = blocks_[from];
  Placement& head = blocks_[to];
  if (tail.next || head.isFallenInto || tail.otherEnd == to) return;
  const BlockId first = tail.otherEnd;
  const BlockId last = head.otherEnd;
  tail.next = to;
  head.isFallenInto = true;
  blocks_[first].otherEnd = last;
  blocks_[last].otherEnd = first;
}

/// By their earliest block, which keeps the order of the function and so its loops together.
void BlockLayout::orderChains() {
  chains_.clear();
  for (const BlockId head : function_->blocks.ids()) {
    if (destination(head) != head || blocks_[head].isFallenInto) continue;
    uint64_t earliest = UINT64_MAX;
    bool isCold = reorders_;
    for (BlockId at = head; at; at = blocks_[at].next) {
      const BlockId anchor = anchorOf(at);
      const LoopId loop = loopOf(at);
      // The block on a loop's exit edge goes with what follows the loop.
      const bool exitsLoop = loop != function_->blocks[anchor].loop;
      const BlockId after =
          exitsLoop ? function_->loops[function_->blocks[anchor].loop].last : anchor;
      earliest = std::min(earliest, uint64_t{after.index()} * 2 + (anchor == at ? 0 : 1));
      const float usual = loop ? function_->blocks[function_->loops[loop].header].frequency : 1;
      isCold &= function_->blocks[at].frequency < usual * kColdShare;
    }
    chains_.push_back({earliest + (isCold ? uint64_t{1} << 40 : 0), head});
  }
  std::ranges::sort(chains_, {},
                    [](const Chain& chain) { return std::pair(chain.rank, chain.head); });

  order_.clear();
  for (const Chain& chain : chains_) {
    for (BlockId at = chain.head; at; at = blocks_[at].next) {
      blocks_[at].place = static_cast<uint32_t>(order_.size());
      order_.push_back(at);
    }
  }
}

void BlockLayout::markLoopTops() {
  for (const BlockId id : order_) {
    const Block& block = function_->blocks[id];
    const LoopId loop = block.frequency >= kHotLoop ? loopOf(id) : LoopId();
    if (!loop || !function_->loops[loop].isInnermost) continue;
    const float round = function_->blocks[function_->loops[loop].header].frequency;
    for (const Edge& edge : block.successors) {
      Placement& target = blocks_[destination(edge.block)];
      const bool isFrequent = block.frequency * edge.probability >= round / 2;
      if (isFrequent && target.place <= blocks_[id].place) target.deservesAlignment = true;
    }
  }
}

}  // namespace lathe::isel
