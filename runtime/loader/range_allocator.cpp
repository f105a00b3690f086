#include "runtime/loader/range_allocator.h"

#include <algorithm>
#include <bit>
#include <memory>

namespace lathe::runtime {
namespace {

uint64_t paddingAt(const uint8_t* place, Align align) {
  const auto address = reinterpret_cast<uintptr_t>(place);
  return align.roundUp(address) - address;
}

}  // namespace

RangeAllocator::RangeAllocator(std::span<uint8_t> addresses, Align granule)
    : addresses_(addresses), granule_(granule) {}

RangeAllocator::~RangeAllocator() {
  while (highest_) erase(highest_);
}

unsigned RangeAllocator::classOf(uint64_t size) const {
  const uint64_t granules = size >> granule_.log2();
  const unsigned dropped =
      std::max<unsigned>(std::bit_width(granules), kStepBits + 1) - kStepBits - 1;
  return (dropped << kStepBits) + (granules >> dropped);
}

/// The first hole of the size's own class may fit. Any hole of a class above its worst case does.
RangeAllocator::Range* RangeAllocator::findHole(uint64_t size, Align align) const {
  const uint64_t worstCase = size + align.bytes() - granule_.bytes();
  for (Range* const hole : {holes_[classOf(size)], holes_[classOf(worstCase)]}) {
    if (hole && paddingAt(hole->start, align) + size <= hole->size) return hole;
  }
  const unsigned first = classOf(worstCase) + 1;
  uint64_t wanted = ~lowBits(first % 64);
  for (unsigned word = first / 64; word < hasHoles_.size(); ++word, wanted = UINT64_MAX) {
    const uint64_t bits = hasHoles_[word] & wanted;
    if (bits != 0) return holes_[word * 64 + std::countr_zero(bits)];
  }
  return nullptr;
}

bool RangeAllocator::hasRoom(uint64_t size, Align align) const {
  size = granule_.roundUp(size);
  align = std::max(align, granule_);
  const uint64_t untouched = addresses_.data() + addresses_.size() - top();
  return paddingAt(top(), align) + size <= untouched || findHole(size, align) != nullptr;
}

RangeAllocator::Range* RangeAllocator::allocate(uint64_t size, Align align) {
  size = granule_.roundUp(size);
  align = std::max(align, granule_);
  Range* const hole = findHole(size, align);
  uint8_t* const start = hole ? hole->start : top();
  const uint64_t padding = paddingAt(start, align);

  // Nothing changes until there is memory for all the pieces.
  const auto piece = [](uint8_t* first, uint64_t bytes) {
    return bytes == 0 ? nullptr : std::make_unique<Range>(Range{first, bytes});
  };
  std::unique_ptr<Range> before = piece(start, padding);
  std::unique_ptr<Range> wanted = piece(start + padding, size);
  std::unique_ptr<Range> after =
      piece(start + padding + size, hole ? hole->size - padding - size : 0);

  Range* const range = wanted.release();
  insertAbove(hole ? hole : highest_, range);
  if (before) {
    insertAbove(range->below, before.get());
    addHole(before.release());
  }
  if (after) {
    insertAbove(range, after.get());
    addHole(after.release());
  }
  if (hole) erase(hole);
  return range;
}

void RangeAllocator::free(Range* range) noexcept {
  if (Range* const below = range->below; below && below->isHole) {
    range->start = below->start;
    range->size += below->size;
    erase(below);
  }
  if (Range* const above = range->above; above && above->isHole) {
    range->size += above->size;
    erase(above);
  }
  range == highest_ ? erase(range) : addHole(range);
}

void RangeAllocator::addHole(Range* range) {
  const unsigned sizeClass = classOf(range->size);
  range->isHole = true;
  range->next = holes_[sizeClass];
  if (range->next) range->next->previous = range;
  holes_[sizeClass] = range;
  hasHoles_[sizeClass / 64] |= uint64_t{1} << sizeClass % 64;
}

void RangeAllocator::removeHole(Range* range) {
  const unsigned sizeClass = classOf(range->size);
  (range->previous ? range->previous->next : holes_[sizeClass]) = range->next;
  if (range->next) range->next->previous = range->previous;
  if (!holes_[sizeClass]) hasHoles_[sizeClass / 64] &= ~(uint64_t{1} << sizeClass % 64);
}

/// With nothing below, `range` is the lowest, and there is at most one other.
void RangeAllocator::insertAbove(Range* below, Range* range) {
  range->below = below;
  range->above = below ? below->above : highest_;
  if (below) below->above = range;
  (range->above ? range->above->below : highest_) = range;
}

void RangeAllocator::erase(Range* range) {
  if (range->isHole) removeHole(range);
  if (range->below) range->below->above = range->above;
  (range->above ? range->above->below : highest_) = range->below;
  delete range;
}

}  // namespace lathe::runtime
