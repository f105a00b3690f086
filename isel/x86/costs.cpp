#include "isel/x86/costs.h"

namespace lathe::x86 {
namespace {

using namespace mir;

unsigned shiftCost(Features features, opt::LaneOperation shift) {
  // There is no shift of bytes, and none of 64 bits that keeps the sign.
  const bool isSpeltOut = shift.laneBits == 8 || (shift.laneBits == 64 && shift.opcode == G_ASHR);
  if (shift.isByConstant) return isSpeltOut ? 3 : 1;
  return features.contains(Feature::Avx2) && shift.laneBits >= 32 && !isSpeltOut ? 1 : 0;
}

unsigned vectorCost(Features features, opt::LaneOperation operation) {
  const unsigned bits = operation.laneBits;
  const bool hasSse41 = features.contains(Feature::Sse41);
  const bool comparesLanes = bits < 64 || features.contains(Feature::Sse42);
  switch (operation.opcode) {
    case G_LOAD:
    case G_ADD:
    case G_SUB:
    case G_AND:
    case G_OR:
    case G_XOR:
    case G_ZEXT:
    case G_FREEZE:
    case G_FADD:
    case G_FSUB:
    case G_FMUL:
    case G_FDIV:
    case G_FSQRT:
    case G_FNEG:
    case G_FABS:
    case G_FCMP:
    case G_FPEXT:
    case G_FPTRUNC: return 1;
    case G_FMA: return features.contains(Feature::Fma) ? 1 : 0;
    case G_FFLOOR:
    case G_FCEIL:
    case G_INTRINSIC_TRUNC: return hasSse41 ? 1 : 0;
    case G_SITOFP:
    case G_FPTOSI: return bits <= 32 ? 1 : 0;
    case G_SEXT:
    case G_TRUNC: return 2;
    case G_SELECT: return hasSse41 ? 1 : 3;
    case G_ICMP: return comparesLanes ? 2 : 0;
    case G_SMIN:
    case G_SMAX:
    case G_UMIN:
    case G_UMAX:
    case G_ABS: return !comparesLanes ? 0 : hasSse41 && bits < 64 ? 1 : 4;
    case G_SADDSAT:
    case G_UADDSAT:
    case G_SSUBSAT:
    case G_USUBSAT: return bits <= 16 ? 1 : 0;
    case G_MUL: return bits == 64 ? 0 : bits == 16 ? 1 : bits == 32 && hasSse41 ? 2 : 6;
    case G_SDIV:
    case G_UDIV: return operation.isByConstant && bits <= 32 ? 8 : 0;
    case G_SHL:
    case G_LSHR:
    case G_ASHR: return shiftCost(features, operation);
    case G_ROTL: return operation.isByConstant ? 3 : 0;
    default: return 0;
  }
}

}  // namespace

opt::TargetCosts targetCosts() {
  return {.fusesProducts = [](Features features) { return features.contains(Feature::Fma); },
          .vectorBits =
              [](Features features) { return features.contains(Feature::Avx2) ? 256U : 128U; },
          .vectorCost = vectorCost,
          .hasIndexedAddresses = true};
}

}  // namespace lathe::x86
