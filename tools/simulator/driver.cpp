#include "tools/simulator/driver.h"

#include <algorithm>
#include <cstring>

#include "support/bits.h"
#include "support/error.h"
#include "tools/simulator/addressing.h"
#include "tools/simulator/driver_object.h"

namespace lathe::tools::gpu {
namespace {

namespace hsa = runtime::hsa;

constexpr uint64_t kReadOnly = UINT64_MAX;
/// Only the part that is used costs anything here.
constexpr uint32_t kDefaultStackBytes = 128 << 10;
constexpr unsigned kMostUserSgprs = 16;
/// With no system, the numbers of groups, of work-items and of those in a group come first.
constexpr uint32_t kBareHeaderBytes = 36;
constexpr uint32_t kMesaHiddenBytes = 16;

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

/// Takes the parameters to be what the arguments are, each at its natural alignment.
void assumeParameters(hsa::Kernel& kernel, const hsa::Dispatch& dispatch, uint32_t start) {
  uint32_t offset = start;
  for (const hsa::Argument& argument : dispatch.arguments) {
    hsa::Parameter parameter = {.kind = "dynamic_shared_pointer", .size = 4};
    if (std::holds_alternative<hsa::Buffer>(argument)) parameter = {"global_buffer", 0, 8};
    if (const auto* value = std::get_if<hsa::Value>(&argument))
      parameter = {"by_value", 0, static_cast<uint32_t>(value->bytes.size())};
    const Align align(kernel.isShader ? 4 : std::min(std::bit_ceil(parameter.size), 16U));
    parameter.offset = start + align.roundUp(offset - start);
    offset = parameter.offset + parameter.size;
    kernel.parameters.push_back(parameter);
  }
  kernel.argumentBytes = Align(4).roundUp(offset) + (kernel.isShader ? 0 : kMesaHiddenBytes);
}

void writeBareHeader(const hsa::Dispatch& dispatch, std::string& arguments) {
  std::array<hsa::Extent, 3> header = {{{}, dispatch.grid, dispatch.group}};
  for (size_t axis = 0; axis < 3; ++axis)
    header[0][axis] = (dispatch.grid[axis] - 1) / dispatch.group[axis] + 1;
  std::memcpy(arguments.data(), &header, kBareHeaderBytes);
}

/// Only the descriptor that the entry point should use is valid: the second for a shader.
uint32_t writePalTable(uint64_t image, bool isShader, Memory& memory) {
  const uint64_t table = image + kPalTableOffset;
  memory.load(table + (isShader ? 16 : 0), hsa::valueOf(scratchDescriptorFor(64)).bytes);
  return table;
}

void giveKernelInputs(Launch& launch, uint64_t packet, uint64_t queue, Memory& memory) {
  const hsa::Descriptor& descriptor = launch.descriptor;
  const uint64_t laneBytes = launch.scratchBytes();
  const uint64_t flatScratch =
      launch.model.series == Series::Gfx8 ? kGfx8ScratchOffset | laneBytes << 32 : kScratchAddress;
  const std::array<uint64_t, 7> values = {0, packet,      queue,    launch.packet.arguments,
                                          0, flatScratch, laneBytes};
  std::vector<uint32_t>& words = launch.userSgprs;
  for (unsigned which = 0; which < values.size(); ++which) {
    if (!(descriptor.properties >> which & 1)) continue;
    const std::array<uint32_t, 4> all =
        which == ScratchDescriptor
            ? scratchDescriptorFor(descriptor.waveSize())
            : std::array<uint32_t, 4>{uint32_t(values[which]), uint32_t(values[which] >> 32)};
    words.insert(words.end(), all.begin(), all.begin() + kUserSgprCounts[which]);
  }
  for (unsigned word = 0; word < launch.preloadCount(); ++word) {
    const uint64_t offset = 4 * (word + (descriptor.preloadedArguments >> 7));
    std::memcpy(&words.emplace_back(), memory.at(launch.packet.arguments + offset, 4, Access::Read),
                4);
  }
  const auto require = [](bool holds, std::string_view fault) {
    if (!holds) fail("the kernel descriptor ", fault);
  };
  require(words.size() <= launch.userSgprCount(), "enables more user SGPRs than it counts");
  require(launch.userSgprCount() <= kMostUserSgprs, "counts more user SGPRs than the GPU has");
  require(!launch.model.setsUpScratch() ||
              !(descriptor.properties & (1 << ScratchDescriptor | 1 << FlatScratchBase)),
          "asks for scratch registers that this GPU does not pass");
}

/// PAL's and the bare records give only the number of user SGPRs. The arguments' pointer is the
/// last of one or two pointers, and else all four are there.
uint16_t assumedInputs(unsigned userSgprs) {
  const unsigned beside = userSgprs <= 2 ? 0
                          : userSgprs <= 4
                              ? 1 << PacketPointer
                              : 1 << PacketPointer | 1 << QueuePointer | 1 << DispatchId;
  return beside | 1 << ArgumentPointer;
}

/// After the user SGPRs, the driver turns on the three ids of the group and of the work-item.
void giveShaderInputs(Launch& launch, GpuAbi abi, std::string_view arguments) {
  constexpr uint32_t kCountField = 31 << 1, kAllIds = 7 << 7 | 2 << 11;
  std::vector<uint32_t>& words = launch.userSgprs;
  const std::array<uint32_t, 4> scratch = scratchDescriptorFor(launch.descriptor.waveSize());
  words.assign(scratch.begin(), scratch.begin() + (abi == GpuAbi::Mesa ? 2 : abi == GpuAbi::Pal));
  for (size_t at = 0; at < arguments.size(); at += 4)
    std::memcpy(&words.emplace_back(), &arguments[at], 4);
  if (words.size() > kMostUserSgprs) fail("a shader has only ", kMostUserSgprs, " user SGPRs");
  uint32_t& rsrc2 = launch.descriptor.rsrc2;
  rsrc2 = (rsrc2 & ~kCountField & ~(3 << 11)) | words.size() << 1 | kAllIds;
}

}  // namespace

Launch prepareLaunch(const hsa::CodeObject& object, hsa::Kernel kernel,
                     const hsa::Dispatch& dispatch, const Model& model, uint64_t image,
                     Memory& memory, const BufferPlacer& place) {
  const bool hasHeader = object.abi == GpuAbi::Bare && !kernel.isShader;
  if (object.abi != GpuAbi::Hsa)
    assumeParameters(kernel, dispatch, hasHeader ? kBareHeaderBytes : 0);
  checkDescriptor(kernel.descriptor, model);
  Launch launch = {model, kernel.descriptor, hsa::packetFor(kernel, dispatch, kDefaultStackBytes)};

  std::array<uint32_t, 64> queueWords{};
  queueWords[hsa::QueueView::kSharedAperture] = kLdsAperture >> 32;
  queueWords[hsa::QueueView::kPrivateAperture] = kScratchAperture >> 32;
  const uint64_t queue = memory.add("the queue", hsa::valueOf(queueWords).bytes, kReadOnly);
  std::string arguments = hsa::layOutArguments(kernel, dispatch, {queue, queueWords.data()}, place);
  if (hasHeader) writeBareHeader(dispatch, arguments);
  launch.packet.arguments = memory.add("the kernel's arguments", arguments, kReadOnly);
  launch.packet.descriptor = image + kernel.descriptorAddress;
  const uint64_t packet =
      memory.add("the dispatch packet", hsa::valueOf(launch.packet).bytes, kReadOnly);

  if (kernel.isShader) {
    giveShaderInputs(launch, object.abi,
                     std::string_view(arguments).substr(0, kernel.argumentBytes));
  } else {
    if (object.abi == GpuAbi::Pal || object.abi == GpuAbi::Bare)
      launch.descriptor.properties |= assumedInputs(launch.userSgprCount());
    giveKernelInputs(launch, packet, queue, memory);
  }
  if (object.abi == GpuAbi::Pal && (kernel.isShader || !model.setsUpScratch()))
    launch.userSgprs[0] = writePalTable(image, kernel.isShader, memory);
  return launch;
}

}  // namespace lathe::tools::gpu
