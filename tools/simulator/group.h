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
  uint64_t packetAddress = 0;
  uint64_t queueAddress = 0;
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
