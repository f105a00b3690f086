#include "isel/amdgpu/emit/emitter.h"

#include <algorithm>
#include <cstring>

#include "isel/amdgpu/emit/hazards.h"
#include "isel/amdgpu/emit/prologue.h"
#include "isel/amdgpu/emit/waits.h"
#include "support/error.h"

namespace lathe::amdgpu {

using namespace mir;

void Emitter::list(const Function& function) {
  const auto hasLabel = [](const Block& block) { return static_cast<bool>(block.label); };
  if (!function.deadLabels.empty() || std::ranges::any_of(function.blocks, hasLabel)) {
    fail("on a GPU, a block has no address");
  }
  lister_.run(function, frame_, listing_);
}

void Emitter::placeWaits(const Function& function) {
  amdgpu::placeWaits(gpuOf(function), listing_);
}

void Emitter::avoidHazards(const Function& function) {
  amdgpu::avoidHazards(gpuOf(function), listing_);
}

void Emitter::emit(const Function& function, isel::CompiledFunction& output) {
  encoder_.run(gpuOf(function), listing_);
  output.align = Align(isKernel(function) ? 256 : 4);
  output.size = encoder_.words().size_bytes();
  output.code.resize(output.size);
  std::memcpy(output.code.data(), encoder_.words().data(), output.size);
  output.adoptLibrarySymbols(function);
  output.gpu = describe(function);
}

runtime::GpuFunction Emitter::describe(const Function& function) const {
  runtime::GpuFunction described = {.symbol = function.symbol,
                                    .frameBytes = frame_.size(),
                                    .hasDynamicFrame = frame_.hasDynamicSize()};
  for (const StackSlot& slot : function.slots) {
    if (slot.kind == StackSlot::Kind::Outgoing) described.outgoingBytes = slot.size;
  }
  const auto count = [&](RegisterRun run) {
    if (!isVector(run.first) && indexOf(run.first) >= kScalarCount) return;
    uint32_t& most = isVector(run.first) ? described.vectorRegisters : described.scalarRegisters;
    most = std::max(most, indexOf(run.first) + run.count);
  };
  const Gpu& gpu = gpuOf(function);
  for (const ListingBlock& block : listing_) {
    for (const Op& op : block.ops) {
      op.forEachRead(gpu, count);
      op.forEachWritten(gpu, count);
      described.callsIndirectly |= op.opcode == s_swappc_b64 && op.inputs[0] != Operand(vcc);
    }
  }
  for (runtime::GpuReference reference : encoder_.references()) {
    const Symbol& symbol = function.symbolOf(reference.symbol);
    // That takes in aliases, which would get a place of their own.
    if (reference.isShared() && symbol.isDefined && symbol.section != kSharedSection) {
      fail("'", symbol.name, "' is used as LDS, but is no variable of section \"", kSharedSection,
           '"');
    }
    reference.align = symbol.align;
    described.references.push_back(reference);
  }
  if (isKernel(function)) {
    described.kernel = describeKernel(function);
    count({sgpr(0), indexOf(entryStateOf(function).waveOffset()) + 1});
    count({vgpr(0), 1});
  }
  return described;
}

runtime::GpuKernel Emitter::describeKernel(const Function& function) const {
  const EntryState entry = entryStateOf(function);
  ArgumentLayout layout(function.ownSignature());
  const GpuInputs services = function.symbolOf(function.symbol).gpuInputs - kGpuRegisterInputs;
  return {.arguments = std::move(layout.arguments),
          .argumentBytes = layout.size,
          .hiddenOffset = layout.hiddenOffset(),
          .argumentAlign = layout.align,
          .inputs = entry.inputs() | services,
          .userScalars = static_cast<uint8_t>(entry.userScalars()),
          .setsUpFlatScratch = entry.setsUpFlatScratch(),
          .usesScratch = usesScratch(frame_),
          .largestGroup = function.attributes.largestGroup};
}

}  // namespace lathe::amdgpu
