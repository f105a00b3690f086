// Turns allocated code into a Listing: orders the blocks, adds the prologue and epilogue, and
// spells out copies, frame accesses and pseudo-instructions.
#pragma once

#include "isel/amdgpu/emit/op_writer.h"
#include "isel/emit/block_layout.h"

namespace lathe::amdgpu {

class Lister {
 public:
  void run(mir::Function& function, const Frame& frame, Listing& listing);

 private:
  void list(OpWriter& out, mir::Inst inst) const;
  void listPlain(OpWriter& out, mir::Inst inst) const;
  void listCopy(OpWriter& out, mir::Operand to, mir::Operand from) const;
  void listFrameAddress(OpWriter& out, mir::Inst inst) const;
  void listTerminator(OpWriter& out, mir::BlockId block, Listing& listing) const;

  const mir::Function* function_ = nullptr;
  const Frame* frame_ = nullptr;
  isel::BlockLayout layout_;
  Table<mir::BlockId, LabelId> labels_;
};

}  // namespace lathe::amdgpu
