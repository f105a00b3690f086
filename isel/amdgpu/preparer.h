// The first part of legalization on a GPU: what changes the control flow, or must see types as they
// came. Afterwards a kernel loads its arguments, callees and stack sizes are uniform, and the only
// return is in the last block.
#pragma once

#include "isel/amdgpu/loop_builder.h"

namespace lathe::amdgpu {

/// The longest copy or fill that is left for the legalizer to spell out.
inline constexpr int64_t kLongestInlineCopy = 256;

class Preparer {
 public:
  void run(mir::Function& function);

 private:
  mir::Function& function() const { return builder_.function(); }

  void prepareBlock(mir::BlockId block);
  bool rewrite(mir::Inst inst);
  void loadArguments(mir::Inst parameters);
  bool widenLoad(mir::Inst load);
  mir::Value loadConstant(mir::Type type, mir::Value base, int64_t offset);
  void allocate(mir::Inst allocation);
  void mergeReturns();

  LoopBuilder builder_;
};

}  // namespace lathe::amdgpu
