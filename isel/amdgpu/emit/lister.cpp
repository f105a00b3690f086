#include "isel/amdgpu/emit/lister.h"

#include <algorithm>

#include "isel/amdgpu/emit/entry_point.h"
#include "isel/amdgpu/emit/prologue.h"
#include "mir/text/text.h"
#include "support/error.h"

namespace lathe::amdgpu {

using namespace mir;
using runtime::GpuReference;

namespace {

void listOnHalves(OpWriter& out, Inst inst) {
  const Operand* next = inst.inputs().data();
  for (const unsigned half : {0, 1}) {
    const Opcode row = rowsOnHalvesOf(inst.opcode)[half];
    Op& op = out.add(row, {inst.first[0].reg() + half, vcc});
    std::copy_n(next, encodingOf(row).inputs.size(), op.inputs.begin());
    next += encodingOf(row).inputs.size();
  }
}

bool accessesLds(const Function& function) {
  return std::ranges::any_of(function.insts, [](Inst inst) {
    return !isGeneric(inst.opcode) && encodingOf(inst.opcode).format == Format::Ds;
  });
}

void listCall(OpWriter& out, Operand callee) {
  if (callee.is(OperandKind::Symbol)) out.addressOf(vcc, std::exchange(callee, vcc).symbol(), 0);
  out.add(s_swappc_b64, {returnAddress}, {callee});
}

}  // namespace

void Lister::run(Function& function, const Frame& frame, Listing& listing) {
  function_ = &function;
  frame_ = &frame;
  layout_.compute(function, function.attributes.optimize ? isel::BlockLayout::Order::ByFrequency
                                                         : isel::BlockLayout::Order::AsGiven);
  labels_.resize(function.blocks.size());
  listing.resize(layout_.order().size());
  for (const LabelId label : listing.ids()) {
    labels_[layout_.order()[label.index()]] = label;
    listing[label].ops.clear();
    listing[label].predecessors.clear();
  }
  for (const BlockId block : layout_.order()) {
    OpWriter out(gpuOf(function), listing[labels_[block]]);
    if (block == Function::kEntry) {
      isEntryPoint(function) ? writeEntry(out, function, frame) : writePrologue(out, frame);
      if (out.gpu().has(GpuTrait::LimitsLdsByM0) && accessesLds(function)) out.move(m0, imm(-1));
    }
    const std::span<const InstId> insts = function.blocks[block].insts.span();
    for (const InstId id : insts.first(insts.size() - 1)) list(out, function.insts[id]);
    listTerminator(out, block, listing);
  }
}

void Lister::list(OpWriter& out, Inst inst) const {
  if (inst.opcode == COPY || inst.opcode == s_mov_b32 || inst.opcode == v_mov_b32)
    return listCopy(out, inst.first[0], inst.input(0));
  if (encodingOf(inst.opcode).format != Format::Pseudo) return listPlain(out, inst);
  switch (rowOf(inst.opcode)) {
    case Row::ScalarAdd64:
    case Row::ScalarSub64:
    case Row::VectorAdd64:
    case Row::VectorSub64:
    case Row::VectorSelect64: return listOnHalves(out, inst);
    case Row::FrameAddress: return listFrameAddress(out, inst);
    case Row::SymbolAddress:
      return out.addressOf(inst.first[0].reg(), inst.input(0).symbol(), inst.input(1).imm());
    case Row::SharedAddress: {
      Op& op = out.add(s_mov_b32, {inst.first[0]}, {inst.input(1)});
      op.symbol = inst.input(0).symbol();
      op.reference = GpuReference::Kind::SharedAddress;
      return;
    }
    case Row::Release: return out.release(static_cast<Scope>(inst.input(0).imm()));
    case Row::Acquire: return out.acquire(static_cast<Scope>(inst.input(0).imm()));
    case Row::WaitForAll: return out.await(static_cast<Awaited>(inst.modifiers() & 3));
    case Row::Trap: return out.trap(inst.inputs().empty() ? Operand() : inst.input(0));
    case Row::Call: return listCall(out, inst.input(0));
    default: return;
  }
}

void Lister::listPlain(OpWriter& out, Inst inst) const {
  Op op = {.opcode = inst.opcode, .variant = inst.modifiers()};
  std::span<const Operand> inputs = inst.inputs();
  if (!inputs.empty() && inputs[0].is(OperandKind::Address)) {
    op.number = inputs[0].displacement();
    op.base = inputs[1];
    op.index = inputs[2];
    inputs = inputs.subspan(3);
  }
  if (op.isIn(Segment::Buffer)) {
    op.descriptor = inputs.back().reg();
    inputs = inputs.first(inputs.size() - 1);
  }
  // What follows the inputs that the row names is the result's old value, and a condition or a
  // number.
  const size_t named = encodingOf(op.opcode).inputs.size();
  if (inputs.size() > named + (op.readsResult() ? 1 : 0)) {
    op.number = inputs.back().is(OperandKind::Keyword)
                    ? static_cast<int32_t>(inputs.back().keyword())
                    : inputs.back().imm();
  }
  if (inst.defCount > op.results.size() || inputs.size() < named)
    fail("cannot encode '", print(*function_, inst), "'");
  inputs = inputs.first(named);
  std::ranges::copy(inst.defs(), op.results.begin());
  std::ranges::copy(inputs, op.inputs.begin());

  if (op.base.is(OperandKind::Slot)) {
    const Frame::Location slot = frame_->locate(op.base.slot());
    return out.accessFrame(op, {slot.base, slot.offset + op.number});
  }
  if (op.base.is(OperandKind::Symbol)) {
    op.symbol = std::exchange(op.base, {}).symbol();
    op.reference = GpuReference::Kind::SharedOffset;
  }
  out.add(op.opcode) = op;
}

void Lister::listCopy(OpWriter& out, Operand to, Operand from) const {
  if (to.is(OperandKind::Slot)) {
    isVector(from.reg()) ? out.store(from.reg(), frame_->locate(to.slot()))
                         : out.store(from.reg(), frame_->laneOf(to.slot()));
  } else if (from.is(OperandKind::Slot)) {
    isVector(to.reg()) ? out.load(to.reg(), frame_->locate(from.slot()))
                       : out.load(to.reg(), frame_->laneOf(from.slot()));
  } else {
    out.move(to.reg(), from);
  }
}

void Lister::listFrameAddress(OpWriter& out, Inst inst) const {
  const Reg result = inst.first[0].reg();
  auto [base, offset] = frame_->locate(inst.input(0).slot());
  offset += inst.input(1).imm();
  if (base == Reg::None) return out.move(result, imm(offset));
  if (const unsigned shift = stackShiftOf(out.gpu()); shift != 0) {
    out.add(s_lshr_b32, {result}, {std::exchange(base, result), imm(shift)});
  }
  if (offset != 0 || base != result) out.add(s_add_u32, {result}, {base, imm(offset)});
}

void Lister::listTerminator(OpWriter& out, BlockId block, Listing& listing) const {
  const Inst inst = function_->terminatorOf(block);
  const LabelId next(labels_[block].index() + 1);
  std::array<LabelId, 2> targets;
  for (size_t at = 0; at < function_->blocks[block].successors.size(); ++at) {
    targets[at] = labels_[layout_.destination(function_->blocks[block].successors[at].block)];
    listing[targets[at]].predecessors.push_back(labels_[block]);
  }
  switch (rowOf(inst.opcode)) {
    case Row::Return: return writeEpilogue(out, *frame_);
    case Row::EndProgram: out.add(s_endpgm); return;
    case Row::Jump: break;
    case Row::BranchScc:
    case Row::BranchAnyLane: {
      const bool inverts = targets[0] == next;
      const Opcode onScc = inverts ? s_cbranch_scc0 : s_cbranch_scc1;
      const Opcode onLanes = inverts ? s_cbranch_execz : s_cbranch_execnz;
      if (!inverts) std::swap(targets[0], targets[1]);
      out.add(inst.opcode == BranchScc ? onScc : onLanes).target = targets[1];
      break;
    }
    default: fail("cannot encode '", print(*function_, inst), "'");
  }
  if (targets[0] != next) out.add(s_branch).target = targets[0];
}

}  // namespace lathe::amdgpu
