#include "tools/simulator/group.h"

#include <algorithm>
#include <cstring>

#include "support/bits.h"
#include "support/error.h"
#include "tools/simulator/addressing.h"

namespace lathe::tools::gpu {
namespace {

using runtime::hsa::Descriptor;
using runtime::hsa::Extent;

/// Just below a multiple of 4 GiB, so that adding a wave's offset carries.
constexpr uint64_t kScratchAddress = (uint64_t{0x7fff} << 32) - 256;
constexpr unsigned kMostUserSgprs = 16;
/// A kernel whose arguments are preloaded starts with this much code for firmware that cannot.
constexpr uint64_t kPreloadPrologueBytes = 256;

/// The descriptor's properties start with a bit for each of these, in the order of their SGPRs.
enum UserSgpr : uint8_t {
  ScratchDescriptor,
  PacketPointer,
  QueuePointer,
  ArgumentPointer,
  DispatchId,
  FlatScratchBase,
  ScratchSize
};
constexpr std::array<unsigned, 7> kUserSgprCounts = {4, 2, 2, 2, 2, 2, 1};

unsigned field(uint32_t word, unsigned shift, unsigned width) {
  return word >> shift & lowBits(width);
}

bool usesScratch(const Descriptor& descriptor) { return field(descriptor.rsrc2, 0, 1); }
unsigned userSgprCount(const Descriptor& descriptor) { return field(descriptor.rsrc2, 1, 5); }
unsigned preloadCount(const Descriptor& descriptor) {
  return field(descriptor.preloadedArguments, 0, 7);
}

unsigned vectorRegisterCount(const Descriptor& descriptor, const Model& model) {
  const unsigned granule = model.family == Family::Rdna && descriptor.waveSize() == 64 ? 4 : 8;
  return (field(descriptor.rsrc1, 0, 6) + 1) * granule;
}

unsigned accumulationOffset(const Descriptor& descriptor) {
  return (field(descriptor.rsrc3, 0, 6) + 1) * 4;
}

Allocation allocationOf(const Launch& launch) {
  const Descriptor& descriptor = launch.descriptor;
  const unsigned registers = vectorRegisterCount(descriptor, launch.model);
  const bool isCdna = launch.model.family == Family::Cdna;
  const unsigned vgprs = isCdna ? accumulationOffset(descriptor) : registers;
  return {.lanes = descriptor.waveSize(),
          .sgprs = isCdna ? (field(descriptor.rsrc1, 6, 4) + 1) * 8 : unsigned{Vcc},
          .vgprs = vgprs,
          .agprs = registers - vgprs,
          .scratchBytes =
              usesScratch(descriptor) ? uint32_t(Align(4).roundUp(launch.packet.scratchBytes)) : 0};
}

Mode modeOf(const Descriptor& descriptor) {
  return {field(descriptor.rsrc1, 12, 8) | field(descriptor.rsrc1, 21, 1) << 8 |
          field(descriptor.rsrc1, 23, 1) << 9};
}

std::vector<uint32_t> userSgprsOf(const Launch& launch, Memory& memory) {
  const Descriptor& descriptor = launch.descriptor;
  const std::array<uint64_t, 7> values = {kScratchAddress | kDescriptorIsSwizzled,
                                          launch.packetAddress,
                                          launch.queueAddress,
                                          launch.packet.arguments,
                                          0,
                                          kScratchAddress,
                                          allocationOf(launch).scratchBytes};
  std::vector<uint32_t> words;
  for (unsigned which = 0; which < values.size(); ++which) {
    if (!field(descriptor.properties, which, 1)) continue;
    const std::array<uint32_t, 4> all = {uint32_t(values[which]), uint32_t(values[which] >> 32),
                                         kScratchDescriptorTail[0], kScratchDescriptorTail[1]};
    words.insert(words.end(), all.begin(), all.begin() + kUserSgprCounts[which]);
  }
  for (unsigned word = 0; word < preloadCount(descriptor); ++word) {
    const uint64_t offset = 4 * (word + field(descriptor.preloadedArguments, 7, 9));
    std::memcpy(&words.emplace_back(), memory.at(launch.packet.arguments + offset, 4, Access::Read),
                4);
  }
  return words;
}

/// Numbers the wave's lanes from `firstItem`, and turns on those that the group has.
void setUpLanes(Wave& wave, const Descriptor& descriptor, const Extent& size, unsigned firstItem) {
  const unsigned count = std::min(size[0] * size[1] * size[2] - firstItem, wave.lanes());
  const uint64_t wanted = lowBits(10 * (field(descriptor.rsrc2, 11, 2) + 1));
  uint32_t* ids = wave.vector(FirstVgpr);
  for (unsigned lane = 0; lane < count; ++lane) {
    const unsigned item = firstItem + lane;
    ids[lane] =
        (item % size[0] | item / size[0] % size[1] << 10 | item / size[0] / size[1] << 20) & wanted;
  }
  wave.write(Operand::scalar(Exec, 2), lowBits(count));
}

}  // namespace

void checkDescriptor(const Descriptor& descriptor, const Model& model) {
  const auto require = [](bool holds, std::string_view fault) {
    if (!holds) fail("the kernel descriptor ", fault);
  };
  unsigned enabled = preloadCount(descriptor);
  for (unsigned which = 0; which < kUserSgprCounts.size(); ++which) {
    enabled += field(descriptor.properties, which, 1) * kUserSgprCounts[which];
  }
  require(enabled <= userSgprCount(descriptor), "enables more user SGPRs than it counts");
  require(userSgprCount(descriptor) <= kMostUserSgprs, "counts more user SGPRs than the GPU has");
  require(!model.setsUpScratch || !(field(descriptor.properties, ScratchDescriptor, 1) ||
                                    field(descriptor.properties, FlatScratchBase, 1)),
          "asks for scratch registers that this GPU does not pass");
  const unsigned registers = vectorRegisterCount(descriptor, model);
  if (model.family == Family::Rdna)
    return require(registers <= 256, "asks for more VGPRs than the GPU has");
  require(descriptor.waveSize() == 64, "asks for waves of 32, which this GPU does not have");
  require(accumulationOffset(descriptor) <= registers, "puts the AGPRs beyond its registers");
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
  const std::vector<uint32_t> userSgprs = userSgprsOf(launch, memory);
  const unsigned count = (size[0] * size[1] * size[2] + allocation.lanes - 1) / allocation.lanes;
  waves.reserve(count);
  for (unsigned index = 0; index < count; ++index) {
    const uint32_t scratchOffset = (index + 1) * allocation.scratchBytes * allocation.lanes;
    Wave& wave =
        waves.emplace_back(launch.model, allocation, memory, lds, kScratchAddress + scratchOffset);
    wave.pc = launch.packet.descriptor + descriptor.entryOffset +
              (preloadCount(descriptor) > 0 ? kPreloadPrologueBytes : 0);
    wave.mode = modeOf(descriptor);
    setUpLanes(wave, descriptor, size, index * allocation.lanes);

    unsigned next = 0;
    for (const uint32_t word : userSgprs) wave.scalar(next++) = word;
    next = userSgprCount(descriptor);
    for (unsigned axis = 0; axis < 3; ++axis) {
      if (field(descriptor.rsrc2, 7 + axis, 1)) wave.scalar(next++) = id[axis];
    }
    if (field(descriptor.rsrc2, 10, 1)) wave.scalar(next++) = uint32_t{index == 0} << 31 | count;
    if (usesScratch(descriptor) && !launch.model.setsUpScratch) wave.scalar(next) = scratchOffset;
  }
}

}  // namespace lathe::tools::gpu
