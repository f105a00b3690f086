// A work-group: its LDS, and its waves with the registers that the kernel descriptor asks for.
#pragma once

#include <string>
#include <vector>

#include "runtime/gpu/hsa/dispatch.h"
#include "tools/simulator/wave.h"

namespace lathe::tools::gpu {

/// What all groups of a dispatch start from.
struct Launch {
  Model model;
  runtime::hsa::Descriptor descriptor;
  runtime::hsa::Packet packet;
  std::vector<uint32_t> userSgprs;

  unsigned userSgprCount() const { return descriptor.rsrc2 >> 1 & 31; }
  unsigned preloadCount() const { return descriptor.preloadedArguments & 127; }
  bool usesScratch() const { return descriptor.rsrc2 & 1; }
  /// For each lane.
  uint32_t scratchBytes() const { return usesScratch() ? (packet.scratchBytes + 3) & ~3U : 0; }
};

/// Fails if the descriptor is not valid for the GPU.
void checkDescriptor(const runtime::hsa::Descriptor& descriptor, const Model& model);

struct Group {
  Group(const Launch& launch, const runtime::hsa::Extent& id, Memory& memory);
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  runtime::hsa::Extent id;
  std::string lds;
  std::vector<Wave> waves;
};

}  // namespace lathe::tools::gpu
