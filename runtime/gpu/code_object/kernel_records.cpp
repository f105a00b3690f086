#include "runtime/gpu/code_object/kernel_records.h"

#include <elf.h>

#include <algorithm>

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

/// On gfx9, vcc and the registers for flat scratch and page faults come out of the same budget.
uint32_t scalarCountOf(const Gpu& gpu, const KernelNeeds& needs) {
  return needs.scalarRegisters + (gpu.isGfx11() ? 2 : 6);
}

/// Packs flags into a word, from bit `first` up.
uint32_t flags(unsigned first, std::initializer_list<bool> bits) {
  uint32_t word = 0;
  for (const bool bit : bits) word |= (bit ? 1U : 0U) << first++;
  return word;
}

/// Writes the few kinds of MessagePack value that metadata has. It runs once for a module, so its
/// time goes into fetching its code.
class MessageWriter {
 public:
  MessageWriter() { bytes_.reserve(2048); }

  void number(uint64_t value) { value < 0x80 ? head(value, 0, 0) : head(0xce, value, 4); }
  void boolean(bool value) { head(value ? 0xc3 : 0xc2, 0, 0); }
  [[gnu::noinline]] void text(std::string_view value) {
    value.size() < 32 ? head(0xa0 | value.size(), 0, 0) : head(0xdb, value.size(), 4);
    bytes_ += value;
  }
  void array(size_t count) { count < 16 ? head(0x90 | count, 0, 0) : head(0xdd, count, 4); }
  void map(size_t count) { count < 16 ? head(0x80 | count, 0, 0) : head(0xdf, count, 4); }

  void entry(std::string_view key, uint64_t value) {
    text(key);
    number(value);
  }
  void entry(std::string_view key, std::string_view value) {
    text(key);
    text(value);
  }

  const std::string& bytes() const { return bytes_; }

 private:
  [[gnu::noinline]] void head(unsigned tag, uint64_t value, unsigned valueBytes) {
    bytes_ += static_cast<char>(tag);
    while (valueBytes-- > 0) bytes_ += static_cast<char>(value >> (8 * valueBytes));
  }

  std::string bytes_;
};

struct HiddenArgument {
  std::string_view kind;
  uint8_t offset;
  uint8_t size;
  GpuInput input = HiddenArguments;
};

constexpr HiddenArgument kDynamicSharedSize = {"hidden_dynamic_lds_size", 120, 4};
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
    {"hidden_queue_ptr", 200, 8, Queue},
});

void writeArgument(MessageWriter& out, const KernelArgument& argument) {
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

void writeArguments(MessageWriter& out, const KernelNeeds& needs) {
  const GpuKernel& kernel = *needs.function->kernel;
  const auto isWanted = [&](const HiddenArgument& hidden) {
    return hasHiddenArguments(kernel) && kernel.inputs.contains(hidden.input) &&
           (needs.hasDynamicShared || hidden.offset != kDynamicSharedSize.offset);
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

void writeKernel(MessageWriter& out, const Gpu& gpu, const std::string& name,
                 const KernelNeeds& needs) {
  const GpuKernel& kernel = *needs.function->kernel;
  out.map(gpu.isGfx11() ? 13 : 12);
  out.text(".args");
  writeArguments(out, needs);
  out.entry(".group_segment_fixed_size", needs.sharedBytes);
  out.entry(".kernarg_segment_align", std::max(kernel.argumentAlign, Align(8)).bytes());
  out.entry(".kernarg_segment_size", argumentBytesOf(kernel));
  out.entry(".max_flat_workgroup_size", kernel.largestGroup);
  out.entry(".name", name);
  out.entry(".private_segment_fixed_size", needs.privateBytes);
  out.entry(".sgpr_count", scalarCountOf(gpu, needs));
  out.entry(".symbol", concat(name, kDescriptorSuffix));
  out.text(".uses_dynamic_stack");
  out.boolean(needs.hasDynamicStack);
  out.entry(".vgpr_count", needs.vectorRegisters);
  out.entry(".wavefront_size", gpu.waveSize);
  if (gpu.isGfx11()) out.entry(".workgroup_processor_mode", 1);
}

}  // namespace

KernelDescriptor descriptorOf(const Gpu& gpu, const KernelNeeds& needs, int64_t entry) {
  // Subnormal numbers in every format, and the IEEE and DX10 treatments of NaN.
  constexpr uint32_t kFloatModes = 0x00af'0000;
  const GpuKernel& kernel = *needs.function->kernel;
  const auto has = [&](GpuInput input) { return kernel.inputs.contains(input); };
  const auto blocksOf = [](uint32_t count, uint32_t block) {
    return (count + block - 1) / block - 1;
  };
  const bool isNew = gpu.isGfx11();
  const uint32_t lastItemId = has(ItemZ) ? 2 : has(ItemY) ? 1 : 0;

  KernelDescriptor words{};
  words[0] = needs.sharedBytes;
  words[1] = needs.privateBytes;
  words[2] = argumentBytesOf(kernel);
  words[4] = static_cast<uint32_t>(entry);
  words[5] = static_cast<uint32_t>(entry >> 32);
  // Where the accumulation registers would start.
  words[11] = isNew ? 0 : blocksOf(needs.vectorRegisters, 4);
  // On gfx11: work-group-processor mode, loads that return in order, and forward progress.
  words[12] = blocksOf(needs.vectorRegisters, 8) |
              (isNew ? 0 : blocksOf(scalarCountOf(gpu, needs), 8) << 6) | kFloatModes |
              flags(29, {isNew, isNew, isNew});
  words[13] = flags(0, {kernel.usesScratch}) | kernel.userScalars << 1 |
              flags(7, {has(GroupX), has(GroupY), has(GroupZ)}) | lastItemId << 11;
  words[14] = flags(0, {gpu.hasScratchBuffer, has(DispatchPacket), has(Queue), has(Arguments),
                        has(DispatchId), kernel.setsUpFlatScratch}) |
              flags(10, {gpu.waveSize == 32, needs.hasDynamicStack});
  return words;
}

std::string metadataNoteOf(const Gpu& gpu, const Object& object,
                           std::span<const KernelNeeds> kernels) {
  constexpr uint32_t kMetadataType = 32;
  constexpr std::string_view kOwner("AMDGPU\0\0", 8);
  MessageWriter out;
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

  const Elf64_Nhdr header = {7, static_cast<uint32_t>(out.bytes().size()), kMetadataType};
  std::string note(reinterpret_cast<const char*>(&header), sizeof header);
  note.append(kOwner).append(out.bytes());
  note.resize(Align(4).roundUp(note.size()));
  return note;
}

}  // namespace lathe::runtime
