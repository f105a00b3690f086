// Parameters, calls and returns, and the inputs that kernels and functions are handed besides.

#include <vector>

#include "isel/amdgpu/abi.h"
#include "isel/amdgpu/select/addresses.h"
#include "isel/amdgpu/select/select.h"
#include "support/error.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

/// Its place in `Selector::implicitInputs`, after those of GpuInput that arrive in registers.
constexpr size_t kReturnAddressInput = static_cast<size_t>(GpuInput::ItemZ) + 1;

Value& cellOf(Selector& s, GpuInput input) { return s.implicitInputs[static_cast<size_t>(input)]; }

bool hasPackedItemIds(const Selector& s) {
  return !isKernel(s.function()) || gpuOf(s).has(GpuTrait::PackedItemIds);
}

/// Whether the id has its register to itself. The hardware leaves out those that are not asked for.
bool isAlone(const Selector& s, GpuInput id) {
  const GpuInputs others = s.function().gpuInputsRead & GpuInputs{GpuInput::ItemY, GpuInput::ItemZ};
  return !hasPackedItemIds(s) ||
         (isKernel(s.function()) && id == GpuInput::ItemX && others.empty());
}

/// The input whose register this one comes in.
GpuInput carrierOf(const Selector& s, GpuInput input) {
  if (isItemId(input)) return hasPackedItemIds(s) ? GpuInput::ItemX : input;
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

ArgumentPlacer placerFor(const Selector& s, const Signature& signature) {
  return {signature.convention, abiOf(s.function())};
}

/// Adds the parameters that are needed and come in registers to `defs`. Gives the bytes of the
/// others.
uint32_t addParameters(Selector& s, Inst inst, std::vector<Operand>& defs, auto settled) {
  ArgumentPlacer placer = placerFor(s, ownSignature(s));
  for (size_t at = 0; at < inst.defCount; ++at) {
    const Reg reg = placer.place(ownSignature(s).parameters[at]).reg;
    if (reg != Reg::None && s.isDemanded(inst.def(at)))
      defs.push_back(Operand::fixed(inst.def(at), settled(reg)));
  }
  return placer.stackBytes();
}

/// Only an address of a local, here or in a callee, can lead a flat access into private memory.
bool needsFlatScratch(const Function& function) {
  const Gpu& gpu = gpuOf(function);
  const bool hasFrame = !function.slots.empty() || function.attributes.keepsFramePointer;
  return hasFrame && gpu.hasScratchBuffer() &&
         (gpu.has(GpuTrait::ApertureRegisters) || abiOf(function) == GpuAbi::Hsa);
}

void selectEntry(Selector& s, Inst parameters) {
  GpuInputs inputs;
  kGpuRegisterInputs.forEach([&](GpuInput input) {
    if (cellOf(s, input)) inputs.insert(input);
  });
  const EntryState entry(s.function(), inputs, needsFlatScratch(s.function()));
  std::vector<Operand> operands;
  addInputs(s, operands, [&](GpuInput input) { return entry.placeOf(input); });
  if (!isKernel(s.function())) {
    addParameters(s, parameters, operands, [&](Reg reg) { return entry.settled(reg); });
  } else if (std::ranges::any_of(parameters.defs(),
                                 [&](Operand def) { return s.isDemanded(def.value()); })) {
    fail("once it is legal, a kernel must load its arguments");
  }
  operands.push_back(imm(entry.packed()));
  s.emit(Parameters, 0, operands.size() - 1, operands);
}

void selectParameters(Selector& s, Inst inst) {
  if (isEntryPoint(s.function())) return selectEntry(s, inst);
  const std::vector<Parameter>& parameters = ownSignature(s).parameters;
  std::vector<Operand> defs;
  addInputs(s, defs, placeInCall);
  if (const Value address = s.implicitInputs[kReturnAddressInput])
    defs.push_back(Operand::fixed(address, returnAddress));
  const uint32_t stackBytes = addParameters(s, inst, defs, std::identity());
  s.emit(Parameters, 0, defs.size(), defs);
  if (stackBytes == 0) return;

  const SlotId slot = s.function().slots.add({stackBytes, kStackAlign, StackSlot::Kind::Incoming});
  ArgumentPlacer placer = placerFor(s, ownSignature(s));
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

Operand fixedIn(Selector& s, Value value, Reg reg) {
  return Operand::fixed(
      wholeInBank(s, isVector(reg) ? Bank::Vector : Bank::Scalar, sourceOf(s, value)), reg);
}

void passArguments(Selector& s, Inst call, const Signature& signature,
                   std::vector<Operand>& operands) {
  ArgumentPlacer placer = placerFor(s, signature);
  for (size_t at = 0; at < signature.parameters.size(); ++at) {
    const Parameter& parameter = signature.parameters[at];
    const Value argument = call.use(2 + at);
    const ArgumentPlacer::Place place = placer.place(parameter);
    if (place.reg != Reg::None) {
      operands.push_back(fixedIn(s, argument, place.reg));
    } else if (parameter.role == Parameter::Role::ByValue) {
      emitCopyToFrame(s, argument, parameter.size, s.outgoingSlot(0), place.stackOffset);
    } else {
      emitFrameStore(s, sourceOf(s, argument), s.outgoingSlot(0), place.stackOffset);
    }
  }
  s.outgoingSlot(placer.stackBytes());
}

/// Where the hardware hands them to a kernel one by one.
Value packItemIds(Selector& s, GpuInputs wanted) {
  Source packed = Source::constant(0);
  (wanted & GpuInputs::range(GpuInput::ItemX, GpuInput::ItemZ)).forEach([&](GpuInput id) {
    Source field = sourceOf(s, implicitInput(s, id));
    if (id != GpuInput::ItemX)
      field = compute(s, v_lshlrev_b32, {Source::constant(kItemIdBits * axisOf(id)), field});
    packed = packed.isConstant() ? field : compute(s, v_or_b32, {packed, field});
  });
  return packed.place.value();
}

/// A shader has none to pass. Whether a callee really reads one shows when the module is linked.
void passInputs(Selector& s, GpuInputs wanted, std::vector<Operand>& operands) {
  if (!isHandedInputs(ownSignature(s).convention)) return;
  bool hasItemIds = false;
  wanted.forEach([&](GpuInput input) {
    Value value = implicitInput(s, input);
    if (isItemId(input) && std::exchange(hasItemIds, true)) return;
    if (isItemId(input) && !hasPackedItemIds(s)) value = packItemIds(s, wanted);
    if (input == GpuInput::HiddenArguments && isKernel(s.function())) {
      value = temporaryFor(s, Bank::Scalar, 2);
      emitInput(s, value, input);
    }
    operands.push_back(Operand::fixed(value, placeInCall(input)));
  });
}

void emitGroupId(Selector& s, Value result, GpuInput id) {
  if (id == GpuInput::GroupX) return emit(s, s_mov_b32, {result}, {Source::named(groupIdX)});
  const bool isUpper = id == GpuInput::GroupZ;
  emit(s, isUpper ? s_lshr_b32 : s_and_b32, {result},
       {Source::named(groupIdsYZ), Source::constant(isUpper ? 16 : 0xffff)});
}

bool isInTrapRegister(const Selector& s, GpuInput input) {
  return isGroupId(input) && gpuOf(s).has(GpuTrait::GroupIdsInTrapRegisters);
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
  passInputs(s, inputsWantedBy(s.function(), inst), operands);
  operands.push_back(kCallClobbers);
  s.emit(Call, 0, defCount, operands);
}

void selectReturn(Selector& s, Inst inst) {
  if (isEntryPoint(s.function())) return s.emit(EndProgram, 0, {}, {});
  Value& address = s.implicitInputs[kReturnAddressInput];
  if (!address) address = temporaryFor(s, Bank::Scalar, 2);
  std::vector<Operand> operands = {Operand::fixed(address, returnAddress)};
  for (unsigned at = 0; at < inst.operandCount; ++at)
    operands.push_back(fixedIn(s, inst.use(at), vgpr(at)));
  s.emit(Return, 0, 0, operands);
}

}  // namespace

Value implicitInput(Selector& s, GpuInput input) {
  if (!isHandedInputs(ownSignature(s).convention))
    fail("a shader and its callees have only their arguments, and no ids or pointers of a kernel");
  Value& carrier = cellOf(s, carrierOf(s, input));
  if (!carrier) carrier = s.temporary(typeOf(input), isItemId(input) ? Bank::Vector : Bank::Scalar);
  return cellOf(s, input) = carrier;
}

bool isHandedAsIs(const Selector& s, Intrinsic intrinsic) {
  const std::optional<GpuInput> input = asInput(intrinsic);
  if (!input || isInTrapRegister(s, *input)) return false;
  if (isItemId(*input)) return isAlone(s, *input);
  return *input != (isKernel(s.function()) ? GpuInput::HiddenArguments : GpuInput::Arguments);
}

uint32_t hiddenOffsetOf(const Selector& s) {
  return isKernel(s.function()) ? ArgumentLayout(s.function()).hiddenOffset : 0;
}

void emitInput(Selector& s, Value result, GpuInput input) {
  // As in LLVM, a function has no arguments in memory, and gets null.
  if (input == GpuInput::Arguments && !isKernel(s.function()))
    return emitCopy(s, result, Source::constant(0, 2));
  if (isInTrapRegister(s, input)) return emitGroupId(s, result, input);
  const Value handed = implicitInput(s, input);
  if (isItemId(input) && !isAlone(s, input)) {
    return emit(s, v_bfe_u32, {result},
                {sourceOf(s, handed), Source::constant(kItemIdBits * axisOf(input)),
                 Source::constant(kItemIdBits)});
  }
  if (input != GpuInput::HiddenArguments || !isKernel(s.function()))
    return emitCopy(s, result, sourceOf(s, handed));
  emitOnHalves(s, ScalarAdd64, result, halvesOf(s, handed),
               {Source::constant(hiddenOffsetOf(s)), Source::constant(0)});
}

void emitHiddenArgument(Selector& s, Value result, int32_t offset) {
  const Address address = {implicitInput(s, GpuInput::HiddenArguments),
                           {},
                           offset + static_cast<int32_t>(hiddenOffsetOf(s))};
  s.emit(unitsOf(s, result) == 1 ? s_load_dword : s_load_dwordx2, 0, {result}, {address});
}

void addCallRules(isel::SelectionRules& rules) {
  rules.on({G_PARAMETERS}, selectParameters);
  rules.on({G_CALL}, selectCall);
  rules.on({G_RETURN}, selectReturn);
}

}  // namespace lathe::amdgpu
