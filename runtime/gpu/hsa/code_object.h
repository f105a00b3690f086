// Reads a finished AMDGPU code object: what a loader maps, and each kernel's metadata and
// descriptor. Every offset has been checked, so a damaged file is an error and never a crash.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/target.h"

namespace lathe::runtime::hsa {

/// A kernel descriptor, as it lies in memory.
struct Descriptor {
  uint32_t ldsBytes;
  /// For each work-item.
  uint32_t scratchBytes;
  uint32_t argumentBytes;
  uint32_t reserved0;
  /// From the descriptor to the first instruction.
  int64_t entryOffset;
  std::array<uint32_t, 5> reserved1;
  uint32_t rsrc3;
  uint32_t rsrc1;
  uint32_t rsrc2;
  uint16_t properties;
  uint16_t preloadedArguments;
  uint32_t reserved2;

  unsigned waveSize() const { return properties >> 10 & 1 ? 32 : 64; }
  bool hasDynamicStack() const { return properties >> 11 & 1; }
};
static_assert(sizeof(Descriptor) == 64);

struct Parameter {
  /// The metadata's `.value_kind`, such as "by_value" or "hidden_group_size_x".
  std::string kind;
  uint32_t offset = 0;
  uint32_t size = 0;
  /// Of the block that an LDS pointer points to.
  uint32_t pointeeAlign = 1;

  bool isHidden() const { return kind.starts_with("hidden_"); }
};

using Extent = std::array<uint32_t, 3>;

struct Kernel {
  std::string name;
  /// The name of the descriptor.
  std::string symbol;
  /// From the start of the loaded image.
  uint64_t descriptorAddress = 0;
  Descriptor descriptor{};
  std::vector<Parameter> parameters;
  uint32_t argumentBytes = 0;
  uint32_t largestGroup = 0;
  std::optional<Extent> requiredGroup;
  /// The registers in use, which the descriptor rounds up. Accumulation registers count as VGPRs.
  uint32_t vgprs = 0;
  uint32_t sgprs = 0;
  /// What its GPU can give a group, and a work-item.
  uint32_t mostLdsBytes = 64 << 10;
  uint32_t mostScratchBytes = 256 << 10;
  /// Its arguments arrive in scalar registers.
  bool isShader = false;
};

struct Segment {
  uint64_t address = 0;
  /// Zeros follow the contents up to this size.
  uint64_t size = 0;
  std::string_view contents;
  bool isWritable = false;
  bool isExecutable = false;
};

/// A field that is to hold `bytes` bytes of an address in the image, from bit `shift` up.
struct AddressField {
  uint64_t address = 0;
  uint64_t target = 0;
  unsigned shift = 0;
  unsigned bytes = 8;
  /// What `target` counts from.
  enum class Origin : uint8_t { Image, Nothing, ScratchDescriptor };
  Origin origin = Origin::Image;
};

struct CodeObject {
  /// The file, which must outlive this.
  std::string_view bytes;
  /// Such as "gfx1100", from the metadata.
  std::string gpu;
  GpuAbi abi = GpuAbi::Hsa;
  /// From the ELF header: the GPU's number in the low byte, and its modes above.
  uint32_t flags = 0;
  /// They ascend, and there is at least one.
  std::vector<Segment> segments;
  std::vector<AddressField> addressFields;
  std::vector<Kernel> kernels;

  /// Fails with the names that there are.
  const Kernel& kernel(std::string_view name) const;
};

bool isElf(std::string_view bytes);
CodeObject readCodeObject(std::string_view bytes);

}  // namespace lathe::runtime::hsa
