#include "isel/aarch64/emit/emitter.h"

#include "isel/aarch64/immediates.h"
#include "isel/callee_pops.h"
#include "isel/emit/repeated_compares.h"
#include "mir/text/text.h"

namespace lathe::aarch64 {

using namespace mir;
using Step = runtime::UnwindStep::Kind;

namespace {

uint8_t dwarfNumberOf(Reg reg) { return codeOf(reg) + (isVector(reg) ? 64 : 0); }

/// What a conditional terminator tests to go to its first successor.
Branch branchOf(Inst inst) {
  if (inst.opcode == Bcc) return Branch::on(static_cast<Condition>(inst.input(0).keyword()));
  const Reg reg = asGeneral(inst.input(0).reg());
  const Branch onZero = inst.opcode == Cbz || inst.opcode == Cbnz
                            ? Branch::ifZero(reg, inst.bytes())
                            : Branch::ifClear(reg, inst.input(1).imm() & 63);
  return inst.opcode == Cbz || inst.opcode == Tbz ? onZero : onZero.inverted();
}

/// Whether one instruction can do both, in either order of addresses.
bool arePair(const Transfer& first, const Transfer& second) {
  if (first.opcode != second.opcode || first.bytes != second.bytes || first.bytes < 4 ||
      first.place.base != second.place.base || isVector(first.data) != isVector(second.data)) {
    return false;
  }
  if (first.opcode == Load && (first.data == second.data || first.data == first.place.base)) {
    return false;
  }
  return std::abs(int64_t{first.place.offset} - second.place.offset) == first.bytes &&
         isPairOffset(std::min(first.place.offset, second.place.offset), first.bytes);
}

/// The number that an instruction adds to `reg` in place, if an access could do that as well.
std::optional<int32_t> asStep(Inst inst, Reg reg) {
  if ((inst.opcode != Add && inst.opcode != Sub) || inst.bytes() != 8 || inst.first[0] != reg ||
      inst.input(0) != reg || !inst.input(1).is(OperandKind::Imm)) {
    return std::nullopt;
  }
  const int32_t step = inst.opcode == Add ? inst.input(1).imm() : -inst.input(1).imm();
  return fitsSigned(step, 9) ? std::optional(step) : std::nullopt;
}

bool isCompare(Opcode opcode) {
  return opcode == Cmp || opcode == Cmn || opcode == Tst || opcode == FCmp;
}

bool keepsFlags(Opcode opcode) {
  return opcode == COPY || (opcode >= Undefined && opcode <= StorePair) || opcode == Add ||
         opcode == Sub || (opcode >= And && opcode <= Rev16) || (opcode >= Csel && opcode <= FCsel);
}

}  // namespace

void Emitter::layOutFrame(const Function& function) {
  begin(function);
  frame_.layOut(function);
  isJoined_.assign(function.insts.size());
}

/// Two spills can be a pair too, so this needs the frame's offsets, which MIR does not hold. It
/// therefore only marks the instructions.
void Emitter::applyPeepholes(const isel::PassContext& context) {
  for (const Block& block : function_->blocks) {
    for (size_t at = 0; at + 1 < block.insts.size(); ++at) {
      Inst& inst = context.function.insts[block.insts[at]];
      if (isCompare(inst.opcode) &&
          isel::repeatsCompare(*function_, inst, block.insts.span().first(at), keepsFlags)) {
        inst = {.opcode = Undefined, .first = inst.first};
      }
      const std::optional<Transfer> transfer = expander_.asTransfer(inst);
      if (!transfer || !canJoin(*transfer, function_->insts[block.insts[at + 1]])) continue;
      isJoined_[block.insts[at++]] = true;
      if (std::string* const remarks = context.options.remarks)
        *remarks += concat('\'', print(*function_, inst), "' is joined with the next\n");
    }
  }
}

void Emitter::emit(const isel::PassContext& context) {
  const Function& function = context.function;
  stream_.begin(function, context.output);
  context.output.needsExecutableStack = function.attributes.needsExecutableStack;
  context.output.signsWithBKey = function.attributes.signsWithBKey;
  encoder_.begin(function);
  expander_.begin(context);
  annotator_.begin(function, context.options, isel::FrameView::of(frame_, dwarfNumberOf),
                   frame_.movesStackPointer() ? UINT64_MAX : frame_.savedBytes() + frame_.size());

  emitPrologue();
  emitBlocks();
}

void Emitter::unwind(Step kind, Reg reg, int32_t offset) {
  stream_.unwind(encoder_.offset(), {0, kind, dwarfNumberOf(reg), offset});
}

/// The lowest pair also makes room for all of them, or gives it back.
void Emitter::transferSaved(Opcode opcode, size_t pair) {
  const auto [first, second] = frame_.savedPairs()[pair];
  Transfer transfer = {opcode, 8, first, {sp, static_cast<int32_t>(16 * pair)}};
  std::optional<Modifier> update;
  if (pair == 0) {
    transfer.place.offset = opcode == Store ? -frame_.savedBytes() : frame_.savedBytes();
    update = opcode == Store ? Modifier::PreIndex : Modifier::PostIndex;
  }
  second == Reg::None ? expander_.transfer(transfer, update)
                      : expander_.transferPair(transfer, second, update);
}

bool Emitter::signsReturnAddress() const {
  const ReturnSigning signing = function_->attributes.returnSigning;
  return signing == ReturnSigning::Always ||
         (signing == ReturnSigning::IfSaved && frame_.hasRecord());
}

/// The signature depends on sp, which must be the caller's.
void Emitter::toggleSigning(Hint withAKey, Hint withBKey) {
  encoder_.putWord(wordOf(function_->attributes.signsWithBKey ? withBKey : withAKey));
  unwind(Step::ToggleSigning);
}

void Emitter::emitPrologue() {
  if (signsReturnAddress()) {
    toggleSigning(Hint::SignWithAKey, Hint::SignWithBKey);
  } else if (function_->attributes.marksBranchTargets && !function_->attributes.hasUnmarkedEntry) {
    encoder_.putWord(wordOf(Hint::CallTarget));
  }
  if (frame_.reserve() > 0) {
    expander_.growStack(frame_.reserve());
    unwind(Step::FrameAt, sp, frame_.reserve());
  }
  const int32_t depth = frame_.reserve() + frame_.savedBytes();
  const std::span<const Frame::SavedPair> pairs = frame_.savedPairs();
  for (size_t at = 0; at < pairs.size(); ++at) {
    transferSaved(Store, at);
    if (at == 0) unwind(Step::FrameAt, sp, depth);
  }
  if (frame_.hasRecord()) {
    expander_.add(fp, sp, 0);
    unwind(Step::FrameAt, fp, depth);
  }
  // Until here every register but x29 still has its caller's value.
  int32_t offset = -depth;
  for (const auto [first, second] : pairs) {
    unwind(Step::SavedAt, first, offset);
    if (second != Reg::None) unwind(Step::SavedAt, second, offset + 8);
    offset += 16;
  }
  if (frame_.size() > 0) {
    expander_.growStack(frame_.size());
    if (!frame_.hasRecord()) unwind(Step::FrameAt, sp, depth + frame_.size());
  }
  expander_.alignStackPointer();
}

void Emitter::emitExit(Inst terminator, bool isLastBlock) {
  const std::span<const Frame::SavedPair> pairs = frame_.savedPairs();
  const int32_t change = isel::stackChangeOf(terminator);
  const bool restoresRules =
      !isLastBlock && (!pairs.empty() || frame_.size() > 0 || signsReturnAddress() ||
                       frame_.reserve() + change > 0);
  if (restoresRules) unwind(Step::Remember);
  if (frame_.hasRecord()) {
    if (frame_.size() > 0 || frame_.movesStackPointer()) expander_.add(sp, fp, 0);
  } else if (frame_.size() > 0) {
    expander_.add(sp, sp, frame_.size());
    unwind(Step::FrameAt, sp, frame_.reserve() + frame_.savedBytes());
  }
  for (size_t at = pairs.size(); at-- > 0;) {
    if (!frame_.keepsWholeVectors() || !isVector(pairs[at].first)) transferSaved(Load, at);
  }
  // There is no red zone, so a signal handler may overwrite what was saved.
  if (!pairs.empty()) unwind(Step::FrameAt, sp, frame_.reserve());
  for (const auto [first, second] : pairs) {
    unwind(Step::Unsaved, first);
    if (second != Reg::None) unwind(Step::Unsaved, second);
  }
  if (signsReturnAddress()) {
    if (frame_.reserve() > 0)
      fail(
          "a function that signs its return address cannot jump with more stack arguments than it "
          "got");
    toggleSigning(Hint::AuthenticateWithAKey, Hint::AuthenticateWithBKey);
  }
  if (frame_.reserve() + change > 0) {
    expander_.add(sp, sp, frame_.reserve() + change);
    unwind(Step::FrameAt, sp, std::max(-change, 0));
  }
  expander_.expand(terminator);
  if (restoresRules) unwind(Step::Restore);
}

void Emitter::emitBody(std::span<const InstId> insts) {
  for (size_t at = 0; at + 1 < insts.size(); ++at) {
    if (annotate(insts[at])) continue;
    const Inst inst = function_->insts[insts[at]];
    const std::optional<Transfer> transfer = expander_.asTransfer(inst);
    if (!transfer) {
      expander_.expand(inst);
    } else if (isJoined_[insts[at]] && at + 2 < insts.size()) {
      emitJoined(*transfer, function_->insts[insts[++at]]);
    } else {
      expander_.transfer(*transfer);
    }
  }
}

/// Whether `next` is the other half of a pair, or steps the base.
bool Emitter::canJoin(const Transfer& first, Inst next) const {
  if (const std::optional<Transfer> second = expander_.asTransfer(next))
    return arePair(first, *second);
  const auto [base, offset] = first.place;
  const std::optional<int32_t> step = asStep(next, base);
  return step && first.data != base && (offset == 0 || offset == step);
}

void Emitter::emitJoined(const Transfer& first, Inst next) {
  const auto [base, offset] = first.place;
  if (const std::optional<Transfer> second = expander_.asTransfer(next)) {
    offset < second->place.offset ? expander_.transferPair(first, second->data)
                                  : expander_.transferPair(*second, first.data);
  } else if (const std::optional<int32_t> step = asStep(next, base)) {
    expander_.transfer({first.opcode, first.bytes, first.data, {base, *step}},
                       offset == 0 ? Modifier::PostIndex : Modifier::PreIndex);
  }
}

void Emitter::emitTerminator(BlockId block, BlockId next) {
  const Inst inst = function_->terminatorOf(block);
  size_t lastSuccessor = 0;
  switch (rowOf(inst.opcode)) {
    case Row::Invoke:
    case Row::B: break;
    case Row::Bcc:
    case Row::Cbz:
    case Row::Cbnz:
    case Row::Tbz:
    case Row::Tbnz: {
      const size_t taken = layout_.takenSuccessor(block, next);
      stream_.branch(encoder_.offset(), layout_.destination(block, taken),
                     taken == 0 ? branchOf(inst) : branchOf(inst).inverted());
      lastSuccessor = 1 - taken;
      break;
    }
    case Row::BrTable:
      expander_.expand(inst);
      for (const Operand entry : inst.inputs().subspan(1))
        stream_.addTableEntry(layout_.destination(block, entry.imm()));
      return;
    case Row::Ret:
    case Row::TailCall: return emitExit(inst, !next);
    default: return expander_.expand(inst);
  }
  const BlockId target = layout_.destination(block, lastSuccessor);
  if (target != next) stream_.jump(encoder_.offset(), target);
}

}  // namespace lathe::aarch64
