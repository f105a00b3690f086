// Checks that each operand of a generic instruction is in a bank where the selector can use it.

#include "mir/operand_form.h"
#include "mir/text/spelling.h"
#include "mir/verifier/checks.h"

namespace lathe::mir::verifier {
namespace {

Bank bankFor(bool isFloat, Type type) { return isFloat || type.isVector() ? Bank::Fpr : Bank::Gpr; }

/// The parameter or result that an operand of a call, a return or G_PARAMETERS stands for.
const Parameter& parameterAt(const Site& site, size_t at) {
  const Inst inst = site.inst();
  const bool isCall = inst.opcode == G_CALL;
  const Signature& signature =
      site.function.signatureOf(isCall ? inst.input(0).signature() : site.function.signature);
  if (inst.opcode == G_PARAMETERS) return signature.parameters[at];
  if (!isCall || at < inst.defCount) return signature.results[at];
  return signature.parameters[at - inst.defCount - 2];
}

/// None if any will do.
Bank bankAt(const Site& site, size_t at, Place place) {
  const OpcodeInfo& info = site.info();
  const Type type = site.valueAt(at).type;
  if (place == Place::Pointer || place == Place::Word || place == Place::Bit) return Bank::Gpr;
  switch (info.shape) {
    case Shape::Parameters:
    case Shape::Call:
    case Shape::Return: return bankFor(parameterAt(site, at).isFloat, type);
    case Shape::Unary:
      if (site.inst().opcode == G_FREEZE) return site.valueAt(0).bank;
      break;
    case Shape::Phi:
    case Shape::Select: return place == Place::First ? site.valueAt(0).bank : bankFor(false, type);
    case Shape::FloatAndInteger: return bankFor(place == Place::First, type);
    case Shape::ExtractElement:
    case Shape::InsertElement:
    case Shape::InlineAsm:
    case Shape::StackMap:
    case Shape::NextArgument:
    case Shape::Barrier: return Bank::None;
    default: break;
  }
  if (info.has(kAmbiguous)) return Bank::None;
  return bankFor(info.has(at < site.inst().defCount ? kFloatResult : kFloatInputs), type);
}

/// A vector instruction may read scalars, but what differs between lanes cannot give a scalar. Only
/// an intrinsic looks across lanes.
void checkGpuBanks(const Site& site) {
  const Inst inst = site.inst();
  if (inst.defCount == 0 || site.info().shape == Shape::Intrinsic) return;
  const Bank result = site.valueAt(0).bank;
  const bool isMask = site.valueAt(0).type == s1;
  site.requireAt(0, !isMask || result != Bank::Vector, "an s1 cannot be in bank vgpr");
  for (size_t at = inst.defCount; at < inst.operandCount; ++at) {
    if (!inst.first[at].isValue() || site.valueAt(at).isRematerializable) continue;
    const Bank found = site.valueAt(at).bank;
    site.requireAt(at, result != Bank::Scalar || found != Bank::Mask,
                   "a lane mask cannot give a scalar");
    site.requireAt(at, inst.opcode != G_PHI || isMask || found == result,
                   "a phi's inputs must be of its bank");
  }
}

}  // namespace

void checkBanks(const Site& site) {
  if (site.function.machine().isGpu()) return checkGpuBanks(site);
  const Inst inst = site.inst();
  const OperandForm form = formOf(site.info().shape);
  for (size_t at = 0; at < inst.operandCount; ++at) {
    if (!inst.first[at].isValue() || site.valueAt(at).isRematerializable) continue;
    const Place place = at < inst.defCount ? form.results[at] : form.inputs[at - inst.defCount];
    const Bank wanted = bankAt(site, at, place);
    const Bank found = site.valueAt(at).bank;
    site.requireAt(at, wanted == Bank::None || found == wanted, "expected bank ",
                   text::kBanks[wanted], ", found ", text::kBanks[found]);
    const Type type = site.valueAt(at).type;
    site.requireAt(at, found != Bank::Gpr || (!type.isVector() && type.bits() <= 64),
                   "bank gpr cannot hold a value of type ", type);
  }
}

}  // namespace lathe::mir::verifier
