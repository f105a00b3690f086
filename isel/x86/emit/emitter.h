// The last stage for x86-64: lays out the frame and the blocks, and writes the code with its
// prologue, epilogues and unwind steps.
#pragma once

#include "isel/emit/cpu_emitter.h"
#include "isel/x86/emit/expander.h"

namespace lathe::x86 {

class Emitter : public isel::CpuEmitter<Emitter, CodeStream> {
 public:
  static constexpr std::string_view kPeepholes =
      "Clears registers with xor, and drops compares whose flags are set already";

  void layOutFrame(const mir::Function& function);
  static void applyPeepholes(const isel::PassContext& context);
  void emit(const isel::PassContext& context);

 private:
  friend CpuEmitter;
  static constexpr bool kAlignsLoops = true;
  /// A table is read-only, so the jump through it has the `notrack` prefix.
  static constexpr std::optional<mir::Opcode> kTrackedTable = std::nullopt;
  static constexpr mir::Opcode kCall = Call;
  static constexpr isel::TailMerging::Rules kTailRules = {
      Ret, Unreachable,
      [](mir::Opcode opcode) { return opcode == Keep || opcode == Ud2 || opcode == Int3; }};

  void markBranchTarget() { encoder_.markBranchTarget(); }
  void emitPrologue();
  void noteReturnAddressAt(int32_t depth);
  void emitReserve();
  void emitTailCall(mir::Inst jump);
  void emitLargeFrame(int32_t depth);
  void emitExit(mir::Inst terminator, bool isLastBlock);
  void emitBody(std::span<const mir::InstId> insts);
  void emitTerminator(mir::BlockId block, mir::BlockId next);
  void emitFirstBranch(mir::BlockId block, mir::Inst inst);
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
