// One launch of a kernel, checked against its metadata, and the argument block and packet that
// start it. A GPU and the simulator are given the same bytes.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "runtime/gpu/hsa/code_object.h"

namespace lathe::runtime::hsa {

/// A number or a structure, passed by value.
struct Value {
  std::string bytes;
};

/// Memory that is copied to the GPU, and afterwards to `copyBackTo` unless that is null.
struct Buffer {
  std::string_view contents;
  char* copyBackTo = nullptr;
};

/// A block of LDS for each group, as an OpenCL `local` pointer asks for.
struct LdsBlock {
  uint32_t bytes = 0;
};

using Argument = std::variant<Value, Buffer, LdsBlock>;

template <typename Plain>
Value valueOf(const Plain& value) {
  return {std::string(reinterpret_cast<const char*>(&value), sizeof value)};
}

inline Buffer inOut(std::string& bytes) { return {bytes, bytes.data()}; }

struct Dispatch {
  /// In work-items. The last group of each dimension may be partial.
  Extent grid = {1, 1, 1};
  Extent group = {1, 1, 1};
  std::vector<Argument> arguments;
  /// For HIP's `extern __shared__`.
  uint32_t dynamicLdsBytes = 0;
  /// What each work-item gets beyond its fixed frame, if the kernel cannot tell what it needs.
  std::optional<uint32_t> dynamicStackBytes;
};

/// The kernel dispatch packet of the HSA queue language.
struct Packet {
  uint16_t header;
  uint16_t dimensions;
  std::array<uint16_t, 3> group;
  uint16_t reserved0;
  Extent grid;
  uint32_t scratchBytes;
  uint32_t ldsBytes;
  uint64_t descriptor;
  uint64_t arguments;
  uint64_t reserved1;
  uint64_t completionSignal;
};
static_assert(sizeof(Packet) == 64);

/// Fails unless `dispatch` suits the kernel. Leaves the packet's addresses and signal to the
/// caller.
Packet packetFor(const Kernel& kernel, const Dispatch& dispatch, uint32_t defaultStackBytes);

/// The runtime's `amd_queue_t`, as the GPU and the host see it.
struct QueueView {
  /// The words that hold the upper halves of the flat addresses of LDS and of scratch.
  static constexpr size_t kSharedAperture = 16, kPrivateAperture = 17;

  uint64_t address = 0;
  const uint32_t* words = nullptr;
};

/// The argument block of a dispatch that `packetFor` accepts. `place` copies a buffer to the GPU
/// and returns its address there.
std::string layOutArguments(const Kernel& kernel, const Dispatch& dispatch, const QueueView& queue,
                            const std::function<uint64_t(const Buffer&)>& place);

}  // namespace lathe::runtime::hsa
