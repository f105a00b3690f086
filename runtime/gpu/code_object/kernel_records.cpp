#include "runtime/gpu/code_object/kernel_records.h"

#include <algorithm>

#include "runtime/gpu/code_object/launch_registers.h"
#include "runtime/gpu/code_object/metadata_note.h"
#include "support/error.h"

namespace lathe::runtime {
namespace {

using enum GpuInput;

constexpr uint32_t kHiddenBytes = 256;

bool hasHiddenArguments(const GpuKernel& kernel) { return kernel.inputs.contains(HiddenArguments); }

uint32_t argumentBytesOf(const GpuKernel& kernel) {
  return hasHiddenArguments(kernel) ? kernel.hiddenOffset + kHiddenBytes
                                    : Align(4).roundUp(kernel.argumentBytes);
}

struct HiddenArgument {
  std::string_view kind;
  uint8_t offset;
  uint8_t size;
  GpuInput input = HiddenArguments;
};

constexpr HiddenArgument kDynamicSharedSize = {"hidden_dynamic_lds_size", 120, 4};
constexpr HiddenArgument kPrivateBase = {"hidden_private_base", 192, 4};
constexpr HiddenArgument kSharedBase = {"hidden_shared_base", 196, 4};
constexpr HiddenArgument kQueue = {"hidden_queue_ptr", 200, 8};
constexpr auto kHiddenArguments = std::to_array<HiddenArgument>({
    {"hidden_block_count_x", 0, 4},
    {"hidden_block_count_y", 4, 4},
    {"hidden_block_count_z", 8, 4},
    {"hidden_group_size_x", 12, 2},
    {"hidden_group_size_y", 14, 2},
    {"hidden_group_size_z", 16, 2},
    {"hidden_remainder_x", 18, 2},
    {"hidden_remainder_y", 20, 2},
    {"hidden_remainder_z", 22, 2},
    {"hidden_global_offset_x", 40, 8},
    {"hidden_global_offset_y", 48, 8},
    {"hidden_global_offset_z", 56, 8},
    {"hidden_grid_dims", 64, 2},
    {"hidden_hostcall_buffer", 80, 8, Hostcall},
    {"hidden_multigrid_sync_arg", 88, 8, MultigridSync},
    {"hidden_heap_v1", 96, 8, Heap},
    {"hidden_default_queue", 104, 8, DefaultQueue},
    {"hidden_completion_action", 112, 8, CompletionAction},
    kDynamicSharedSize,
    kPrivateBase,
    kSharedBase,
    kQueue,
});

void writeArgument(MetadataNote& out, const KernelArgument& argument) {
  using Kind = KernelArgument::Kind;
  constexpr std::array<std::string_view, 5> kSpaces = {"", "global", "constant", "generic",
                                                       "local"};
  const bool isPointer = argument.kind != Kind::Bytes;
  const bool isShared = argument.kind == Kind::SharedPointer;
  out.map(3 + (isPointer ? 1 : 0) + (isShared ? 1 : 0));
  if (isPointer) out.entry(".address_space", kSpaces[static_cast<size_t>(argument.kind)]);
  out.entry(".offset", argument.offset);
  // What the kernel assumes is not known here. No type of OpenCL's needs more.
  if (isShared) out.entry(".pointee_align", 128);
  out.entry(".size", argument.size);
  out.entry(".value_kind", isShared    ? "dynamic_shared_pointer"
                           : isPointer ? "global_buffer"
                                       : "by_value");
}

void writeArguments(MetadataNote& out, const Gpu& gpu, const KernelNeeds& needs) {
  const GpuKernel& kernel = *needs.function->kernel;
  const auto isWanted = [&](const HiddenArgument& hidden) {
    if (!hasHiddenArguments(kernel)) return false;
    if (hidden.offset == kDynamicSharedSize.offset) return needs.hasDynamicShared;
    if (hidden.offset < kPrivateBase.offset) return kernel.inputs.contains(hidden.input);
    return !gpu.has(GpuTrait::ApertureRegisters) ||
           (hidden.offset == kQueue.offset && kernel.inputs.contains(Queue));
  };
  out.array(kernel.arguments.size() + std::ranges::count_if(kHiddenArguments, isWanted));
  for (const KernelArgument& argument : kernel.arguments) writeArgument(out, argument);
  for (const HiddenArgument& hidden : kHiddenArguments) {
    if (!isWanted(hidden)) continue;
    out.map(3);
    out.entry(".offset", kernel.hiddenOffset + hidden.offset);
    out.entry(".size", hidden.size);
    out.entry(".value_kind", hidden.kind);
  }
}

void writeKernel(MetadataNote& out, const Gpu& gpu, const std::string& name,
                 const KernelNeeds& needs) {
  const GpuKernel& kernel = *needs.function->kernel;
  const bool isRdna = gpu.has(GpuTrait::WorkgroupProcessors);
  const bool fixesGroup = kernel.requiredGroup[0] != 0;
  out.map(12 + (isRdna ? 1 : 0) + (fixesGroup ? 1 : 0));
  out.text(".args");
  writeArguments(out, gpu, needs);
  out.entry(".group_segment_fixed_size", needs.sharedBytes);
  out.entry(".kernarg_segment_align", std::max(kernel.argumentAlign, Align(8)).bytes());
  out.entry(".kernarg_segment_size", argumentBytesOf(kernel));
  out.entry(".max_flat_workgroup_size", kernel.largestGroup);
  out.entry(".name", name);
  out.entry(".private_segment_fixed_size", needs.privateBytes);
  if (fixesGroup) {
    out.text(".reqd_workgroup_size");
    out.array(kernel.requiredGroup.size());
    for (const uint16_t size : kernel.requiredGroup) out.number(size);
  }
  out.entry(".sgpr_count", LaunchRegisters(gpu, needs).scalarCount);
  out.entry(".symbol", concat(name, kDescriptorSuffix));
  out.text(".uses_dynamic_stack");
  out.boolean(needs.hasDynamicStack);
  out.entry(".vgpr_count", needs.vectorRegisters);
  out.entry(".wavefront_size", gpu.waveSize);
  if (isRdna) out.entry(".workgroup_processor_mode", 1);
}

}  // namespace

KernelDescriptor descriptorOf(const Gpu& gpu, const KernelNeeds& needs, int64_t entry) {
  const LaunchRegisters registers(gpu, needs);
  KernelDescriptor words{};
  words[0] = needs.sharedBytes;
  words[1] = needs.privateBytes;
  words[2] = argumentBytesOf(*needs.function->kernel);
  words[4] = static_cast<uint32_t>(entry);
  words[5] = static_cast<uint32_t>(entry >> 32);
  words[11] = registers.rsrc3;
  words[12] = registers.rsrc1;
  words[13] = registers.rsrc2;
  words[14] = registers.properties;
  return words;
}

std::string metadataNoteOf(const Gpu& gpu, const Object& object,
                           std::span<const KernelNeeds> kernels) {
  MetadataNote out;
  out.map(3);
  out.text("amdhsa.kernels");
  out.array(kernels.size());
  for (const KernelNeeds& needs : kernels)
    writeKernel(out, gpu, object.symbols[needs.function->symbol].name, needs);
  out.entry("amdhsa.target", concat("amdgcn-amd-amdhsa--", nameOf(gpu.arch)));
  out.text("amdhsa.version");
  out.array(2);
  out.number(1);
  out.number(2);
  return out.finish();
}

}  // namespace lathe::runtime
