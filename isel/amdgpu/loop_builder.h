// Builds loops in the middle of a finished function, for the operations that a GPU cannot do in
// straight-line code. Each `build` leaves the builder in the block after its loop.
#pragma once

#include "mir/builder.h"
#include "mir/variables.h"

namespace lathe::amdgpu {

class LoopBuilder : public mir::Builder {
 public:
  void begin(mir::Function& function);
  /// Puts the blocks in order and the loops in SSA form, if there are new ones.
  void finish();

  /// There is no C library to call for a copy or fill.
  void buildBulkMemory(mir::Inst inst);
  /// Calls each of the functions that the lanes point to, with the lanes that point to it.
  void buildIndirectCall(mir::Inst call);
  /// An update or compare-exchange of 8 or 16 bits, as a compare-exchange of the word around them.
  void buildNarrowAtomic(mir::Inst atomic);
  void define(mir::Value result, mir::Value value);
  /// The greatest that any active lane has of an unsigned s32.
  mir::Value buildWaveMaximum(mir::Value value);

 private:
  mir::Variable startWith(mir::Value value);
  mir::Value read(mir::Variable variable) { return variables_.read(variable, block()); }
  void write(mir::Variable variable, mir::Value value) {
    variables_.write(variable, block(), value);
  }
  mir::BlockId enterNewBlock();
  void jump(mir::BlockId target);
  void branch(mir::Value condition, mir::BlockId ifTrue, mir::BlockId ifFalse);
  /// Goes on in a new block if the condition holds, and gives the new block for if it does not.
  mir::BlockId goOnIf(mir::Value condition);
  mir::Value updated(mir::Inst atomic, mir::Value old);
  mir::Value asFlat(mir::Value pointer);

  mir::Variables variables_;
  mir::ControlFlowAnalysis controlFlow_;
  uint32_t originalBlocks_ = 0;
};

}  // namespace lathe::amdgpu
