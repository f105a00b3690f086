#include "isel/emit/equal_code.h"

#include <bit>

#include "isel/emit/annotator.h"
#include "isel/emit/block_layout.h"

namespace lathe::isel {

using namespace mir;

namespace {

uint64_t mixed(uint64_t hash, uint64_t word) {
  constexpr uint64_t kMixer = 0x9e37'79b9'7f4a'7c15;
  return (std::rotl(hash, 29) ^ word) * kMixer;
}

}  // namespace

uint32_t hashOf(Inst inst) {
  uint64_t hash = inst.opcode;
  for (const Operand operand : inst.operands())
    hash = mixed(hash, std::bit_cast<uint64_t>(operand));
  return static_cast<uint32_t>(hash >> 32);
}

/// A stack map's shadow must hold no label, and `longjmp` comes back to a call of its own.
bool mayShareCode(const Function& function) {
  return !function.attributes.isPatchable && !function.attributes.callsReturnsTwice;
}

bool mayBeShared(Inst inst, StaysApart staysApart) {
  return !Annotator::handles(inst) && !staysApart(inst.opcode);
}

void EqualBlocks::begin(const Function& function, StaysApart staysApart) {
  function_ = &function;
  staysApart_ = staysApart;
  latest_.clear();
}

BlockId EqualBlocks::twinOf(BlockId block, const BlockLayout& layout) {
  // So few blocks stay in the cache.
  constexpr uint32_t kMostRemembered = 2048;
  const Block& own = function_->blocks[block];
  if (own.successors.size() > 2) return block;
  // Where a jump backwards lands is not known yet.
  const auto landing = [&](const Edge& edge) {
    return edge.block > block ? layout.destination(edge.block) : edge.block;
  };
  uint64_t hash = mixed(own.insts.size(), hashOf(function_->insts[own.insts[0]]));
  for (const Edge& edge : own.successors) hash = mixed(hash, landing(edge).index());
  if (latest_.empty())
    latest_.resize(std::bit_ceil(std::min(function_->blocks.size(), kMostRemembered)));
  BlockId& known = latest_[(hash >> 32) & (latest_.size() - 1)];

  const auto isSame = [&](InstId ours, InstId theirs) {
    const Inst inst = function_->insts[ours];
    return areEqual(inst, function_->insts[theirs]) && mayBeShared(inst, staysApart_);
  };
  if (known) {
    const Block& other = function_->blocks[known];
    if (other.loop == own.loop &&
        std::ranges::equal(own.successors, other.successors, {}, landing, landing) &&
        std::ranges::equal(own.insts, other.insts, isSame)) {
      return known;
    }
  }
  return known = block;
}

}  // namespace lathe::isel
