// The first part of legalization on a GPU: what changes the control flow, or must see types as they
// came. Afterwards a kernel loads its arguments, callees and stack sizes are uniform, and the only
// return is in the last block.
#pragma once

#include "mir/edit/ssa_editor.h"

namespace lathe::amdgpu {

/// The longest copy or fill that is left for the legalizer to spell out.
inline constexpr int64_t kLongestInlineCopy = 256;

class Preparer {
 public:
  void run(mir::Function& function);

 private:
  mir::Function& function() const { return editor_.function(); }

  bool rewrite(mir::Inst inst);
  void loadArguments(mir::Inst parameters);
  bool widenLoad(mir::Inst load);
  mir::Value loadConstant(mir::Type type, mir::Value base, int64_t offset);
  void callEachCallee(mir::Inst call);
  mir::Value waveMaximumOf(mir::Value value);
  void allocate(mir::Inst allocation);
  void mergeReturns();

  mir::SsaEditor editor_;
};

}  // namespace lathe::amdgpu
