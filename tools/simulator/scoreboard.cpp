#include "tools/simulator/scoreboard.h"

#include <algorithm>

#include "support/error.h"

namespace lathe::tools::gpu {
namespace {

/// A wave stalls rather than let a counter pass this.
constexpr uint64_t kCounterLimit = 63;

}  // namespace

void Scoreboard::issue(Counting counting, const Operand& result) {
  for (const Counter counter : kCounters) {
    if (counting.in[counter] != Counting::InOrder) continue;
    ++issued_[counter];
    if (pending_.size() > kCounterLimit) wait(counter, kCounterLimit);
  }
  if (result.kind == Operand::Absent) return;
  for (unsigned index = result.index; index < result.index + result.count; ++index) {
    if (writers_[index] != 0 && !followsWritersOf(index, counting)) refuse(index);
    ++writers_[index];
  }
  pending_.push_back({result.index, result.count, counting, issued_});
}

void Scoreboard::issueScalar(const Operand& result) {
  Counting counting;
  counting.in[hasSplitCounters_ ? KmCount : LgkmCount] = Counting::OutOfOrder;
  issue(counting, result);
}

bool Scoreboard::followsWritersOf(unsigned index, Counting counting) const {
  if (counting.in != kVectorMemory.in && counting.in != kLdsAccess.in) return false;
  return std::ranges::all_of(pending_, [&](const Pending& earlier) {
    // What is left of a flat access after its LDS part is in order with vector memory.
    const bool isVectorOnly = earlier.counting.in[LgkmCount] == Counting::Uncounted;
    return !earlier.writes(index) || earlier.counting.in == counting.in ||
           (isVectorOnly && counting.in == kVectorMemory.in);
  });
}

void Scoreboard::wait(Counter counter, uint64_t mostOutstanding) {
  std::erase_if(pending_, [&](Pending& entry) {
    Counting::Order& order = entry.counting.in[counter];
    // While an in-order instruction is outstanding, so are all those after it.
    const uint64_t behind =
        order == Counting::InOrder ? issued_[counter] - entry.ticket[counter] : 0;
    if (behind >= mostOutstanding) order = Counting::Uncounted;
    if (entry.counting.in != Counting{}.in) return false;
    for (unsigned index = 0; index < entry.count; ++index) --writers_[entry.first + index];
    return true;
  });
}

void Scoreboard::refuse(unsigned index) const {
  const auto writer =
      std::ranges::find_if(pending_, [&](const Pending& entry) { return entry.writes(index); });
  constexpr std::array kSplitWaits = {"s_wait_loadcnt ", "s_wait_dscnt ", "s_wait_kmcnt "};
  std::string wait = hasSplitCounters_ ? "" : "s_waitcnt";
  for (const Counter counter : kCounters) {
    const Counting::Order order = writer->counting.in[counter];
    if (order == Counting::Uncounted) continue;
    const uint64_t count =
        order == Counting::InOrder ? issued_[counter] - writer->ticket[counter] : 0;
    wait += hasSplitCounters_ ? concat(wait.empty() ? "" : "; ", kSplitWaits[counter], count)
                              : concat(counter == VmCount ? " vmcnt(" : " lgkmcnt(", count, ')');
  }
  fail(registerName(index), " is used before its load has been waited for, which takes '", wait,
       "'");
}

}  // namespace lathe::tools::gpu
