// The intrinsics that have code of their own.

#include "isel/amdgpu/abi.h"
#include "isel/amdgpu/generation.h"
#include "isel/amdgpu/select/addresses.h"
#include "isel/amdgpu/select/select.h"
#include "mir/text/text.h"
#include "support/error.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

void selectBallot(Selector& s, Inst inst) {
  const MaskRows& rows = maskRowsOf(gpuOf(s));
  if (s.typeOf(inst.def()) != rows.type) fail("a ballot has as many bits as the wave has lanes");
  emit(s, rows.bitAnd, {inst.def()},
       {sourceOf(s, inst.use(1)), Source::named(exec, gpuOf(s).waveSize / 32)});
}

void selectReadLane(Selector& s, Inst inst) {
  const Source value = sourceOf(s, inst.use(1));
  if (!value.isVector || intrinsicOf(inst) == Intrinsic::FirstLane)
    return emitCopy(s, inst.def(), value);
  emit(s, v_readlane_b32, {inst.def()}, {value, sourceOf(s, inst.use(2))});
}

void selectPermute(Selector& s, Inst inst, Opcode row) {
  const Address lane = {.index = inBank(s, Bank::Vector, sourceOf(s, inst.use(1)))};
  s.emit(row, 0, {inst.def()}, {lane, inBank(s, Bank::Vector, sourceOf(s, inst.use(2)))});
}

int32_t fieldOf(const Selector& s, Value constant) {
  return static_cast<uint16_t>(*s.constantOf(constant));
}

void selectSwizzle(Selector& s, Inst inst) {
  const Address pattern = {
      {}, inBank(s, Bank::Vector, sourceOf(s, inst.use(1))), fieldOf(s, inst.use(2))};
  s.emit(ds_swizzle_b32, 0, {inst.def()}, {pattern});
}

/// For a result's old value. If that is undefined, no instruction need make it.
Source keptSourceOf(Selector& s, Value old) {
  if (s.opcodeOf(old) != G_IMPLICIT_DEF) return sourceOf(s, old);
  return {.place = s.demand(old, Bank::Vector), .isVector = true};
}

bool isDppControl(const Generation& generation, int64_t control) {
  constexpr int64_t kFirstRowShift = 0x100, kFirstWaveShift = 0x130, kFirstMirror = 0x140,
                    kFirstShare = 0x150;
  if (control < 0 || control > generation.lastDppControl) return false;
  if (control < kFirstRowShift || control >= kFirstShare) return true;
  if (control < kFirstWaveShift) return control % 16 != 0;
  if (control < kFirstMirror) return generation.dppCrossesRows && control % 4 == 0;
  return control < kFirstMirror + (generation.dppCrossesRows ? 4 : 2);
}

/// A lane that has no source keeps the old value, or takes zero if the last input says so.
void selectDpp(Selector& s, Inst inst) {
  constexpr int32_t kAll = 15;
  const size_t first = inst.inputs().size() - 4;
  const int64_t control = *s.constantOf(inst.use(first));
  if (!isDppControl(generationOf(gpuOf(s)), control))
    fail(nameOf(gpuOf(s).arch), " does not have the DPP control ", control);
  const int32_t rows = fieldOf(s, inst.use(first + 1)) & kAll;
  const int32_t banks = fieldOf(s, inst.use(first + 2)) & kAll;
  const int32_t fillsWithZero = fieldOf(s, inst.use(first + 3)) & 1;
  const bool writesAll = rows == kAll && banks == kAll && fillsWithZero != 0;
  const Value old = writesAll ? s.function().undefined(s32) : inst.use(1);
  const Source source = sourceOf(s, inst.use(first - 1));
  emit(s, v_mov_b32_dpp, {inst.def()}, std::array{source, keptSourceOf(s, old)},
       imm(control | fillsWithZero << 11 | banks << 16 | rows << 20));
}

