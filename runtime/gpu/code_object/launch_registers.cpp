#include "runtime/gpu/code_object/launch_registers.h"

namespace lathe::runtime {
namespace {

/// Packs flags into a word, from bit `first` up.
uint32_t flags(unsigned first, std::initializer_list<bool> bits) {
  uint32_t word = 0;
  for (const bool bit : bits) word |= (bit ? 1U : 0U) << first++;
  return word;
}

/// The fields leave out the first block, which every wave has.
uint32_t blocksOf(uint32_t count, uint32_t block) { return (count + block - 1) / block - 1; }

}  // namespace

LaunchRegisters::LaunchRegisters(const Gpu& gpu, const KernelNeeds& needs) {
  using enum GpuInput;
  constexpr uint32_t kKeepsSubnormals = 0xf'0000;
  const GpuKernel& kernel = *needs.function->kernel;
  const auto has = [&](GpuInput input) { return kernel.inputs.contains(input); };
  const bool isRdna = gpu.has(GpuTrait::WorkgroupProcessors);
  const bool hasNanModes = gpu.has(GpuTrait::NanModes);
  const uint32_t lastItemId = has(ItemZ) ? 2 : has(ItemY) ? 1 : 0;

  // Those are vcc, and before RDNA also the registers for flat scratch and page faults.
  scalarCount = needs.scalarRegisters + (isRdna ? 2 : 6);
  // The flags: DX10's clamp and IEEE's NaNs; then work-group-processor mode, loads that return in
  // order, and forward progress.
  rsrc1 = blocksOf(needs.vectorRegisters, std::min<uint32_t>(gpu.vectorRegisterBlock, 8)) |
          (isRdna ? 0 : blocksOf(scalarCount, 8) << 6) | kKeepsSubnormals |
          flags(21, {hasNanModes, false, hasNanModes && !kernel.isShader}) |
          flags(29, {isRdna, isRdna, isRdna});
  rsrc2 = flags(0, {kernel.usesScratch}) | kernel.userScalars << 1 |
          flags(7, {has(GroupX), has(GroupY), has(GroupZ)}) | lastItemId << 11;
  if (gpu.has(GpuTrait::AccumulationRegisters)) rsrc3 = blocksOf(needs.vectorRegisters, 4);
  properties = flags(0, {gpu.hasScratchBuffer(), has(DispatchPacket), has(Queue), has(Arguments),
                         has(DispatchId), kernel.setsUpFlatScratch}) |
               flags(10, {gpu.waveSize == 32, needs.hasDynamicStack});
}

}  // namespace lathe::runtime
