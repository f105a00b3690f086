#include "tools/simulator/addressing.h"

#include "support/bits.h"
#include "support/error.h"

namespace lathe::tools::gpu {
namespace {

bool isWithin(uint64_t aperture, uint64_t address) { return address >> 32 == aperture >> 32; }

Counting countingOf(Space space, bool hasResult, bool isRdna) {
  if (space == Space::Lds) return kLdsAccess;
  if (space == Space::Flat && !isRdna) return {{Counting::OutOfOrder, Counting::OutOfOrder}};
  // RDNA has a counter of its own for stores, on which no register depends.
  return {{isRdna && !hasResult ? Counting::Uncounted : Counting::InOrder,
           space == Space::Flat ? Counting::InOrder : Counting::Uncounted}};
}

constexpr uint32_t kAddsLane = 1 << 23;
constexpr unsigned kLaneCountAt = 21;

}  // namespace

std::array<uint32_t, 4> scratchDescriptorFor(unsigned lanes) {
  constexpr uint64_t kHead = kScratchAddress | kDescriptorIsSwizzled;
  constexpr uint32_t kFormatOfWords = 0xa4fac;
  return {uint32_t(kHead), uint32_t(kHead >> 32), UINT32_MAX,
          kAddsLane | (lanes == 64 ? 3U : 2U) << kLaneCountAt | kFormatOfWords};
}

std::optional<Space> spaceNamed(std::string_view word) {
  if (word == "ds") return Space::Lds;
  if (word == "flat") return Space::Flat;
  if (word == "global") return Space::Global;
  if (word == "scratch") return Space::Scratch;
  if (word == "buffer") return Space::Buffer;
  return {};
}

Addressing Addressing::takeFrom(Statement& statement, Space space, bool hasResult,
                                const Model& model) {
  const auto take = [&](size_t index) {
    const Operand operand = statement.operand(index).as(kU32);
    statement.operands.erase(statement.operands.begin() + index);
    return operand;
  };
  Addressing addressing = {.space = space,
                           .vector = take(hasResult || space == Space::Buffer ? 1 : 0),
                           .offset = statement.takeNumber("offset").value_or(0),
                           .counting = countingOf(space, hasResult, model.isRdna())};
  if (space != Space::Lds && space != Space::Flat)
    addressing.scalar = take(statement.operands.size() - 1);
  if (space == Space::Buffer) {
    addressing.descriptor = take(1);
    addressing.hasIndex = statement.takeFlag("idxen");
    statement.take("offen");
  }
  for (const std::string_view cachePolicy :
       {"glc", "slc", "dlc", "scc", "sc0", "sc1", "nt", "th", "scope"}) {
    statement.take(cachePolicy);
  }
  return addressing;
}

Locator::Locator(const Addressing& addressing, Wave& wave)
    : addressing_(addressing), wave_(wave), scalar_(wave.read(addressing.scalar)) {
  wave.read(addressing.vector, vector_);
  if (addressing.space != Space::Buffer) return;
  for (unsigned word = 0; word < 4; ++word)
    descriptor_[word] = wave.scalar(addressing.descriptor.index + word);
}

char* Locator::at(unsigned lane, uint64_t displacement, uint64_t size, Access access) const {
  displacement += addressing_.offset;
  const uint64_t address = scalar_ + vector_[lane] + displacement;
  switch (addressing_.space) {
    case Space::Lds: return ldsAt(static_cast<uint32_t>(address), size);
    case Space::Flat: return flatAt(lane, address, size, access);
    case Space::Global: return wave_.memory.at(address, size, access);
    case Space::Scratch:
      // Only on gfx12 may the registers hold a negative offset.
      return wave_.scratchAt(wave_.flatScratch(), lane,
                             wave_.model.series == Series::Gfx12 ? uint32_t(address) : address,
                             size);
    case Space::Buffer: break;
  }
  return bufferAt(lane, displacement, size, access);
}

char* Locator::atomicAt(unsigned lane, uint64_t size) const {
  if ((scalar_ + vector_[lane] + addressing_.offset) % size != 0 && !addressing_.hasIndex) {
    fail("the ", size, "-byte atomic access is misaligned");
  }
  if (addressing_.space == Space::Flat && isWithin(kScratchAperture, vector_[lane]) && size > 4) {
    fail("the GPU has no 64-bit atomic access to scratch");
  }
  return at(lane, 0, size, Access::Write);
}

Counting Locator::counting() const {
  if (addressing_.space != Space::Flat || wave_.model.series != Series::Gfx8)
    return addressing_.counting;
  // It has no other instructions for global memory, which keeps its order here too.
  for (const unsigned lane : LanesIn(wave_.exec())) {
    if (isWithin(kLdsAperture, vector_[lane])) return addressing_.counting;
  }
  return kVectorMemory;
}

char* Locator::ldsAt(uint32_t address, uint64_t size) const {
  if (wave_.model.series == Series::Gfx8) {
    if (address + size > wave_.scalar(M0)) fail("the access at ", hex(address), " is beyond M0");
    if (address % std::bit_ceil(size) != 0) fail("the ", size, "-byte access is misaligned");
  }
  return wave_.ldsAt(address, size);
}

char* Locator::flatAt(unsigned lane, uint64_t address, uint64_t size, Access access) const {
  // The GPU picks the space before it adds the instruction's offset.
  if (isWithin(kLdsAperture, vector_[lane]))
    return wave_.ldsAt(static_cast<uint32_t>(address), size);
  if (!isWithin(kScratchAperture, vector_[lane])) return wave_.memory.at(address, size, access);
  return wave_.scratchAt(wave_.flatScratch(), lane, static_cast<uint32_t>(address), size);
}

char* Locator::bufferAt(unsigned lane, uint64_t offset, uint64_t size, Access access) const {
  const uint64_t head = descriptor_[0] | uint64_t{descriptor_[1]} << 32;
  const uint64_t base = (head & lowBits(48)) + scalar_;
  const uint64_t index = addressing_.hasIndex ? vector_[lane] & UINT32_MAX : 0;
  offset =
      static_cast<uint32_t>(offset + (addressing_.hasIndex ? vector_[lane] >> 32 : vector_[lane]));
  if (head >> 62 != 0 || (descriptor_[3] & kAddsLane)) {
    const uint32_t layout = descriptor_[3] ^ scratchDescriptorFor(wave_.lanes())[3];
    if ((head & ~lowBits(48)) != kDescriptorIsSwizzled || addressing_.hasIndex ||
        descriptor_[2] != UINT32_MAX || (layout >> kLaneCountAt & 7) != 0) {
      fail("the buffer descriptor is swizzled, but is not the one for scratch");
    }
    return wave_.scratchAt(base, lane, offset, size);
  }
  const uint64_t stride = head >> 48;
  const uint64_t records = descriptor_[2];
  if (stride != 0 && addressing_.hasIndex ? index >= records : offset + size > records)
    return nullptr;
  return wave_.memory.at(base + index * stride + offset, size, access);
}

}  // namespace lathe::tools::gpu
