// The last stage for AArch64: lays out the frame and the blocks, and writes the code with its
// prologue, epilogues and unwind steps into the object. Neighbouring accesses become pairs here.
#pragma once

#include "isel/aarch64/expander.h"
#include "isel/aarch64/hints.h"
#include "isel/cpu_emitter.h"

namespace lathe::aarch64 {

class Emitter : public isel::CpuEmitter<Emitter, CodeStream> {
 public:
  void run(const mir::Function& function, isel::ObjectBuilder& object, bool validate);

 private:
  friend CpuEmitter;
  static constexpr bool kAlignsLoops = false;
  static constexpr mir::Opcode kTrackedTable = BrTable;

  void markBranchTarget() { encoder_.putWord(wordOf(Hint::JumpTarget)); }
  bool signsReturnAddress() const;
  void toggleSigning(Hint withAKey, Hint withBKey);
  void transferSaved(mir::Opcode opcode, size_t pair);
  void emitPrologue();
  void emitExit(mir::Inst terminator, bool isLastBlock);
  void emitBody(std::span<const mir::InstId> insts);
  bool emitTogether(const Transfer& first, mir::Inst next);
  void emitTerminator(mir::BlockId block, mir::BlockId next);
  void unwind(runtime::UnwindStep::Kind kind, mir::Reg reg = sp, int32_t offset = 0);

  Frame frame_;
  Encoder encoder_;
  Expander expander_{frame_, stream_, encoder_};
};

}  // namespace lathe::aarch64
