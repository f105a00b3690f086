#include "jit/llvm/translate/passing_marks.h"

#include <algorithm>
#include <bit>

#include <llvm/IR/Type.h>

#include "support/error.h"

namespace lathe::jit::translate {

using Role = mir::Parameter::Role;

void markOffsets(std::span<const Leaf> leaves, std::span<mir::Parameter> results) {
  uint64_t end = 0;
  for (size_t at = 0; at < leaves.size(); ++at) {
    const Align align = results[at].naturalAlign();
    if (leaves[at].offset != align.roundUp(end)) results[at].offset = leaves[at].offset;
    end = leaves[at].offset + align.roundUp(leaves[at].type.bytes());
  }
}

void markArrayForAapcs(std::span<mir::Parameter> leaves, bool isAligned) {
  if (leaves.empty() || std::ranges::count(leaves, leaves[0]) != std::ssize(leaves)) return;
  const mir::Parameter first = leaves[0];
  if (!first.isFloat && !first.isVector() && first.type.bits() <= 32) return;
  const bool mayTakeSeveral = first.type.isVector() || (!first.isFloat && first.type.bits() > 64);
  if (leaves.size() == 1 && mayTakeSeveral) leaves[0].role = Role::Sole;
  for (mir::Parameter& leaf : leaves.first(leaves.size() - 1)) {
    leaf.role = isAligned ? Role::JoinedAligned : Role::Joined;
  }
}

void markForApple(const Layout& layout, std::span<mir::Parameter> leaves, bool isExtra) {
  if (leaves.empty()) return;
  mir::Parameter& first = leaves[0];
  if (!layout.isAggregate) {
    // Among the extra arguments a narrow float becomes a double, and MIR would take it for a half.
    const unsigned lanes = first.type.lanes();
    const bool goesLaneByLane = lanes == 1 || (lanes > 8 && !std::has_single_bit(lanes));
    if (isExtra && goesLaneByLane && layout.source->getScalarType()->isBFloatTy()) {
      fail("a bfloat cannot be an extra argument in Apple's convention");
    }
    return;
  }
  for (mir::Parameter& leaf : leaves) {
    if (!leaf.isFloat && !leaf.isVector() && leaf.type.bits() < 32) leaf.role = Role::Promoted;
  }
  if (!layout.source->isArrayTy()) return;
  // LLVM would give each a stack slot of 8 bytes that is aligned to fewer.
  if (first.isVector() && first.type.bits() <= 32) {
    fail("an array of vectors of 32 bits or fewer cannot be passed in Apple's convention");
  }
  // An extra argument that is a narrow float stays narrow if it is in an array.
  if (isExtra && leaves.size() == 1 && first.isFloat && !first.isVector()) {
    first.role = Role::Stacked;
  }
}

}  // namespace lathe::jit::translate
