// Finds allocated code that is the same in two places, so that one copy can serve both.
#pragma once

#include <algorithm>

#include "mir/function.h"
#include "support/vector.h"

namespace lathe::isel {

class BlockLayout;

/// Whether an instruction must keep an address of its own, as a trap that tells what failed.
using StaysApart = bool (*)(mir::Opcode);

inline bool areEqual(mir::Inst lhs, mir::Inst rhs) {
  return lhs.opcode == rhs.opcode && lhs.variant == rhs.variant && lhs.defCount == rhs.defCount &&
         std::ranges::equal(lhs.operands(), rhs.operands());
}
uint32_t hashOf(mir::Inst inst);

bool mayShareCode(const mir::Function& function);
bool mayBeShared(mir::Inst inst, StaysApart staysApart);

/// Hash-conses whole blocks. Asked from the last block to the first, it finds equal regions as
/// well, such as the same clean-up after several throws: two blocks are equal once their successors
/// are.
class EqualBlocks {
 public:
  void begin(const mir::Function& function, StaysApart staysApart);
  /// A block that was asked about before and does the same, or else this one.
  mir::BlockId twinOf(mir::BlockId block, const BlockLayout& layout);

 private:
  const mir::Function* function_ = nullptr;
  StaysApart staysApart_ = nullptr;
  /// By hash. A collision forgets a block, which only loses a chance. Empty until the first is
  /// asked.
  Vector<mir::BlockId> latest_;
};

}  // namespace lathe::isel
