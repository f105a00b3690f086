// Parameters, calls and returns, and the inputs that kernels and functions are handed besides.

#include <vector>

#include "isel/amdgpu/abi.h"
#include "isel/amdgpu/select/select.h"
#include "support/error.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

/// Its place in `Selector::implicitInputs`, after those of GpuInput that arrive in registers.
constexpr size_t kReturnAddressInput = static_cast<size_t>(GpuInput::ItemZ) + 1;

Value& cellOf(Selector& s, GpuInput input) { return s.implicitInputs[static_cast<size_t>(input)]; }

/// The input whose register this one comes in.
GpuInput carrierOf(const Selector& s, GpuInput input) {
  if (isItemId(input)) return GpuInput::ItemX;
  return input == GpuInput::HiddenArguments && isKernel(s.function()) ? GpuInput::Arguments : input;
}

const Signature& ownSignature(const Selector& s) { return s.function().ownSignature(); }

/// Adds the inputs that were asked for to `defs`, each where `placeOf` says.
void addInputs(Selector& s, std::vector<Operand>& defs, auto placeOf) {
  kGpuRegisterInputs.forEach([&](GpuInput input) {
    const Value value = cellOf(s, input);
    if (value && carrierOf(s, input) == input)
      defs.push_back(Operand::fixed(value, placeOf(input)));
  });
}

void selectKernelEntry(Selector& s, Inst parameters) {
  for (const Operand def : parameters.defs()) {
    if (s.isDemanded(def.value())) fail("once it is legal, a kernel must load its arguments");
  }
  GpuInputs inputs;
  kGpuRegisterInputs.forEach([&](GpuInput input) {
    if (cellOf(s, input)) inputs.insert(input);
  });
  // Only an address of a local, here or in a callee, can lead a flat access into private memory.
  const Function& function = s.function();
  const bool hasFrame = !function.slots.empty() || function.attributes.keepsFramePointer;
  const EntryState entry(gpuOf(s), inputs, gpuOf(s).hasScratchBuffer && hasFrame);
  std::vector<Operand> operands;
  addInputs(s, operands, [&](GpuInput input) { return entry.placeOf(input); });
  operands.push_back(imm(entry.packed()));
  s.emit(Parameters, 0, operands.size() - 1, operands);
}

void selectParameters(Selector& s, Inst inst) {
  if (isKernel(s.function())) return selectKernelEntry(s, inst);
  const std::vector<Parameter>& parameters = ownSignature(s).parameters;
  std::vector<Operand> defs;
  addInputs(s, defs, placeInCall);
  if (const Value address = s.implicitInputs[kReturnAddressInput])
    defs.push_back(Operand::fixed(address, returnAddress));
  ArgumentPlacer placer;
  for (size_t at = 0; at < parameters.size(); ++at) {
    const Reg reg = placer.place(parameters[at]).reg;
    if (reg != Reg::None && s.isDemanded(inst.def(at)))
      defs.push_back(Operand::fixed(inst.def(at), reg));
  }
  s.emit(Parameters, 0, defs.size(), defs);
  if (placer.stackBytes() == 0) return;

  const SlotId slot =
      s.function().slots.add({placer.stackBytes(), kStackAlign, StackSlot::Kind::Incoming});
  placer = {};
  for (size_t at = 0; at < parameters.size(); ++at) {
    const ArgumentPlacer::Place place = placer.place(parameters[at]);
    if (place.reg != Reg::None || !s.isDemanded(inst.def(at))) continue;
    if (parameters[at].role == Parameter::Role::ByValue) {
      emitCopy(s, inst.def(at),
               sourceOf(s, s.function().addressOf(slot, static_cast<int32_t>(place.stackOffset))));
    } else {
      emitFrameLoad(s, inst.def(at), slot, place.stackOffset);
    }
  }
}

Operand fixedVector(Selector& s, Value value, Reg reg) {
  return Operand::fixed(wholeInBank(s, Bank::Vector, sourceOf(s, value)), reg);
}

