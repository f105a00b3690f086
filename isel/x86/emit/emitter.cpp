#include "isel/x86/emit/emitter.h"

#include <algorithm>
#include <array>

#include "isel/callee_pops.h"
#include "support/error.h"

namespace lathe::x86 {

using namespace mir;
using Step = runtime::UnwindStep::Kind;

namespace {

/// The first eight are in another order, and the return address comes before the vector registers
/// (System V ABI, figure 3.36).
uint8_t dwarfNumberOf(Reg reg) {
  constexpr std::array<uint8_t, 8> kFirstEight = {0, 2, 1, 3, 7, 6, 4, 5};
  return reg < r8 ? kFirstEight[numberOf(reg)] : numberOf(reg) + (isXmm(reg) ? 1 : 0);
}

}  // namespace

void Emitter::layOutFrame(const Function& function) {
  begin(function);
  frame_.layOut(function);
}

void Emitter::emit(const isel::PassContext& context) {
  const Function& function = context.function;
  if (function.attributes.noX87 &&
      isel::hasAnyOf(function, X87Push, X87PushInteger, X87Pop, X87PopInteger)) {
    fail("it needs the x87, which is turned off");
  }
  stream_.begin(function, context.output);
  context.output.needsExecutableStack = function.attributes.needsExecutableStack;
  encoder_.begin(context);
  movesStack_ =
      frame_.hasFramePointer() && (frame_.isRealigned() || frame_.outgoingAlign() > Align(16) ||
                                   isel::hasAnyOf(function, Allocate, WriteStackPointer));
  annotator_.begin(function, context.options, isel::FrameView::of(frame_, dwarfNumberOf),
                   movesStack_ ? UINT64_MAX : 8 * frame_.pushedRegisters().size() + frame_.size());

  emitPrologue();
  emitBlocks();
}

void Emitter::unwind(Step kind, Reg reg, int32_t offset) {
  stream_.unwind(encoder_.offset(), {0, kind, dwarfNumberOf(reg), offset});
}

void Emitter::emitPrologue() {
  if (function_->attributes.marksBranchTargets && !function_->attributes.hasUnmarkedEntry)
    markBranchTarget();
  if (frame_.reserve() > 0) emitReserve();
  int32_t depth = 8 + frame_.reserve();
  for (const Reg reg : frame_.pushedRegisters()) {
    const bool isFramePointer = frame_.hasFramePointer() && reg == rbp;
    encoder_.push(reg);
    depth += 8;
    if (isFramePointer || !frame_.hasFramePointer()) unwind(Step::FrameAt, rsp, depth);
    unwind(Step::SavedAt, reg, -depth);
    if (!isFramePointer) continue;
    encoder_.add(rbp, rsp, 0);
    unwind(Step::FrameAt, rbp, depth);
  }
  if (frame_.size() > 0) {
    // Rounding rsp down skips bytes too.
    const uint64_t skipped = frame_.size() + frame_.outgoingAlign().bytes() - 16;
    skipped < isel::kProbeInterval ? encoder_.add(rsp, rsp, -frame_.size()) : emitLargeFrame(depth);
    if (!frame_.hasFramePointer()) unwind(Step::FrameAt, rsp, depth + frame_.size());
  }
  if (frame_.isRealigned() || frame_.outgoingAlign() > Align(16)) {
    encoder_.alignStackPointer(frame_.outgoingAlign());
  }
}

void Emitter::noteReturnAddressAt(int32_t depth) {
  constexpr uint8_t kReturnAddressColumn = 16;
  stream_.unwind(encoder_.offset(), {0, Step::SavedAt, kReturnAddressColumn, -depth});
}

void Emitter::emitReserve() {
  const int32_t reserve = frame_.reserve();
  if (reserve >= static_cast<int32_t>(isel::kProbeInterval))
    fail("a tail call passes a page more on the stack than its function takes");
  encoder_.add(rsp, rsp, 8 - reserve);
  unwind(Step::FrameAt, rsp, reserve);
  encoder_.pushFromStack(reserve - 8);
  unwind(Step::FrameAt, rsp, reserve + 8);
  noteReturnAddressAt(reserve + 8);
}

/// The return address is on top, and must lie just below the callee's stack arguments.
void Emitter::emitTailCall(Inst jump) {
  const int32_t change = isel::stackChangeOf(jump);
  if (const int32_t shift = frame_.reserve() + change; shift > 0) {
    // Where it ends up above the caller's stack pointer, the frame is taken to start at it.
    const int32_t depth = 8 + std::max(-change, 0);
    encoder_.popToStack(shift - 8);
    unwind(Step::FrameAt, rsp, depth + shift - 8);
    noteReturnAddressAt(depth);
    encoder_.add(rsp, rsp, shift - 8);
    unwind(Step::FrameAt, rsp, depth);
  }
  encoder_.encode(jump);
}

/// `depth` is what has been pushed. While rsp moves, the unwinder finds the frame from its goal.
void Emitter::emitLargeFrame(int32_t depth) {
  const Signature& signature = function_->ownSignature();
  // No convention needs both on entry, but for a variadic one that preserves r11.
  const Reg goal = signature.convention == CallingConvention::Cold           ? rax
                   : signature.convention == CallingConvention::PreserveNone ? r10
                                                                             : r11;
  if (goal == rax && signature.isVariadic()) fail("a variadic coldcc function has a large frame");
  encoder_.add(goal, rsp, -frame_.size());
  if (!frame_.hasFramePointer()) unwind(Step::FrameAt, goal, depth + frame_.size());
  expander_.probeDownTo(goal);
}

void Emitter::emitExit(Inst terminator, bool isLastBlock) {
  const std::span<const Reg> pushed = frame_.pushedRegisters();
  const bool restoresRules =
      !isLastBlock && (!pushed.empty() || frame_.size() > 0 ||
                       frame_.reserve() + isel::stackChangeOf(terminator) > 0);
  auto depth = static_cast<int32_t>(8 * (pushed.size() + 1)) + frame_.reserve();
  if (clearsUpperHalves(terminator)) encoder_.clearUpperHalves();
  if (restoresRules) unwind(Step::Remember);
  // Taking rsp from rbp makes it wait for the load of rbp in the last callee.
  if (movesStack_) {
    encoder_.add(rsp, rbp, 16 + frame_.reserve() - depth);
  } else if (frame_.size() > 0) {
    encoder_.add(rsp, rsp, frame_.size());
    if (!frame_.hasFramePointer()) unwind(Step::FrameAt, rsp, depth);
  }
  for (size_t at = pushed.size(); at-- > 0;) {
    encoder_.pop(pushed[at]);
    depth -= 8;
    if (!frame_.hasFramePointer() || at == 0) unwind(Step::FrameAt, rsp, depth);
  }
  terminator.opcode == Ret ? encoder_.ret(frame_.reserve() + isel::stackChangeOf(terminator))
                           : emitTailCall(terminator);
  if (restoresRules) unwind(Step::Restore);
}

void Emitter::emitBody(std::span<const InstId> insts) {
  for (const InstId id : insts.first(insts.size() - 1)) {
    if (!annotate(id)) expander_.expand(function_->insts[id]);
  }
}

void Emitter::emitTerminator(BlockId block, BlockId next) {
  const Inst inst = function_->terminatorOf(block);
  const auto successor = [&](size_t index) { return layout_.destination(block, index); };
  switch (rowOf(inst.opcode)) {
    case Row::Invoke:
    case Row::Jmp:
      if (successor(0) != next) stream_.jump(encoder_.offset(), successor(0));
      return;
    case Row::JccCmp:
    case Row::JccTest:
    case Row::JccBt:
    case Row::JccFCmp: emitFirstBranch(block, inst); [[fallthrough]];
    case Row::Jcc:
      return layout_.takenSuccessor(block, next) == 1
                 ? emitBranch(inverted(conditionOf(inst)), successor(1), successor(0), next)
                 : emitBranch(conditionOf(inst), successor(0), successor(1), next);
    case Row::JmpTable:
      encoder_.encode(inst);
      for (const Operand entry : inst.inputs().subspan(1))
        stream_.addTableEntry(successor(entry.imm()));
      return;
    case Row::Ret:
    case Row::TailCall: return emitExit(inst, !next);
    default: return encoder_.encode(inst);
  }
}

/// And the compare for the second.
void Emitter::emitFirstBranch(BlockId block, Inst inst) {
  const BlockId rest = stream_.addLabel();
  emitBranch(static_cast<Condition>(inst.input(1).keyword()),
             layout_.destination(block, inst.input(0).imm() == 0 ? 0 : 1), rest, rest);
  stream_.bind(encoder_.offset(), rest, false);
  encoder_.encode({static_cast<Opcode>(Cmp + (inst.opcode - JccCmp)), 0, inst.operandCount - 3U,
                   inst.bytes(), inst.first + 2});
}

void Emitter::emitBranch(Condition condition, BlockId ifTrue, BlockId ifFalse, BlockId next) {
  const uint32_t offset = encoder_.offset();
  if (condition == Condition::OrderedEqual) {
    stream_.jump(offset, ifFalse, Condition::Parity);
    condition = Condition::Equal;
  } else if (condition == Condition::UnorderedOrNotEqual) {
    stream_.jump(offset, ifTrue, Condition::Parity);
    condition = Condition::NotEqual;
  }
  stream_.jump(offset, ifTrue, condition);
  if (ifFalse != next) stream_.jump(offset, ifFalse);
}

}  // namespace lathe::x86
