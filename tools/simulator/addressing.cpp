#include "tools/simulator/addressing.h"

#include "support/bits.h"
#include "support/error.h"

namespace lathe::tools::gpu {
namespace {

bool isWithin(uint64_t aperture, uint64_t address) { return address >> 32 == aperture >> 32; }

Counting countingOf(Space space, bool hasResult, Family family) {
  if (space == Space::Lds) return kLdsAccess;
  const bool isRdna = family == Family::Rdna;
  if (space == Space::Flat && !isRdna) return {{Counting::OutOfOrder, Counting::OutOfOrder}};
  // RDNA has a counter of its own for stores, on which no register depends.
  return {{isRdna && !hasResult ? Counting::Uncounted : Counting::InOrder,
           space == Space::Flat ? Counting::InOrder : Counting::Uncounted}};
}

}  // namespace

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
                           .counting = countingOf(space, hasResult, model.family)};
  if (space != Space::Lds && space != Space::Flat)
    addressing.scalar = take(statement.operands.size() - 1);
  if (space == Space::Buffer) {
    addressing.descriptor = take(1);
    addressing.hasIndex = statement.takeFlag("idxen");
    statement.take("offen");
  }
  for (const std::string_view cachePolicy : {"glc", "slc", "dlc", "scc", "sc0", "sc1", "nt"}) {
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
    case Space::Lds: return wave_.ldsAt(static_cast<uint32_t>(address), size);
    case Space::Flat: return flatAt(lane, address, size, access);
    case Space::Global: return wave_.memory.at(address, size, access);
    case Space::Scratch:
      return wave_.scratchAt(wave_.read(Operand::scalar(FlatScratch, 2)), lane, address, size);
    case Space::Buffer: break;
  }
  return bufferAt(lane, displacement, size, access);
}

char* Locator::atomicAt(unsigned lane, uint64_t size) const {
  if ((scalar_ + vector_[lane] + addressing_.offset) % size != 0 && !addressing_.hasIndex) {
    fail("the ", size, "-byte atomic access is misaligned");
  }
  if (addressing_.space == Space::Flat && isWithin(kScratchAperture, vector_[lane])) {
    fail("the GPU has no atomic access to scratch");
  }
  return at(lane, 0, size, Access::Write);
}

char* Locator::flatAt(unsigned lane, uint64_t address, uint64_t size, Access access) const {
  // The GPU picks the space before it adds the instruction's offset.
  if (isWithin(kLdsAperture, vector_[lane]))
    return wave_.ldsAt(static_cast<uint32_t>(address), size);
  if (!isWithin(kScratchAperture, vector_[lane])) return wave_.memory.at(address, size, access);
  return wave_.scratchAt(wave_.read(Operand::scalar(FlatScratch, 2)), lane,
                         static_cast<uint32_t>(address), size);
}

char* Locator::bufferAt(unsigned lane, uint64_t offset, uint64_t size, Access access) const {
  const uint64_t head = descriptor_[0] | uint64_t{descriptor_[1]} << 32;
  const uint64_t base = (head & lowBits(48)) + scalar_;
  const uint64_t index = addressing_.hasIndex ? vector_[lane] & UINT32_MAX : 0;
  offset =
      static_cast<uint32_t>(offset + (addressing_.hasIndex ? vector_[lane] >> 32 : vector_[lane]));
  if (head >> 62 != 0) {
    if ((head & ~lowBits(48)) != kDescriptorIsSwizzled || addressing_.hasIndex ||
        std::array{descriptor_[2], descriptor_[3]} != kScratchDescriptorTail) {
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
