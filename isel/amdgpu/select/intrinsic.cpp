// The intrinsics that have code of their own.

#include "isel/amdgpu/abi.h"
#include "isel/amdgpu/select/addresses.h"
#include "isel/amdgpu/select/select.h"
#include "mir/text/text.h"
#include "support/error.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

void selectItemId(Selector& s, Value result, GpuInput input) {
  const unsigned first =
      kItemIdBits * (static_cast<unsigned>(input) - static_cast<unsigned>(GpuInput::ItemX));
  emit(s, v_bfe_u32, {result},
       {sourceOf(s, implicitInput(s, input)), Source::constant(first),
        Source::constant(kItemIdBits)});
}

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

void selectAperture(Selector& s, Value result, Reg base) {
  emitCopy(s, result, halfOf(compute(s, s_mov_b64, {Source::named(base, 2)}), 1));
}

void selectIntrinsic(Selector& s, Inst inst) {
  checkIntrinsic(s.function(), inst);
  if (const std::optional<Opcode> row = directRowOf(s.function(), inst))
    return selectDirectIntrinsic(s, inst, *row);
  const Intrinsic intrinsic = intrinsicOf(inst);
  if (const std::optional<GpuInput> input = asInput(intrinsic)) {
    return isItemId(*input) ? selectItemId(s, inst.def(), *input)
                            : emitInput(s, inst.def(), *input);
  }
  switch (intrinsic) {
    case Intrinsic::Ballot: return selectBallot(s, inst);
    case Intrinsic::FirstLane:
    case Intrinsic::ReadLane: return selectReadLane(s, inst);
    case Intrinsic::Gather: return selectPermute(s, inst, ds_bpermute_b32);
    case Intrinsic::Scatter: return selectPermute(s, inst, ds_permute_b32);
    case Intrinsic::Swizzle: return selectSwizzle(s, inst);
    case Intrinsic::CountBelowLow: return selectDirectIntrinsic(s, inst, v_mbcnt_lo_u32_b32);
    case Intrinsic::CountBelowHigh: return selectDirectIntrinsic(s, inst, v_mbcnt_hi_u32_b32);
    case Intrinsic::SharedBase: return selectAperture(s, inst.def(), sharedBase);
    case Intrinsic::PrivateBase: return selectAperture(s, inst.def(), privateBase);
    case Intrinsic::Barrier: return s.emit(s_barrier, 0, {}, {});
    case Intrinsic::Sleep: return s.emit(s_sleep, 0, {}, {imm(fieldOf(s, inst.use(1)))});
    case Intrinsic::SetPriority: return s.emit(s_setprio, 0, {}, {imm(fieldOf(s, inst.use(1)))});
    // These only keep a compiler from moving code, which this one does not do.
    case Intrinsic::WaveBarrier:
    case Intrinsic::ScheduleBarrier: return;
    default: fail("cannot select '", print(s.function(), inst), "'");
  }
}

}  // namespace

void addIntrinsicRules(isel::SelectionRules& rules) {
  rules.on({G_INTRINSIC, G_INTRINSIC_W_SIDE_EFFECTS}, selectIntrinsic);
}

}  // namespace lathe::amdgpu
