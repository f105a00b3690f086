#include "isel/emit/tail_merging.h"

#include <algorithm>
#include <tuple>

namespace lathe::isel {

using namespace mir;

namespace {

/// A block is compared with so many of its group, so that the work stays linear.
constexpr size_t kMostHosts = 8;
/// A tail that saves so many instructions is worth one more jump even in a loop.
constexpr uint32_t kLongTail = 8;

}  // namespace

void TailMerging::clear() {
  entries_.clear();
  addedLabelCount_ = 0;
}

void TailMerging::run(const Function& function, const Rules& rules, BlockLayout& layout) {
  function_ = &function;
  rules_ = &rules;
  if (!mayShareCode(function)) return;
  listCandidates(layout);
  std::ranges::sort(candidates_, [](const Candidate& lhs, const Candidate& rhs) {
    return std::tie(lhs.key, rhs.fallsThrough, rhs.frequency, lhs.block) <
           std::tie(rhs.key, lhs.fallsThrough, lhs.frequency, rhs.block);
  });
  for (size_t first = 0, end = 0; first < candidates_.size(); first = end) {
    while (end < candidates_.size() && candidates_[end].key == candidates_[first].key) ++end;
    if (end - first > 1) mergeGroup(std::span(candidates_).subspan(first, end - first));
  }
  if (!hasMerged()) return;
  std::ranges::sort(entries_);
  layout.removeIf([&](BlockId block) { return cuts_[block].label == block; });
}

std::span<const TailMerging::Entry> TailMerging::entriesOf(BlockId block) const {
  return std::ranges::equal_range(entries_, block, {}, &Entry::host);
}

void TailMerging::listCandidates(const BlockLayout& layout) {
  candidates_.clear();
  BlockId previous;
  layout.forEachBlock([&](BlockId id, BlockId next) {
    const BlockId before = std::exchange(previous, id);
    const Block& block = function_->blocks[id];
    const Opcode terminator = function_->terminatorOf(id).opcode;
    if (!before || block.label) return;
    BlockId target;
    if (terminator == function_->machine().jump) {
      target = layout.destination(id, 0);
      const bool isAlone =
          target == block.successors[0].block && function_->blocks[target].predecessors.size() == 1;
      if (isAlone || layout.isDispatcher(target)) return;
    } else if (terminator != rules_->ret && terminator != rules_->unreachable) {
      return;
    }
    const uint32_t last =
        block.insts.size() > 1 ? hashOf(function_->insts[block.insts.end()[-2]]) : 0;
    const auto leadsHere = [&](const Edge& edge) { return layout.destination(edge.block) == id; };
    const List<Edge>& ways = function_->blocks[before].successors;
    candidates_.push_back(
        {.key = uint64_t{target ? target.index() + 1 : 0} << 32 | last,
         .block = id,
         .frequency = block.frequency,
         .fallsThrough = target && target == next,
         .isFallenInto = ways.size() <= 2 && std::ranges::any_of(ways, leadsHere)});
  });
}

TailMerging::Tail TailMerging::commonTail(const Candidate& guest, const Candidate& host) const {
  const List<InstId>& ours = function_->blocks[guest.block].insts;
  const List<InstId>& theirs = function_->blocks[host.block].insts;
  Tail tail = {&host};
  for (; tail.count < std::min(ours.size(), theirs.size()); ++tail.count) {
    const Inst inst = function_->insts[ours[ours.size() - 1 - tail.count]];
    if (!areEqual(inst, function_->insts[theirs[theirs.size() - 1 - tail.count]]) ||
        !mayBeShared(inst, rules_->staysApart)) {
      break;
    }
    tail.codeCount += function_->machine().info(inst.opcode).has(kNoCode | kTerminator) ? 0 : 1;
    tail.hasCall |= isCall(inst);
  }
  return tail;
}

/// A block that an indirect jump may reach needs its own mark.
bool TailMerging::vanishes(const Candidate& guest, const Tail& tail) const {
  return tail.count == function_->blocks[guest.block].insts.size() && !guest.isFallenInto &&
         !function_->attributes.marksBranchTargets;
}

bool TailMerging::isWorthIt(const Candidate& guest, const Tail& tail) const {
  const bool jumps = function_->terminatorOf(guest.block).opcode == function_->machine().jump;
  const bool endsInJump = tail.host->mergedCount != 0 || (jumps && !tail.host->fallsThrough);
  const bool isWhole = vanishes(guest, tail);
  if (isWhole && tail.host->mergedCount == 0) return true;
  if (tail.codeCount < (jumps ? 1 : 2)) return false;
  if (jumps && !endsInJump) return true;
  // What is left makes the way one jump longer.
  const Block& block = function_->blocks[guest.block];
  const bool isRare = !block.loop && block.frequency <= 0.5F;
  return isRare || tail.hasCall || tail.codeCount >= kLongTail;
}

void TailMerging::mergeGroup(std::span<Candidate> group) {
  for (size_t at = 1; at < group.size(); ++at) {
    Candidate& guest = group[at];
    Tail best;
    const auto consider = [&](const Candidate& host) {
      const Tail tail = commonTail(guest, host);
      if (tail.count > std::max(best.count, host.mergedCount) && isWorthIt(guest, tail))
        best = tail;
    };
    // Both the likeliest and the latest.
    for (size_t host = 0; host < at; ++host) {
      if (host == kMostHosts / 2) host = std::max(host, at - kMostHosts / 2);
      consider(group[host]);
    }
    if (best.host == nullptr) continue;

    if (!hasMerged()) cuts_.assign(function_->blocks.size());
    const auto sizeOf = [&](BlockId block) { return function_->blocks[block].insts.size(); };
    const BlockId label = vanishes(guest, best)
                              ? guest.block
                              : BlockId(function_->blocks.size() + addedLabelCount_++);
    guest.mergedCount = best.count;
    cuts_[guest.block] = {label, sizeOf(guest.block) - best.count};
    entries_.push_back({best.host->block, sizeOf(best.host->block) - best.count, label});
  }
}

}  // namespace lathe::isel
