#include "runtime/gpu/hsa/dispatch.h"

#include <algorithm>
#include <span>

#include "support/bits.h"
#include "support/error.h"
#include "support/gpu_inputs.h"

namespace lathe::runtime::hsa {
namespace {

/// A kernel dispatch that acquires and releases at system scope.
constexpr uint16_t kPacketHeader = 2 | 2 << 9 | 2 << 11;

std::string textOf(const Extent& extent) {
  return concat(extent[0], ',', extent[1], ',', extent[2]);
}

void checkShape(const Kernel& kernel, const Dispatch& dispatch) {
  const uint32_t limit = std::min<uint32_t>(kernel.largestGroup, kLargestWorkGroup);
  uint64_t items = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    if (dispatch.grid[axis] == 0 || dispatch.group[axis] == 0)
      fail("a grid or block cannot be empty");
    items *= dispatch.group[axis];
    if (items > limit) {
      fail("a block of ", textOf(dispatch.group), " is beyond the limit of ", limit,
           " work-items of kernel '", kernel.name, "'");
    }
  }
  if (kernel.requiredGroup && *kernel.requiredGroup != dispatch.group) {
    fail("kernel '", kernel.name, "' requires a block of ", textOf(*kernel.requiredGroup));
  }
}

std::string describe(const Argument& argument) {
  if (const auto* value = std::get_if<Value>(&argument)) {
    return concat("a ", value->bytes.size(), "-byte value");
  }
  return std::holds_alternative<Buffer>(argument) ? "a buffer" : "a block of LDS";
}

std::string describe(const Parameter& parameter) {
  if (parameter.kind == "by_value") return describe(Value{std::string(parameter.size, 0)});
  if (parameter.kind == "global_buffer" && parameter.size == 8) return describe(Buffer{});
  if (parameter.kind == "dynamic_shared_pointer") return describe(LdsBlock{});
  return concat("of the unsupported kind '", parameter.kind, "'");
}

void checkArguments(const Kernel& kernel, std::span<const Argument> arguments) {
  const size_t wanted =
      kernel.parameters.size() - std::ranges::count_if(kernel.parameters, &Parameter::isHidden);
  if (wanted != arguments.size()) {
    fail("kernel '", kernel.name, "' takes ", wanted, wanted == 1 ? " argument" : " arguments",
         ", not ", arguments.size());
  }
  size_t count = 0;
  for (const Parameter& parameter : kernel.parameters) {
    if (parameter.isHidden()) continue;
    const std::string given = describe(arguments[count++]);
    if (given == describe(parameter)) continue;
    fail("argument ", count, " of kernel '", kernel.name, "' is ", describe(parameter), ", not ",
         given);
  }
}

/// The offset of each LdsBlock argument, and last the size of all LDS.
std::vector<uint64_t> layOutLds(const Kernel& kernel, const Dispatch& dispatch) {
  std::vector<uint64_t> offsets;
  uint64_t end = uint64_t{kernel.descriptor.ldsBytes} + dispatch.dynamicLdsBytes;
  auto argument = dispatch.arguments.begin();
  for (const Parameter& parameter : kernel.parameters) {
    if (parameter.isHidden()) continue;
    if (const auto* block = std::get_if<LdsBlock>(&*argument++)) {
      offsets.push_back(Align(std::max(parameter.pointeeAlign, 16U)).roundUp(end));
      end = offsets.back() + block->bytes;
    }
  }
  offsets.push_back(end);
  return offsets;
}

uint16_t dimensionsOf(const Dispatch& dispatch) {
  uint16_t count = 3;
  while (count > 1 && dispatch.grid[count - 1] == 1 && dispatch.group[count - 1] == 1) --count;
  return count;
}

/// The services that a language's runtime would offer, such as printf's buffer, are null.
uint64_t hiddenValue(std::string_view kind, const Dispatch& dispatch, const QueueView& queue) {
  if (kind == "hidden_grid_dims") return dimensionsOf(dispatch);
  if (kind == "hidden_dynamic_lds_size") return dispatch.dynamicLdsBytes;
  if (kind == "hidden_queue_ptr") return queue.address;
  if (kind == "hidden_shared_base") return queue.words[QueueView::kSharedAperture];
  if (kind == "hidden_private_base") return queue.words[QueueView::kPrivateAperture];
  const size_t axis = kind.back() - 'x';
  if (axis >= 3) return 0;
  kind.remove_suffix(1);
  // A partial group does not count as a block.
  if (kind == "hidden_block_count_") return dispatch.grid[axis] / dispatch.group[axis];
  if (kind == "hidden_remainder_") return dispatch.grid[axis] % dispatch.group[axis];
  return kind == "hidden_group_size_" ? dispatch.group[axis] : 0;
}

}  // namespace

Packet packetFor(const Kernel& kernel, const Dispatch& dispatch, uint32_t defaultStackBytes) {
  checkShape(kernel, dispatch);
  checkArguments(kernel, dispatch.arguments);
  const auto within = [&](uint64_t bytes, uint64_t limit, std::string_view what) {
    if (bytes <= limit) return static_cast<uint32_t>(bytes);
    fail("kernel '", kernel.name, "' needs ", bytes, " bytes of ", what, ", and the GPU has ",
         limit);
  };
  const uint64_t stack = kernel.descriptor.hasDynamicStack()
                             ? dispatch.dynamicStackBytes.value_or(defaultStackBytes)
                             : 0;
  Packet packet = {
      .header = kPacketHeader,
      .dimensions = dimensionsOf(dispatch),
      .grid = dispatch.grid,
      .scratchBytes = within(kernel.descriptor.scratchBytes + stack, kernel.mostScratchBytes,
                             "scratch for each work-item"),
      .ldsBytes = within(layOutLds(kernel, dispatch).back(), kernel.mostLdsBytes, "LDS")};
  std::ranges::copy(dispatch.group, packet.group.begin());
  return packet;
}

std::string layOutArguments(const Kernel& kernel, const Dispatch& dispatch, const QueueView& queue,
                            const std::function<uint64_t(const Buffer&)>& place) {
  // Compilers count on being able to read up to the block's alignment.
  std::string block(Align(16).roundUp(kernel.argumentBytes), 0);
  const std::vector<uint64_t> ldsOffsets = layOutLds(kernel, dispatch);
  auto ldsOffset = ldsOffsets.begin();
  const auto valueFor = [&](const Argument& argument) {
    if (const auto* buffer = std::get_if<Buffer>(&argument)) return valueOf(place(*buffer));
    if (const auto* value = std::get_if<Value>(&argument)) return *value;
    return valueOf(*ldsOffset++);
  };
  auto argument = dispatch.arguments.begin();
  for (const Parameter& parameter : kernel.parameters) {
    const Value value = parameter.isHidden() ? valueOf(hiddenValue(parameter.kind, dispatch, queue))
                                             : valueFor(*argument++);
    value.bytes.copy(&block[parameter.offset], parameter.size);
  }
  return block;
}

}  // namespace lathe::runtime::hsa
