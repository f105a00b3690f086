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
  legal.insert(legal.end(), passings.back().pieces, {s32});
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

EntryState::EntryState(const Gpu& gpu, GpuInputs inputs, bool setsUpFlatScratch)
    : inputs_(inputs), setsUpFlatScratch_(setsUpFlatScratch) {
  using enum GpuInput;
  if (inputs_.contains(HiddenArguments)) inputs_.insert(Arguments);
  inputs_.insert(GroupX);
  places_.fill(vgpr(0));
  unsigned next = gpu.hasScratchBuffer ? 4 : 0;
  const auto hand = [&](std::initializer_list<GpuInput> offered) {
    for (const GpuInput input : offered) {
      if (!inputs_.contains(input)) continue;
      places_[static_cast<size_t>(input)] = sgpr(next);
      next += typeOf(input).bits() / 32;
    }
  };
  hand({DispatchPacket, Queue, Arguments, DispatchId});
  if (setsUpFlatScratch) flatScratchBase_ = sgpr(std::exchange(next, next + 2));
  const unsigned groupIds = (inputs_ & GpuInputs{GroupX, GroupY, GroupZ}).size();
  next = std::max<unsigned>(next + groupIds, gpu.leastInitialScalars) - groupIds;
  hand({GroupX, GroupY, GroupZ});
  waveOffset_ = sgpr(next);
}

EntryState EntryState::unpacked(const Gpu& gpu, int32_t packed) {
  GpuInputs inputs;
  kGpuRegisterInputs.forEach([&](GpuInput input) {
    if ((packed >> static_cast<unsigned>(input) & 1) != 0) inputs.insert(input);
  });
  return {gpu, inputs, (packed & kFlatScratchFlag) != 0};
}

int32_t EntryState::packed() const {
  return static_cast<int32_t>(inputs_.word(0)) | (setsUpFlatScratch_ ? kFlatScratchFlag : 0);
}

Type typeOf(GpuInput input) { return input < GpuInput::GroupX ? s64 : s32; }

Reg placeInCall(GpuInput input) {
  constexpr std::array kPlaces = {sgpr(4),  sgpr(6),  Reg::None, sgpr(8),
                                  sgpr(10), sgpr(12), sgpr(13),  sgpr(14)};
  return isItemId(input) ? vgpr(kArgumentRegisters) : kPlaces[static_cast<size_t>(input)];
}

ArgumentLayout::ArgumentLayout(const Signature& signature) {
  for (const Parameter& parameter : signature.parameters) {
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
        {static_cast<uint32_t>(offset), static_cast<uint32_t>(bytes), kindOf(parameter)});
    size = offset + bytes;
    align = std::max(align, own);
  }
}

ArgumentPlacer::Place ArgumentPlacer::place(const Parameter& parameter) {
  const bool isCopy = parameter.role == Parameter::Role::ByValue;
  if (!isCopy && registers_ < kArgumentRegisters) return {vgpr(registers_++)};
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