void selectRowPermute(Selector& s, Inst inst, Opcode row) {
  const int32_t options = (fieldOf(s, inst.use(5)) & 1) | (fieldOf(s, inst.use(6)) & 1) << 1;
  const std::array sources = {sourceOf(s, inst.use(2)), sourceOf(s, inst.use(3)),
                              sourceOf(s, inst.use(4)), keptSourceOf(s, inst.use(1))};
  emit(s, row, {inst.def()}, sources, imm(options));
}

/// The instruction changes both its registers, so they are one tuple.
void selectRowSwap(Selector& s, Inst inst, Opcode row) {
  if (fieldOf(s, inst.use(3)) != 0 || fieldOf(s, inst.use(4)) != 0)
    fail("a swap of rows cannot read lanes that are turned off");
  const Value before = temporaryFor(s, Bank::Vector, 2);
  const Source first = sourceOf(s, inst.use(1));
  emitSequence(s, before, first, sourceOf(s, inst.use(2)));
  const Value after = temporaryFor(s, Bank::Vector, 2);
  emit(s, row, {after}, {sourceOf(s, before)});
  for (const unsigned half : {0, 1}) {
    if (s.isDemanded(inst.def(half))) emitPart(s, inst.def(half), after, half);
  }
}

void selectAperture(Selector& s, Value result, Reg base) {
  if (gpuOf(s).has(GpuTrait::ApertureRegisters))
    return emitCopy(s, result, halfOf(s, compute(s, s_mov_b64, {Source::named(base, 2)}), 1));
  if (abiOf(s.function()) != GpuAbi::Hsa)
    fail("on ", nameOf(gpuOf(s).arch),
         ", only the HSA ABI has flat addresses of LDS and private memory");
  emitHiddenArgument(s, result, base == sharedBase ? kHiddenSharedBase : kHiddenPrivateBase);
}

void selectDescriptor(Selector& s, Inst inst) {
  std::array<Operand, 5> operands = {inst.def()};
  for (size_t at = 1; at < operands.size(); ++at)
    operands[at] = wholeInBank(s, s.bankOf(inst.def()), sourceOf(s, inst.use(at)));
  s.emit(REG_SEQUENCE, 0, 1, operands);
}

/// The waves of a group that has only one are always together.
void selectBarrier(Selector& s) {
  constexpr int kGroupBarrier = -1;
  const Function& function = s.function();
  if (isKernel(function) && function.attributes.largestGroup <= gpuOf(s).waveSize)
    return s.emit(Keep, 0, {}, {});
  if (gpuOf(s).has(GpuTrait::BarrierNeedsWait)) s.emit(WaitForAll, 0, {}, {});
  if (hasRow(gpuOf(s), s_barrier)) return s.emit(s_barrier, 0, {}, {});
  s.emit(s_barrier_signal, 0, {}, {imm(kGroupBarrier)});
  s.emit(s_barrier_wait, 0, {}, {imm(static_cast<uint16_t>(kGroupBarrier))});
}

void selectMessage(Selector& s, Inst inst) {
  emit(s, s_mov_b32, {m0}, {sourceOf(s, inst.use(2))});
  s.emit(s_sendmsg, 0, {}, {imm(fieldOf(s, inst.use(1)))});
  if (gpuOf(s).has(GpuTrait::LimitsLdsByM0)) s.emit(s_mov_b32, 0, {m0}, {imm(-1)});
}

void selectQuestion(Selector& s, Inst inst) {
  const Type type = s.typeOf(inst.def());
  if (type != s32 && type != s64) refuseOperands(s.function(), inst);
  s.emit(type == s32 ? s_sendmsg_rtn_b32 : s_sendmsg_rtn_b64, 0, {inst.def()},
         {imm(fieldOf(s, inst.use(1)) & 255)});
}

