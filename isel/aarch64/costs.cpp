#include "isel/aarch64/costs.h"

namespace lathe::aarch64 {
namespace {

using namespace mir;

unsigned vectorCost(Features /*features*/, opt::LaneOperation operation) {
  const Opcode opcode = operation.opcode;
  const unsigned bits = operation.laneBits;
  switch (opcode) {
    case G_MUL: return bits < 64 ? 1 : 0;
    case G_SDIV:
    case G_UDIV: return operation.isByConstant && bits <= 32 ? 5 : 0;
    case G_SMIN:
    case G_SMAX:
    case G_UMIN:
    case G_UMAX: return bits < 64 ? 1 : 2;
    case G_SITOFP:
    case G_UITOFP:
    case G_FPTOSI:
    case G_FPTOUI: return bits <= 32 ? 1 : 0;
    case G_LSHR:
    case G_ASHR: return operation.isByConstant ? 1 : 2;
    case G_ROTL: return operation.isByConstant ? 3 : 0;
    default: break;
  }
  // One instruction each.
  constexpr auto kSingle = std::to_array<Opcode>({G_LOAD,
                                                  G_ADD,
                                                  G_SUB,
                                                  G_AND,
                                                  G_OR,
                                                  G_XOR,
                                                  G_SHL,
                                                  G_ABS,
                                                  G_SADDSAT,
                                                  G_UADDSAT,
                                                  G_SSUBSAT,
                                                  G_USUBSAT,
                                                  G_ICMP,
                                                  G_SELECT,
                                                  G_FREEZE,
                                                  G_ZEXT,
                                                  G_SEXT,
                                                  G_TRUNC,
                                                  G_FADD,
                                                  G_FSUB,
                                                  G_FMUL,
                                                  G_FDIV,
                                                  G_FMA,
                                                  G_FSQRT,
                                                  G_FNEG,
                                                  G_FABS,
                                                  G_FMINNUM,
                                                  G_FMAXNUM,
                                                  G_FFLOOR,
                                                  G_FCEIL,
                                                  G_INTRINSIC_TRUNC,
                                                  G_FCMP,
                                                  G_FPEXT,
                                                  G_FPTRUNC});
  return std::ranges::count(kSingle, opcode);
}

}  // namespace

opt::TargetCosts targetCosts() {
  return {.fusesProducts = [](Features) { return true; },
          .vectorBits = [](Features) { return 128U; },
          .vectorCost = vectorCost,
          .hasIndexedAddresses = true};
}

}  // namespace lathe::aarch64
