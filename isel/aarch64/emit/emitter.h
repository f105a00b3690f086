// The last stage for AArch64: lays out the frame and the blocks, and writes the code with its
// prologue, epilogues and unwind steps.
#pragma once

#include "isel/aarch64/emit/expander.h"
#include "isel/aarch64/emit/hints.h"
#include "isel/emit/cpu_emitter.h"

namespace lathe::aarch64 {

class Emitter : public isel::CpuEmitter<Emitter, CodeStream> {
 public:
  static constexpr std::string_view kPeepholes =
      "Pairs accesses, folds steps into them, and drops repeated compares";

  void layOutFrame(const mir::Function& function);
  void applyPeepholes(const isel::PassContext& context);
  void emit(const isel::PassContext& context);

 private:
  friend CpuEmitter;
  static constexpr bool kAlignsLoops = false;
  static constexpr mir::Opcode kTrackedTable = BrTable;
  static constexpr mir::Opcode kCall = Call;
  static constexpr isel::TailMerging::Rules kTailRules = {
      Ret, Unreachable, [](mir::Opcode opcode) { return opcode == Keep || opcode == Brk; }};

  void markBranchTarget() { encoder_.putWord(wordOf(Hint::JumpTarget)); }
  bool signsReturnAddress() const;
  void toggleSigning(Hint withAKey, Hint withBKey);
  void transferSaved(mir::Opcode opcode, size_t pair);
  void emitPrologue();
  void emitExit(mir::Inst terminator, bool isLastBlock);
  void emitBody(std::span<const mir::InstId> insts);
  bool canJoin(const Transfer& first, mir::Inst next) const;
  void emitJoined(const Transfer& first, mir::Inst next);
  void emitTerminator(mir::BlockId block, mir::BlockId next);
  void unwind(runtime::UnwindStep::Kind kind, mir::Reg reg = sp, int32_t offset = 0);

  Frame frame_;
  /// The accesses that share one instruction with what follows them.
  Table<mir::InstId, uint8_t> isJoined_;
  Encoder encoder_;
  Expander expander_{frame_, stream_, encoder_};
};

}  // namespace lathe::aarch64
