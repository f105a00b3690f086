#include "runtime/gpu/code_object/driver_records.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "runtime/gpu/code_object/launch_registers.h"
#include "runtime/gpu/code_object/metadata_note.h"

namespace lathe::runtime {
namespace {

/// PAL numbers a register by its word, and Mesa by its byte.
enum HardwareRegister : uint16_t {
  kDispatchInitiator = 0x2e00,
  kRsrc1 = 0x2e12,
  kRsrc2 = 0x2e13,
  kScratchSize = 0x2e18,
};

uint32_t blocksIn(uint64_t bytes, uint32_t block) { return (bytes + block - 1) / block; }

/// These drivers add nothing for recursion or a variable-length array, so the object allows for it.
uint32_t stackBytesOf(const Gpu& gpu, const KernelNeeds& needs) {
  constexpr uint32_t kDynamicStackBytes = 16 << 10;
  return std::min(needs.privateBytes + (needs.hasDynamicStack ? kDynamicStackBytes : 0),
                  gpu.privateBytesPerLane);
}

LaunchRegisters registersOf(const Gpu& gpu, const KernelNeeds& needs) {
  LaunchRegisters registers(gpu, needs);
  registers.rsrc2 |= blocksIn(needs.sharedBytes, gpu.sharedBlockBytes) << 15;
  return registers;
}

/// "gfx90a" is 9, 0 and 10.
std::array<uint16_t, 3> versionOf(const Gpu& gpu) {
  const std::string_view digits = nameOf(gpu.arch).substr(3);
  const char* const minor = &digits[digits.size() - 2];
  std::array<uint16_t, 3> version{};
  std::from_chars(&digits.front(), minor, version[0]);
  std::from_chars(minor, minor + 1, version[1]);
  std::from_chars(minor + 1, minor + 2, version[2], 16);
  return version;
}

}  // namespace

std::string palNoteOf(const Gpu& gpu, std::string_view name, const KernelNeeds& entry) {
  constexpr uint32_t kWavesOf32 = 0x8000;
  const LaunchRegisters registers = registersOf(gpu, entry);
  MetadataNote out;
  out.map(1);
  out.text("amdpal.pipelines");
  out.array(1);
  out.map(2);
  out.text(".hardware_stages");
  out.map(1);
  out.text(".cs");
  out.map(5);
  out.entry(".entry_point", "_amdgpu_cs_main");
  out.entry(".entry_point_symbol", name);
  out.entry(".scratch_memory_size", Align(16).roundUp(stackBytesOf(gpu, entry)));
  out.entry(".sgpr_count", registers.scalarCount);
  out.entry(".vgpr_count", entry.vectorRegisters);
  out.text(".registers");
  const auto set = [&](HardwareRegister key, uint32_t value) {
    out.number(key);
    out.number(value);
  };
  out.map(gpu.waveSize == 32 ? 3 : 2);
  if (gpu.waveSize == 32) set(kDispatchInitiator, kWavesOf32);
  set(kRsrc1, registers.rsrc1);
  set(kRsrc2, registers.rsrc2);
  return out.finish();
}

std::string registerListOf(const Gpu& gpu, std::span<const KernelNeeds> entries) {
  // No registers, but counts that Mesa only reports.
  constexpr uint32_t kSpilledScalars = 4, kSpilledVectors = 8;
  std::string list;
  for (const KernelNeeds& needs : entries) {
    const LaunchRegisters registers = registersOf(gpu, needs);
    const uint32_t scratch =
        blocksIn(uint64_t{stackBytesOf(gpu, needs)} * gpu.waveSize, gpu.privateBlockBytes);
    const std::array<std::array<uint32_t, 2>, 5> pairs = {{{4 * kRsrc1, registers.rsrc1},
                                                           {4 * kRsrc2, registers.rsrc2},
                                                           {4 * kScratchSize, scratch << 12},
                                                           {kSpilledScalars, 0},
                                                           {kSpilledVectors, 0}}};
    list.append(reinterpret_cast<const char*>(&pairs), sizeof pairs);
  }
  return list;
}

std::string mesaHeaderOf(const Gpu& gpu, const KernelNeeds& kernel) {
  constexpr uint32_t kHiddenBytes = 16;
  constexpr uint32_t kUserScalarsAndWaveSize = 0x7ff;
  constexpr uint32_t kWordElements = 1 << 17, kWidePointers = 1 << 19, kDynamicStack = 1 << 20;
  const GpuKernel& own = *kernel.function->kernel;
  const LaunchRegisters registers = registersOf(gpu, kernel);
  const bool readsHidden = own.inputs.contains(GpuInput::HiddenArguments);
  const auto logOf = [](uint64_t bytes) { return static_cast<uint8_t>(std::countr_zero(bytes)); };

  std::string header(kMesaKernelHeaderBytes, '\0');
  const auto put = [&](size_t offset, auto field) {
    std::memcpy(&header[offset], &field, sizeof field);
  };
  put(0, std::array<uint32_t, 2>{1, 2});  // The record's version.
  put(8, uint16_t{1});                    // A GPU.
  put(10, versionOf(gpu));
  put(16, uint64_t{kMesaKernelHeaderBytes});
  put(48, std::array{registers.rsrc1, registers.rsrc2});
  put(56, (registers.properties & kUserScalarsAndWaveSize) | kWordElements | kWidePointers |
              (kernel.hasDynamicStack ? kDynamicStack : 0));
  put(60, std::array{stackBytesOf(gpu, kernel), kernel.sharedBytes});
  put(72, Align(4).roundUp(readsHidden ? own.hiddenOffset + kHiddenBytes : own.argumentBytes));
  put(84, static_cast<uint16_t>(registers.scalarCount));
  put(86, static_cast<uint16_t>(kernel.vectorRegisters));
  // The alignments of arguments, LDS and stack, and the size of a wave.
  put(100, std::array{logOf(std::max(own.argumentAlign, Align(16)).bytes()), logOf(16), logOf(16),
                      logOf(gpu.waveSize)});
  put(104, int32_t{-1});  // No convention for indirect calls.
  return header;
}

}  // namespace lathe::runtime
