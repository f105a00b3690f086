#include "isel/amdgpu/abi.h"

#include <algorithm>
#include <bit>

#include "support/error.h"

namespace lathe::amdgpu {

using namespace mir;
using runtime::KernelArgument;

namespace {

/// v31 carries the work-item ids.
constexpr unsigned kArgumentRegisters = 31;
constexpr unsigned kResultRegisters = 32;
constexpr unsigned kShaderVectors = 48;
/// With the wave's offset, they end where the moved ones start.
constexpr unsigned kShaderScalars = 39;
constexpr unsigned kFirstMovedScalar = 40;
constexpr unsigned kDescriptorWords = 4;
/// With no system, the sizes of the grid come before a kernel's arguments.
constexpr uint32_t kBareArgumentOffset = 36;
constexpr int32_t kFlatScratchFlag = 1 << 16;
constexpr uint64_t kMostArgumentBytes = 1 << 19;
/// No GPU gives a work-item more stack.
constexpr uint64_t kMostStackArgumentBytes = 1 << 18;

KernelArgument::Kind kindOf(const Parameter& parameter) {
  using enum KernelArgument::Kind;
  if (parameter.role == Parameter::Role::ByValue || !parameter.type.isPointer()) return Bytes;
  if (parameter.type == p3) return SharedPointer;
  if (parameter.type == p4) return ConstantBuffer;
  if (parameter.type == p1) return GlobalBuffer;
  return parameter.type == p0 ? FlatBuffer : Bytes;
}

bool isOnePiece(const Parameter& parameter) {
  if (parameter.role == Parameter::Role::ByValue) return parameter.type == p5;
  return parameter.type == s32 || parameter.type == p5 || parameter.type == p3;
}

bool isLegal(const Signature& signature) {
  if (signature.convention == CallingConvention::Kernel) return true;
  return !signature.isVariadic() && signature.results.size() <= kResultRegisters &&
         std::ranges::all_of(signature.parameters, isOnePiece) &&
         std::ranges::all_of(signature.results, isOnePiece);
}

/// Lanes of 16 bits travel two to a register, and all others in whole registers of their own.
void planPieces(const Parameter& parameter, std::vector<isel::Passing>& passings,
                std::vector<Parameter>& legal) {
  const Type type = parameter.type;
  if (isOnePiece(parameter)) {
    passings.push_back({type});
    return legal.push_back(parameter);
  }
  if (parameter.role == Parameter::Role::ByValue)
    fail("a byval argument must be in private memory");
  if (type.elementBits() > kMaxIntegerBits)
    fail("an integer of more than ", kMaxIntegerBits, " bits cannot be passed or returned");
  const bool isPacked = type.isVector() && type.elementBits() == 16;
  const Type lane = isPacked ? s16 : Type::scalar(Align(32).roundUp(type.elementBits()));
  passings.push_back({lane, (type.lanes() * lane.bits() + 31) / 32});
  const bool isUniform = parameter.role == Parameter::Role::Uniform;
  legal.insert(legal.end(), passings.back().pieces,
               {.type = s32, .role = isUniform ? parameter.role : Parameter::Role::Plain});
}

void plan(const Signature& signature, Features /*features*/, isel::SignaturePlan& plan) {
  if (signature.isVariadic()) fail("variadic functions are not supported on a GPU");
  for (const Parameter& result : signature.results)
    planPieces(result, plan.results, plan.legal.results);
  if (plan.legal.results.size() > kResultRegisters) {
    plan.returnInMemory();
    plan.legal.parameters.back().type = p5;
  }
  for (const Parameter& parameter : signature.parameters) {
    planPieces(parameter, plan.parameters, plan.legal.parameters);
  }
}

}  // namespace

EntryState::EntryState(const Function& function, GpuInputs inputs, bool setsUpFlatScratch)
    : inputs_(inputs),
      hasScratchBuffer_(gpuOf(function).hasScratchBuffer()),
      setsUpFlatScratch_(setsUpFlatScratch) {
  places_.fill(vgpr(0));
  isKernel(function) ? placeKernelInputs(function) : placeShaderInputs(function);
}

void EntryState::placeKernelInputs(const Function& kernel) {
  using enum GpuInput;
  const Gpu& gpu = gpuOf(kernel);
  const GpuAbi abi = abiOf(kernel);
  const bool isDescribed = abi == GpuAbi::Hsa || abi == GpuAbi::Mesa;
  if (!isDescribed) {
    // Nothing in the object says which pointers the kernel takes, so its attributes do.
    inputs_ |= kernel.symbolOf(kernel.symbol).gpuInputs &
               GpuInputs{DispatchPacket, Queue, HiddenArguments, DispatchId};
    if (!kernel.ownSignature().parameters.empty()) inputs_.insert(Arguments);
  }
  if (inputs_.contains(HiddenArguments)) inputs_.insert(Arguments);
  inputs_.insert(GroupX);
  if (gpu.has(GpuTrait::GroupIdsInTrapRegisters)) inputs_ |= {GroupY, GroupZ};

  bringsDescriptor_ = isDescribed && hasScratchBuffer_;
  unsigned next = firstScalar_ = bringsDescriptor_ ? kDescriptorWords : 0;
  // PAL's table takes s0, which must then be no pointer that the kernel needs.
  if (abi == GpuAbi::Pal && hasScratchBuffer_ && !inputs_.contains(DispatchPacket)) next = 2;
  const auto hand = [&](std::initializer_list<GpuInput> offered) {
    for (const GpuInput input : offered) {
      if (!inputs_.contains(input)) continue;
      places_[static_cast<size_t>(input)] = sgpr(next);
      next += typeOf(input).bits() / 32;
    }
  };
  hand({DispatchPacket, Queue, Arguments, DispatchId});
  if (setsUpFlatScratch_ && bringsDescriptor_)
    flatScratchBase_ = sgpr(std::exchange(next, next + 2));
  const unsigned groupIds = (inputs_ & GpuInputs{GroupX, GroupY, GroupZ}).size();
  userScalars_ = next = std::max<unsigned>(next + groupIds, gpu.leastInitialScalars) - groupIds;
  if (!gpu.has(GpuTrait::GroupIdsInTrapRegisters)) hand({GroupX, GroupY, GroupZ});
  scalarCount_ = next + 1;
  if (gpu.has(GpuTrait::PackedItemIds)) return;
  for (const GpuInput id : {ItemY, ItemZ}) places_[static_cast<size_t>(id)] = vgpr(axisOf(id));
}

/// The driver counts a shader's parameters itself. Mesa puts the scratch buffer's base before them.
void EntryState::placeShaderInputs(const Function& shader) {
  const GpuAbi abi = abiOf(shader);
  if (abi == GpuAbi::Hsa) fail("the HSA ABI has no shaders");
  if (gpuOf(shader).has(GpuTrait::GroupIdsInTrapRegisters))
    inputs_ |= {GpuInput::GroupX, GpuInput::GroupY, GpuInput::GroupZ};
  firstScalar_ = userScalars_ = abi == GpuAbi::Mesa ? 2 : 0;
  const unsigned words = std::ranges::count(shader.ownSignature().parameters,
                                            Parameter::Role::Uniform, &Parameter::role);
  // PAL's table is the first parameter, whether or not the shader names it.
  scalarCount_ = firstScalar_ + std::max(words, abi == GpuAbi::Pal ? 1U : 0U) + 1;
}

Reg EntryState::settled(Reg arrival) const {
  if (isVector(arrival)) return arrival;
  if (hasScratchBuffer_ && arrival < sgpr(kDescriptorWords))
    return sgpr(kFirstMovedScalar + indexOf(arrival));
  constexpr std::array kKept = {farOffset, stackPointer, framePointer, basePointer};
  const auto* const kept = std::ranges::find(kKept, arrival);
  return kept == kKept.end() ? arrival
                             : sgpr(kFirstMovedScalar + kDescriptorWords + (kept - kKept.begin()));
}

EntryState EntryState::unpacked(const Function& function, int32_t packed) {
  GpuInputs inputs;
  kGpuRegisterInputs.forEach([&](GpuInput input) {
    if ((packed >> static_cast<unsigned>(input) & 1) != 0) inputs.insert(input);
  });
  return {function, inputs, (packed & kFlatScratchFlag) != 0};
}

int32_t EntryState::packed() const {
  return static_cast<int32_t>(inputs_.word(0)) | (setsUpFlatScratch_ ? kFlatScratchFlag : 0);
}

uint32_t possibleInItemId(const Function& function, GpuInput id) {
  const FunctionAttributes& attributes = function.attributes;
  const unsigned required = attributes.requiredGroup[axisOf(id)];
  const unsigned count = !isKernel(function) ? kLargestWorkGroup
                         : required != 0     ? required
                                             : attributes.largestGroup;
  return std::bit_ceil(count) - 1;
}

Type typeOf(GpuInput input) { return input < GpuInput::GroupX ? s64 : s32; }

Reg placeInCall(GpuInput input) {
  constexpr std::array kPlaces = {sgpr(4),  sgpr(6),  Reg::None, sgpr(8),
                                  sgpr(10), sgpr(12), sgpr(13),  sgpr(14)};
  return isItemId(input) ? vgpr(kArgumentRegisters) : kPlaces[static_cast<size_t>(input)];
}

ArgumentLayout::ArgumentLayout(const Function& kernel) {
  const uint32_t start = abiOf(kernel) == GpuAbi::Bare ? kBareArgumentOffset : 0;
  for (const Parameter& parameter : kernel.ownSignature().parameters) {
    const bool isCopy = parameter.role == Parameter::Role::ByValue;
    if (isCopy && parameter.type.bits() != 64)
      fail("a kernel's byval argument is in constant memory, where a ", parameter.type,
           " cannot point");
    const Align natural(std::bit_ceil(parameter.type.bytes()));
    const Align own = isCopy                      ? parameter.align
                      : parameter.type.isVector() ? natural
                                                  : std::min(natural, Align(8));
    const uint64_t bytes = isCopy ? parameter.size : own.roundUp(parameter.type.bytes());
    const uint64_t offset = own.roundUp(size);
    if (offset + bytes > kMostArgumentBytes) fail("the kernel's arguments take more than 512 KiB");
    arguments.push_back(
        {static_cast<uint32_t>(start + offset), static_cast<uint32_t>(bytes), kindOf(parameter)});
    size = offset + bytes;
    align = std::max(align, own);
  }
  size += start;
  hiddenOffset = Align(abiOf(kernel) == GpuAbi::Hsa ? 8 : 4).roundUp(size);
}

ArgumentPlacer::ArgumentPlacer(CallingConvention convention, GpuAbi abi)
    : hasStack_(convention != CallingConvention::Shader), vectorEnd_(kArgumentRegisters) {
  if (convention == CallingConvention::Shader) {
    vectorEnd_ = kShaderVectors;
    scalars_ = abi == GpuAbi::Mesa ? 2 : 0;
    scalarEnd_ = kShaderScalars;
  } else if (convention == CallingConvention::ShaderCallee) {
    vectorEnd_ = kArgumentRegisters + 1;
    scalars_ = kDescriptorWords;
    scalarEnd_ = indexOf(farOffset);
  }
}

ArgumentPlacer::Place ArgumentPlacer::place(const Parameter& parameter) {
  if (parameter.role == Parameter::Role::Uniform) {
    if (scalars_ == scalarEnd_) fail("the inreg arguments reach beyond s", scalarEnd_ - 1);
    return {sgpr(scalars_++)};
  }
  const bool isCopy = parameter.role == Parameter::Role::ByValue;
  if (!isCopy && vectors_ < vectorEnd_) return {vgpr(vectors_++)};
  if (!hasStack_) fail("a shader's arguments must fit ", vectorEnd_, " vector registers");
  if (isCopy && parameter.align > Align(16)) fail("a byval argument is aligned beyond 16 bytes");
  const uint32_t offset = isCopy ? parameter.align.roundUp(stackBytes_) : stackBytes_;
  const uint64_t end = offset + (isCopy ? Align(4).roundUp(parameter.size) : 4);
  if (end > kMostStackArgumentBytes) fail("the arguments take more than 256 KiB of stack");
  stackBytes_ = end;
  return {Reg::None, offset};
}

isel::CallRules callRules() {
  return {isLegal, [](const Signature& signature) { return !isLegal(signature); }, plan};
}

}  // namespace lathe::amdgpu
