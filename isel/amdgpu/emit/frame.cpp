#include "isel/amdgpu/emit/frame.h"

#include <algorithm>

#include "support/error.h"

namespace lathe::amdgpu {

using namespace mir;
using Kind = StackSlot::Kind;

namespace {

/// No operand takes more registers than this. Allocated code names only the first of each.
unsigned widestOperandOf(Inst inst) {
  constexpr unsigned kUsualTuple = 4;
  constexpr unsigned kLargestMatrix = 32;
  if (inst.opcode == COPY) return 1;
  return isMatrixProduct(encodingOf(inst.opcode).format) ? kLargestMatrix : kUsualTuple;
}

}  // namespace

unsigned vectorLimitOf(const Function& function) {
  return gpuOf(function).vectorRegisterLimit(
      isEntryPoint(function) ? function.attributes.largestGroup : kLargestWorkGroup);
}

bool makesCalls(const Function& function) {
  return std::ranges::count(function.slots, Kind::Outgoing, &StackSlot::kind) != 0;
}

void Frame::layOut(const Function& function) {
  isEntryPoint_ = isEntryPoint(function);
  waveSize_ = gpuOf(function).waveSize;
  slots_.assign(function.slots.size());
  align_ = kStackAlign;
  saveOffset_ = 0;
  for (const StackSlot& slot : function.slots) {
    align_ = std::max(align_, slot.align);
    if (slot.kind == Kind::Incoming) saveOffset_ = slot.size;
  }
  movesStackPointer_ =
      makesCalls(function) || function.attributes.keepsFramePointer || isRealigned();
  listSaved(function);
  scanCode(function);
  chooseHolders(function);
  placeSlots(function);
}

void Frame::listSaved(const Function& function) {
  savedScalars_.clear();
  savedVectors_.clear();
  if (!isEntryPoint_) {
    function.savedRegisters.forEach(
        [&](Reg reg) { (isVector(reg) ? savedVectors_ : savedScalars_).push_back(reg); });
    if (function.ownSignature().convention == CallingConvention::ShaderCallee)
      listSavedForShader(function);
    if (movesStackPointer_) savedScalars_.push_back(framePointer);
    if (isRealigned()) savedScalars_.push_back(basePointer);
  }
  laneCount_ = savedScalars_.size();
}

/// Such a callee also keeps s4 to s29, and all from s64 on.
void Frame::listSavedForShader(const Function& function) {
  constexpr uint32_t kNearFrame = 3072;
  // Those of its own saves that are any farther would need `farOffset` before that is saved.
  if (saveOffset_ > kNearFrame)
    fail("a shader's callee takes at most ", kNearFrame, " bytes of arguments on the stack");
  const RegSet kept =
      (RegSet::range(sgpr(4), farOffset) | RegSet::range(sgpr(64), sgpr(kScalarCount - 1))) -
      function.machine().calleeSaved;
  RegSet written = makesCalls(function) ? kept : RegSet{farOffset};
  for (const Block& block : function.blocks) {
    for (const InstId id : block.insts) {
      for (const Operand def : function.insts[id].defs()) {
        if (def.is(OperandKind::Reg) && !isVector(def.reg()))
          written |=
              RegSet::range(def.reg(), def.reg() + (widestOperandOf(function.insts[id]) - 1));
      }
    }
  }
  (written & kept).forEach([&](Reg reg) { savedScalars_.push_back(reg); });
}

void Frame::scanCode(const Function& function) {
  firstFreeVector_ = 1;
  hasDynamicSize_ = false;
  for (const Block& block : function.blocks) {
    for (const InstId id : block.insts) {
      const Inst inst = function.insts[id];
      bool hasScalar = false;
      for (const Operand operand : inst.operands()) {
        if (!operand.is(OperandKind::Reg)) continue;
        hasScalar |= !isVector(operand.reg());
        if (isVector(operand.reg()))
          firstFreeVector_ =
              std::max(firstFreeVector_, indexOf(operand.reg()) + widestOperandOf(inst));
      }
      hasDynamicSize_ |= inst.defCount > 0 && inst.first[0] == Operand(stackPointer);
      if (inst.opcode != COPY || !hasScalar) continue;
      for (const Operand operand : inst.operands()) {
        if (!operand.is(OperandKind::Slot)) continue;
        if (uint32_t& lane = slots_[operand.slot()].lane; lane == kInMemory) lane = laneCount_++;
      }
    }
  }
}

// A callee keeps the active lanes of only its callee-saved registers.
void Frame::chooseHolders(const Function& function) {
  holders_.clear();
  const unsigned limit = vectorLimitOf(function);
  const bool mustOutlastCalls = makesCalls(function);
  for (unsigned next = std::min(firstFreeVector_, limit - kWithheldVectors);
       holders_.size() * waveSize_ < laneCount_; ++next) {
    if (next == limit) {
      fail("it needs more registers than ", nameOf(function.machine().arch), " has: ", laneCount_,
           " scalar values do not fit beside the vector ones");
    }
    if (!mustOutlastCalls || function.machine().calleeSaved.contains(vgpr(next)))
      holders_.push_back(vgpr(next));
  }
}

void Frame::placeSlots(const Function& function) {
  const uint32_t limit = gpuOf(function).privateBytesPerLane;
  const Reg ownBase = isEntryPoint_ ? Reg::None : movesStackPointer_ ? framePointer : stackPointer;
  uint64_t end = isRealigned() ? 0 : headSize();
  for (const Kind kind : {Kind::Spill, Kind::Local}) {
    for (const SlotId id : function.slots.ids()) {
      const StackSlot& slot = function.slots[id];
      if (slot.kind != kind || slots_[id].lane != kInMemory) continue;
      const uint64_t offset = slot.align.roundUp(end);
      end = offset + std::clamp<uint64_t>(slot.size, 1, limit + 1);
      if (end > limit)
        fail("the stack frame is larger than the ", limit, " bytes that a work-item can have");
      slots_[id].location = {ownBase, static_cast<uint32_t>(offset)};
    }
  }
  for (const SlotId id : function.slots.ids()) {
    if (function.slots[id].kind == Kind::Outgoing) slots_[id].location = {stackPointer};
    if (function.slots[id].kind == Kind::Incoming)
      slots_[id].location = {isRealigned() ? basePointer : ownBase};
  }
  size_ = kStackAlign.roundUp(end + (isRealigned() ? headSize() + align_.bytes() : 0));
}

}  // namespace lathe::amdgpu
