// The first part of legalization on a GPU: what changes the control flow, or must see types as they
// came. Afterwards a kernel loads its arguments; callees, buffers and stack sizes are uniform; and
// the only return is in the last block.
#pragma once

#include "mir/edit/ssa_editor.h"
#include "regbank/lanes/uniformity.h"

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
  mir::Value waveMaximumOf(mir::Value value);
  void allocate(mir::Inst allocation);
  void serveDivergentBuffers();
  void mergeReturns();

  mir::SsaEditor editor_;
  regbank::UniformityAnalysis uniformity_;
};

// The preparer's steps that have files of their own.

/// buffer_pointers.cpp: each p7 becomes a descriptor and an offset, and each access through one an
/// intrinsic.
void lowerBufferPointers(mir::Function& function, mir::Editor& editor);
/// vector_phis.cpp: a phi of a vector whose lanes are computed two at a time keeps them together.
void packVectorPhis(mir::Function& function, mir::Editor& editor);
/// waterfall.cpp: repeats an instruction for each combination that the lanes have of these inputs,
/// with the lanes that have it.
void buildWaterfall(mir::SsaEditor& editor, mir::Inst inst, std::initializer_list<size_t> inputs);
/// remainder.cpp: the exact result of a G_FREM.
mir::Value buildRemainder(mir::SsaEditor& editor, mir::Value dividend, mir::Value divisor);

}  // namespace lathe::amdgpu