void selectSpecial(Selector& s, Inst inst, Opcode row) {
  const Intrinsic intrinsic = intrinsicOf(inst);
  if (const std::optional<GpuInput> input = asInput(intrinsic))
    return emitInput(s, inst.def(), *input);
  switch (intrinsic) {
    case Intrinsic::Ballot: return selectBallot(s, inst);
    case Intrinsic::FirstLane:
    case Intrinsic::ReadLane: return selectReadLane(s, inst);
    case Intrinsic::Gather: return selectPermute(s, inst, ds_bpermute_b32);
    case Intrinsic::Scatter: return selectPermute(s, inst, ds_permute_b32);
    case Intrinsic::Swizzle: return selectSwizzle(s, inst);
    case Intrinsic::CountBelowLow: return selectDirectIntrinsic(s, inst, v_mbcnt_lo_u32_b32);
    case Intrinsic::CountBelowHigh: return selectDirectIntrinsic(s, inst, v_mbcnt_hi_u32_b32);
    case Intrinsic::UpdateDpp:
    case Intrinsic::MoveDpp: return selectDpp(s, inst);
    case Intrinsic::MoveDpp8:
      return emit(s, row, {inst.def()}, std::array{sourceOf(s, inst.use(1))},
                  imm(*s.constantOf(inst.use(2)) & 0xff'ffff));
    case Intrinsic::PermuteRow:
    case Intrinsic::PermuteOtherRow: return selectRowPermute(s, inst, row);
    case Intrinsic::SwapHalves:
      if (gpuOf(s).waveSize != 32) fail(nameOf(gpuOf(s).arch), " has no permlane64");
      // A wave of 32 has no other half, and the instruction does nothing there.
      return emitCopy(s, inst.def(), sourceOf(s, inst.use(1)));
    case Intrinsic::SwapRows:
    case Intrinsic::SwapRowPairs: return selectRowSwap(s, inst, row);
    case Intrinsic::SharedBase: return selectAperture(s, inst.def(), sharedBase);
    case Intrinsic::PrivateBase: return selectAperture(s, inst.def(), privateBase);
    case Intrinsic::Descriptor: return selectDescriptor(s, inst);
    case Intrinsic::JoinHalves: return selectJoinOfHalves(s, inst);
    case Intrinsic::Barrier: return selectBarrier(s);
    case Intrinsic::SignalBarrier: return s.emit(row, 0, {}, {imm(*s.constantOf(inst.use(1)))});
    case Intrinsic::SendMessage: return selectMessage(s, inst);
    case Intrinsic::AskMessage: return selectQuestion(s, inst);
    case Intrinsic::ReadRegister:
      return s.emit(s_getreg_b32, 0, {inst.def()}, {imm(fieldOf(s, inst.use(1)))});
    case Intrinsic::MemoryTime:
    case Intrinsic::RealTime: return s.emit(row, 0, {inst.def()}, {});
    // No load moves up past the first two. The others ask for an order that is LLVM's own affair.
    case Intrinsic::WaveBarrier:
    case Intrinsic::ScheduleBarrier: return s.emit(Keep, 0, {}, {});
    case Intrinsic::ScheduleGroup:
    case Intrinsic::ScheduleStrategy: return;
    default: fail("cannot select '", print(s.function(), inst), "'");
  }
}

void selectIntrinsic(Selector& s, Inst inst) {
  using Kind = IntrinsicRow::Kind;
  checkIntrinsic(s.function(), inst);
  const Opcode row = instructionFor(s.function(), inst);
  switch (const IntrinsicRow& described = rowFor(intrinsicOf(inst)); described.kind) {
    case Kind::Special: return selectSpecial(s, inst, row);
    case Kind::Direct:
      return encodingOf(row).format == Format::Packed ? selectPacked(s, inst, row)
                                                      : selectDirectIntrinsic(s, inst, row);
    case Kind::Control: return s.emit(row, 0, {}, {imm(fieldOf(s, inst.use(1)))});
    case Kind::Dot: return selectDotProduct(s, inst, row);
    case Kind::Matrix: return selectMatrixProduct(s, inst, row);
    case Kind::Buffer:
      return described.access == G_LOAD || described.access == G_STORE
                 ? selectBufferTransfer(s, inst)
                 : selectBufferUpdate(s, inst);
  }
}

}  // namespace

void addIntrinsicRules(isel::SelectionRules& rules) {
  rules.on({G_INTRINSIC, G_INTRINSIC_W_SIDE_EFFECTS}, selectIntrinsic);
}

}  // namespace lathe::amdgpu