void passArguments(Selector& s, Inst call, const Signature& signature,
                   std::vector<Operand>& operands) {
  ArgumentPlacer placer;
  for (size_t at = 0; at < signature.parameters.size(); ++at) {
    const Parameter& parameter = signature.parameters[at];
    const Value argument = call.use(2 + at);
    const ArgumentPlacer::Place place = placer.place(parameter);
    if (place.reg != Reg::None) {
      operands.push_back(fixedVector(s, argument, place.reg));
    } else if (parameter.role == Parameter::Role::ByValue) {
      emitCopyToFrame(s, argument, parameter.size, s.outgoingSlot(0), place.stackOffset);
    } else {
      emitFrameStore(s, sourceOf(s, argument), s.outgoingSlot(0), place.stackOffset);
    }
  }
  s.outgoingSlot(placer.stackBytes());
}

void passInputs(Selector& s, GpuInputs wanted, std::vector<Operand>& operands) {
  bool hasItemIds = false;
  ((wanted & kGpuRegisterInputs) - GpuInputs{GpuInput::Arguments}).forEach([&](GpuInput input) {
    Value value = implicitInput(s, input);
    if (isItemId(input) && std::exchange(hasItemIds, true)) return;
    if (input == GpuInput::HiddenArguments && isKernel(s.function())) {
      value = temporaryFor(s, Bank::Scalar, 2);
      emitInput(s, value, input);
    }
    operands.push_back(Operand::fixed(value, placeInCall(input)));
  });
}

void selectCall(Selector& s, Inst inst) {
  std::vector<Operand> operands;
  for (unsigned at = 0; at < inst.defCount; ++at) {
    if (s.isDemanded(inst.def(at))) operands.push_back(Operand::fixed(inst.def(at), vgpr(at)));
  }
  const size_t defCount = operands.size();
  const std::optional<Inst> address = s.match(inst.use(1), G_GLOBAL_VALUE);
  const bool isDirect = address && address->input(1).imm() == 0;
  operands.push_back(isDirect ? address->input(0)
                              : inBank(s, Bank::Scalar, sourceOf(s, inst.use(1))));
  passArguments(s, inst, s.function().signatureOf(inst.input(0).signature()), operands);
  passInputs(
      s,
      isDirect ? s.function().symbolOf(address->input(0).symbol()).gpuInputs : kGpuRegisterInputs,
      operands);
  operands.push_back(kCallClobbers);
  s.emit(Call, 0, defCount, operands);
}

void selectReturn(Selector& s, Inst inst) {
  if (isKernel(s.function())) return s.emit(EndProgram, 0, {}, {});
  Value& address = s.implicitInputs[kReturnAddressInput];
  if (!address) address = temporaryFor(s, Bank::Scalar, 2);
  std::vector<Operand> operands = {Operand::fixed(address, returnAddress)};
  for (unsigned at = 0; at < inst.operandCount; ++at)
    operands.push_back(fixedVector(s, inst.use(at), vgpr(at)));
  s.emit(Return, 0, 0, operands);
}

}  // namespace

Value implicitInput(Selector& s, GpuInput input) {
  Value& carrier = cellOf(s, carrierOf(s, input));
  if (!carrier) carrier = s.temporary(typeOf(input), isItemId(input) ? Bank::Vector : Bank::Scalar);
  return cellOf(s, input) = carrier;
}

bool isHandedAsIs(const Selector& s, Intrinsic intrinsic) {
  const std::optional<GpuInput> input = asInput(intrinsic);
  if (!input || isItemId(*input)) return false;
  return *input != (isKernel(s.function()) ? GpuInput::HiddenArguments : GpuInput::Arguments);
}

uint32_t hiddenOffsetOf(const Selector& s) {
  return isKernel(s.function()) ? ArgumentLayout(ownSignature(s)).hiddenOffset() : 0;
}

void emitInput(Selector& s, Value result, GpuInput input) {
  // As in LLVM, a function has no arguments in memory, and gets null.
  if (input == GpuInput::Arguments && !isKernel(s.function()))
    return emitCopy(s, result, Source::constant(0, 2));
  const Value handed = implicitInput(s, input);
  if (input != GpuInput::HiddenArguments || !isKernel(s.function()))
    return emitCopy(s, result, sourceOf(s, handed));
  emitOnHalves(s, ScalarAdd64, result, halvesOf(s, handed),
               {Source::constant(hiddenOffsetOf(s)), Source::constant(0)});
}

void addCallRules(isel::SelectionRules& rules) {
  rules.on({G_PARAMETERS}, selectParameters);
  rules.on({G_CALL}, selectCall);
  rules.on({G_RETURN}, selectReturn);
}

}  // namespace lathe::amdgpu
