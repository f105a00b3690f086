#include "isel/amdgpu/emit/emitter.h"

#include <algorithm>
#include <cstring>

#include "isel/amdgpu/emit/dependencies.h"
#include "isel/amdgpu/emit/entry_point.h"
#include "isel/amdgpu/emit/wait_states.h"
#include "isel/amdgpu/emit/waits.h"
#include "support/error.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

size_t codeOffsetOf(const Function& function) {
  return isKernel(function) && abiOf(function) == GpuAbi::Mesa ? runtime::kMesaKernelHeaderBytes
                                                               : 0;
}

}  // namespace

void Emitter::list(Function& function) {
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
  placeWaitStates(gpuOf(function), listing_);
  awaitDependencies(gpuOf(function), isEntryPoint(function), listing_);
}

void Emitter::emit(const Function& function, isel::CompiledFunction& output) {
  encoder_.run(gpuOf(function), listing_);
  const size_t start = codeOffsetOf(function);
  output.align = Align(isEntryPoint(function) ? 256 : 4);
  output.size = start + encoder_.words().size_bytes();
  output.code.assign(output.size, 0);
  std::memcpy(output.code.data() + start, encoder_.words().data(), output.size - start);
  output.adoptLibrarySymbols(function);
  output.gpu = describe(function);
}

runtime::GpuFunction Emitter::describe(const Function& function) const {
  runtime::GpuFunction described = {
      .symbol = function.symbol,
      .frameBytes = frame_.size(),
      .hasDynamicFrame = frame_.hasDynamicSize(),
      .readsInputs = !function.gpuInputsRead.empty(),
      .lacksInputs = !isHandedInputs(function.ownSignature().convention)};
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
      const bool shiftsPair = op.opcode >= v_lshlrev_b64 && op.opcode <= v_ashrrev_i64;
      if (shiftsPair && gpu.has(GpuTrait::ShiftReadsNextRegister) &&
          op.inputs[0].is(OperandKind::Reg))
        count({op.inputs[0].reg(), op.inputs[0].reg() < vgpr(kVectorCount - 1) ? 2U : 1U});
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
    reference.offset += codeOffsetOf(function);
    described.references.push_back(reference);
  }
  if (isEntryPoint(function)) {
    const EntryState entry = entryStateOf(function);
    described.kernel = describeKernel(function);
    count({sgpr(0), entry.scalarCount()});
    // The hardware fills these, whether or not they are read.
    count({vgpr(0), 1});
    for (const GpuInput id : {GpuInput::ItemY, GpuInput::ItemZ}) {
      if (entry.inputs().contains(id)) count({entry.placeOf(id), 1});
    }
    const std::vector<Parameter>& parameters = function.ownSignature().parameters;
    if (!isKernel(function))
      count({vgpr(0), static_cast<unsigned>(std::ranges::count(parameters, Parameter::Role::Plain,
                                                               &Parameter::role))});
  }
  return described;
}

runtime::GpuKernel Emitter::describeKernel(const Function& function) const {
  const EntryState entry = entryStateOf(function);
  runtime::GpuKernel kernel = {.isShader = !isKernel(function),
                               .inputs = entry.inputs(),
                               .userScalars = static_cast<uint8_t>(entry.userScalars()),
                               .setsUpFlatScratch = entry.setsUpFlatScratch(),
                               .usesScratch = usesScratch(frame_),
                               .largestGroup = function.attributes.largestGroup,
                               .requiredGroup = function.attributes.requiredGroup};
  if (kernel.isShader) return kernel;
  ArgumentLayout layout(function);
  kernel.arguments = std::move(layout.arguments);
  kernel.argumentBytes = layout.size;
  kernel.hiddenOffset = layout.hiddenOffset;
  kernel.argumentAlign = layout.align;
  kernel.inputs |= function.symbolOf(function.symbol).gpuInputs - kGpuRegisterInputs;
  return kernel;
}

}  // namespace lathe::amdgpu
