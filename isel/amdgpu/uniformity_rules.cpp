#include "isel/amdgpu/uniformity_rules.h"

#include "isel/amdgpu/intrinsics.h"

namespace lathe::amdgpu {

using namespace mir;
using regbank::InstUniformity;

namespace {

/// The scalar cache never sees what vector instructions write, so it serves only memory that the
/// kernel cannot have changed.
InstUniformity uniformityOfLoad(const Function& function, Inst load, bool isMemoryUnclobbered) {
  const Type pointer = function.typeOf(load.use(0));
  // A flat address may be a private one, where each lane has memory of its own.
  if (pointer == p0 || pointer == p5) return InstUniformity::AlwaysDivergent;
  const bool isUnchanged =
      pointer == p4 || (pointer == p1 && (isMemoryUnclobbered || load.has(kUnclobbered)));
  const bool readsWords =
      function.typeOf(load.def()).bits() >= 32 && load.access().align >= Align(4);
  return isUnchanged && readsWords && load.access().isPlain() ? InstUniformity::FollowsInputs
                                                              : InstUniformity::VectorOnly;
}

InstUniformity uniformityOfInst(const Function& function, Inst inst, bool isMemoryUnclobbered) {
  const OpcodeInfo& info = infoOf(inst.opcode);
  switch (inst.opcode) {
    case G_LOAD: return uniformityOfLoad(function, inst, isMemoryUnclobbered);
    case G_INTRINSIC:
    case G_INTRINSIC_W_SIDE_EFFECTS: return rowFor(intrinsicOf(inst)).uniformity;
    case G_PARAMETERS:
    case G_CALL:
    case G_ATOMIC_CMPXCHG_WITH_SUCCESS: return InstUniformity::AlwaysDivergent;
    case G_DYN_STACKALLOC:
    case G_STACKSAVE: return InstUniformity::AlwaysScalar;
    case G_FPTOSI:
    case G_FPTOUI:
    case G_BSWAP: return InstUniformity::ReturnsToScalar;
    case G_UMULH:
    case G_SMULH:
      return hasRow(gpuOf(function), s_mul_hi_u32) ? InstUniformity::FollowsInputs
                                                   : InstUniformity::ReturnsToScalar;
    case G_FNEG:
    case G_FABS: return InstUniformity::FollowsInputs;
    default: break;
  }
  if (info.shape == Shape::AtomicUpdate) return InstUniformity::AlwaysDivergent;
  return info.has(kFloat) ? InstUniformity::VectorOnly : InstUniformity::FollowsInputs;
}

/// After a fence or an atomic access, the writes of other waves count too.
bool mayChangeMemory(const Function& function, Inst inst) {
  switch (infoOf(inst.opcode).shape) {
    case Shape::Store:
      return function.typeOf(inst.use(1)).bits() == 64 ||
             inst.access().ordering > Ordering::Monotonic;
    case Shape::Load: return inst.access().ordering != Ordering::NotAtomic;
    case Shape::Intrinsic: {
      const Intrinsic intrinsic = intrinsicOf(inst);
      const Opcode access = rowFor(intrinsic).access;
      return intrinsic == Intrinsic::Barrier || intrinsic == Intrinsic::AwaitBarrier ||
             (access != kNoRow && access != G_LOAD);
    }
    case Shape::AtomicUpdate:
    case Shape::CompareExchange:
    case Shape::Fence:
    case Shape::Barrier:
    case Shape::Call: return true;
    default: return false;
  }
}

}  // namespace

regbank::LaneRules laneRules() { return {uniformityOfInst, mayChangeMemory}; }

}  // namespace lathe::amdgpu
