#include "tools/simulator/group.h"

#include <algorithm>

#include "support/bits.h"
#include "support/error.h"
#include "tools/simulator/addressing.h"

namespace lathe::tools::gpu {
namespace {

using runtime::hsa::Descriptor;
using runtime::hsa::Extent;

/// A kernel whose arguments are preloaded starts with this much code for firmware that cannot.
constexpr uint64_t kPreloadPrologueBytes = 256;

unsigned field(uint32_t word, unsigned shift, unsigned width) {
  return word >> shift & lowBits(width);
}

unsigned vectorRegisterCount(const Descriptor& descriptor, const Model& model) {
  const unsigned granule = !model.isCdna() && descriptor.waveSize() == 64 ? 4 : 8;
  return (field(descriptor.rsrc1, 0, 6) + 1) * granule;
}

unsigned accumulationOffset(const Descriptor& descriptor) {
  return (field(descriptor.rsrc3, 0, 6) + 1) * 4;
}

Allocation allocationOf(const Launch& launch) {
  const Descriptor& descriptor = launch.descriptor;
  const unsigned registers = vectorRegisterCount(descriptor, launch.model);
  const unsigned vgprs = launch.model.isCdna() ? accumulationOffset(descriptor) : registers;
  return {.lanes = descriptor.waveSize(),
          .sgprs = launch.model.isRdna() ? unsigned{Vcc} : (field(descriptor.rsrc1, 6, 4) + 1) * 8,
          .vgprs = vgprs,
          .agprs = registers - vgprs,
          .scratchBytes = launch.scratchBytes()};
}

/// On gfx12 the treatment of NaNs is fixed: a clamp gives zero, and none signals.
Mode modeOf(const Descriptor& descriptor, const Model& model) {
  const uint32_t nanModes = model.series == Series::Gfx12 ? 1
                                                          : field(descriptor.rsrc1, 21, 1) |
                                                                field(descriptor.rsrc1, 23, 1) << 1;
  return {field(descriptor.rsrc1, 12, 8) | nanModes << 8};
}

/// Numbers the wave's lanes from `firstItem`, and turns on those that the group has.
void setUpLanes(Wave& wave, const Descriptor& descriptor, const Extent& size, unsigned firstItem) {
  const unsigned count = std::min(size[0] * size[1] * size[2] - firstItem, wave.lanes());
  const unsigned lastAxis = std::min(field(descriptor.rsrc2, 11, 2), 2U);
  const bool packs = wave.model.packsItemIds();
  for (unsigned lane = 0; lane < count; ++lane) {
    unsigned rest = firstItem + lane;
    for (unsigned axis = 0; axis <= lastAxis; rest /= size[axis++]) {
      uint32_t& ids = wave.vector(FirstVgpr + (packs ? 0 : axis))[lane];
      ids = packs && axis > 0 ? ids | rest % size[axis] << 10 * axis : rest % size[axis];
    }
  }
  wave.write(Operand::scalar(Exec, 2), lowBits(count));
}

}  // namespace

void checkDescriptor(const Descriptor& descriptor, const Model& model) {
  const auto require = [](bool holds, std::string_view fault) {
    if (!holds) fail("the kernel descriptor ", fault);
  };
  const unsigned registers = vectorRegisterCount(descriptor, model);
  if (model.isRdna()) return require(registers <= 256, "asks for more VGPRs than the GPU has");
  require(descriptor.waveSize() == 64, "asks for waves of 32, which this GPU does not have");
  require(!model.isCdna() || accumulationOffset(descriptor) <= registers,
          "puts the AGPRs beyond its registers");
}

Group::Group(const Launch& launch, const Extent& id, Memory& memory)
    : id(id), lds(launch.packet.ldsBytes, 0) {
  fillWithJunk(std::as_writable_bytes(std::span(lds)));
  const Descriptor& descriptor = launch.descriptor;
  Extent size;
  for (size_t axis = 0; axis < 3; ++axis) {
    const uint32_t full = launch.packet.group[axis];
    size[axis] = std::min(full, launch.packet.grid[axis] - id[axis] * full);
  }
  const Allocation allocation = allocationOf(launch);
  const unsigned count = (size[0] * size[1] * size[2] + allocation.lanes - 1) / allocation.lanes;
  waves.reserve(count);
  for (unsigned index = 0; index < count; ++index) {
    const uint32_t scratchOffset = (index + 1) * allocation.scratchBytes * allocation.lanes;
    Wave& wave =
        waves.emplace_back(launch.model, allocation, memory, lds, kScratchAddress + scratchOffset);
    wave.pc = launch.packet.descriptor + descriptor.entryOffset +
              (launch.preloadCount() > 0 ? kPreloadPrologueBytes : 0);
    wave.mode = modeOf(descriptor, launch.model);
    setUpLanes(wave, descriptor, size, index * allocation.lanes);

    unsigned next = 0;
    for (const uint32_t word : launch.userSgprs) wave.initial(next++) = word;
    next = launch.userSgprCount();
    if (launch.model.series == Series::Gfx12) {
      wave.scalar(Ttmp9) = id[0];
      wave.scalar(Ttmp8) = index << 25;
      wave.scalar(Ttmp7) = id[1] | id[2] << 16;
    } else {
      for (unsigned axis = 0; axis < 3; ++axis) {
        if (field(descriptor.rsrc2, 7 + axis, 1)) wave.initial(next++) = id[axis];
      }
    }
    if (field(descriptor.rsrc2, 10, 1)) wave.initial(next++) = uint32_t{index == 0} << 31 | count;
    if (launch.usesScratch() && !launch.model.setsUpScratch()) wave.initial(next) = scratchOffset;
  }
}

}  // namespace lathe::tools::gpu
