// The last stage for x86-64: lays out the frame and the blocks, and writes the code with its
// prologue, epilogues and unwind steps into the object.
#pragma once

#include "isel/cpu_emitter.h"
#include "isel/x86/expander.h"

namespace lathe::x86 {

class Emitter : public isel::CpuEmitter<Emitter, CodeStream> {
 public:
  void run(const mir::Function& function, isel::ObjectBuilder& object, bool validate);

 private:
  friend CpuEmitter;
  static constexpr bool kAlignsLoops = true;
  /// A table is read-only, so the jump through it has the `notrack` prefix.
  static constexpr std::optional<mir::Opcode> kTrackedTable = std::nullopt;

  void markBranchTarget() { encoder_.markBranchTarget(); }
  void emitPrologue();
  void emitLargeFrame(int32_t depth);
  void emitExit(mir::Inst terminator, bool isLastBlock);
  void emitBody(std::span<const mir::InstId> insts);
  bool mayChangeFlags(std::span<const mir::InstId> following) const;
  void emitTerminator(mir::BlockId block, mir::BlockId next);
  void emitBranch(Condition condition, mir::BlockId ifTrue, mir::BlockId ifFalse,
                  mir::BlockId next);
  void unwind(runtime::UnwindStep::Kind kind, mir::Reg reg = rsp, int32_t offset = 0);

  Frame frame_;
  /// Whether rsp can be anywhere below the frame, so that only rbp finds it again.
  bool movesStack_ = false;
  Encoder encoder_{frame_, stream_};
  Expander expander_{frame_, encoder_};
};

}  // namespace lathe::x86
