#include "opt/simplify/value_table.h"

#include "opt/matchers.h"

namespace lathe::opt {

using namespace mir;

namespace {

/// A longer run of entries is given up on, so no input makes the table slow.
constexpr size_t kMostProbes = 16;
/// A larger table would miss the cache, and what it found would hold a register for too long.
constexpr size_t kLargestTable = 1 << 15;
constexpr uint64_t kMultiplier = 0x9e3779b97f4a7c15;

}  // namespace

void ValueTable::begin(const Function& function, const Dominators& dominators, size_t instCount) {
  function_ = &function;
  dominators_ = &dominators;
  const size_t size = std::bit_ceil(instCount + kMostProbes);
  entries_.assign(std::min(size, kLargestTable), {});
  room_ = size <= kLargestTable ? SIZE_MAX : kLargestTable / 2;
}

[[gnu::always_inline]] inline uint32_t ValueTable::hashOf(Inst inst) const {
  uint64_t hash = inst.opcode;
  for (Operand input : inst.inputs()) {
    // Equal leaves may be different values, so one counts by what it holds.
    if (input.isValue() && function_->values[input.value()].isRematerializable) {
      const Inst leaf = function_->defOf(input.value());
      input = leaf.operandCount > 1 && !leaf.input(0).is(OperandKind::Literal) ? leaf.input(0)
                                                                               : Operand();
    }
    hash = std::rotl((hash ^ std::bit_cast<uint64_t>(input)) * kMultiplier, 32);
  }
  return static_cast<uint32_t>(hash * kMultiplier >> 32);
}

bool ValueTable::areEqual(Inst lhs, Inst rhs) const {
  return lhs.opcode == rhs.opcode && lhs.defCount == rhs.defCount &&
         function_->typeOf(lhs.def()) == function_->typeOf(rhs.def()) &&
         std::ranges::equal(lhs.inputs(), rhs.inputs(), [&](Operand left, Operand right) {
           return left == right ||
                  (left.isValue() && isSameValue(*function_, left.value(), right.value()));
         });
}

InstId ValueTable::findOrAdd(InstId id, BlockId block) {
  const Inst inst = function_->insts[id];
  const bool isPhi = inst.opcode == G_PHI;
  if (room_-- == 0) [[unlikely]] {
    std::ranges::fill(entries_, Entry{});
    room_ = kLargestTable / 2;
  }
  const uint32_t hash = hashOf(inst) + (isPhi ? block.index() : 0);
  for (size_t probe = 0; probe < kMostProbes; ++probe) {
    Entry& entry = entries_[(hash + probe) & (entries_.size() - 1)];
    if (entry.inst) {
      if (entry.hash != hash || !areEqual(function_->insts[entry.inst], inst)) continue;
      if (entry.block == block || (!isPhi && dominators_->dominates(entry.block, block)))
        return entry.inst;
    }
    entry = {hash, id, block};
    break;
  }
  return {};
}

}  // namespace lathe::opt
