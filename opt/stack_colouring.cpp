#include "opt/stack_colouring.h"

#include <algorithm>
#include <bit>
#include <climits>

#include "mir/debug_info.h"
#include "mir/edit/editor.h"

namespace lathe::opt {

using namespace mir;

namespace {

/// The size with all but its three highest bits cleared. That makes few classes, within which
/// sizes differ by a quarter at most.
uint64_t sizeClassOf(const StackSlot& slot) {
  const int dropped = std::bit_width(slot.size >> 3);
  return slot.size >> dropped << dropped;
}

/// Makes `shared` fit to stand for `vacated` as well, which then takes no memory.
void absorb(StackSlot& shared, StackSlot& vacated) {
  shared.size = std::max(shared.size, vacated.size);
  shared.align = std::max(shared.align, vacated.align);
  shared.exposure = std::max(shared.exposure, vacated.exposure);
  vacated = {};
}

}  // namespace

void StackColouring::run(Function& function) {
  const auto isLocal = [](const StackSlot& slot) { return slot.kind == StackSlot::Kind::Local; };
  if (std::ranges::none_of(function.slots, isLocal)) return;
  takeMarkers(function);
  // After longjmp a slot is read again though its life had ended.
  if (markers_.empty() || function.attributes.callsReturnsTwice) {
    return;
  }
  const std::span<const SlotRange> ranges = liveness_.compute(function, markers_);
  if (ranges.empty()) return;
  colourSlots(function, ranges);
  if (colours_.size() < order_.size()) redirectUses(function);
}

void StackColouring::takeMarkers(Function& function) {
  markers_.clear();
  const Editor editor(function);
  for (uint32_t index = function.blocks.size(); index-- > 0;) {
    editor.removeIf(BlockId(index), [&](InstId id) {
      const Inst inst = function.insts[id];
      if (inst.opcode != G_LIFETIME_START && inst.opcode != G_LIFETIME_END) return false;
      markers_.push_back({BlockId(index), inst.input(0).slot(), inst.opcode == G_LIFETIME_START});
      return true;
    });
  }
  std::ranges::reverse(markers_);
}

void StackColouring::colourSlots(Function& function, std::span<const SlotRange> ranges) {
  order_.clear();
  for (const SlotRange& range : ranges) {
    if (range.isKnown) order_.push_back(&range);
  }
  std::ranges::sort(order_, {}, [&](const SlotRange* range) {
    return std::pair(~sizeClassOf(function.slots[range->slot]), range);
  });

  colours_.clear();
  nodeMemory_.arena.reset();
  colourOf_.assign(function.slots.size());
  std::optional<uint64_t> scannedClass;
  for (const SlotRange* range : order_) {
    const uint64_t sizeClass = sizeClassOf(function.slots[range->slot]);
    if (std::exchange(scannedClass, sizeClass) != sizeClass) restartScan();
    ColourId colour = findColour(*range);
    if (colour) {
      // A frame has its slots in order, so the earliest is the likeliest to have short addresses.
      SlotId& shared = colours_[colour].slot;
      absorb(function.slots[std::min(shared, range->slot)],
             function.slots[std::max(shared, range->slot)]);
      shared = std::min(shared, range->slot);
    } else {
      colour = colours_.add(Colour(range->slot, nodeMemory_));
    }
    colourOf_[range->slot] = colour;
    colours_[colour].add(*range);
    available_.push(colour);
  }
}

void StackColouring::restartScan() {
  while (!waiting_.empty()) waiting_.pop();
  while (!available_.empty()) available_.pop();
  for (const ColourId colour : colours_.ids()) available_.push(colour);
}

/// Takes the colour out of both queues. Gives none if the slot needs a new one.
StackColouring::ColourId StackColouring::findColour(const SlotRange& range) {
  // A colour that is free at the start may still interfere further on. The next slot can be shorter
  // and tries the first few again. The rest wait until the scan is past the interference, so that
  // they miss only once for each segment. A miss costs a look at the whole range, though.
  constexpr unsigned kMissesRetried = 8;
  constexpr unsigned kSimpleRange = 32;
  const bool isSimple = range.starts.size() + range.segments.size() <= kSimpleRange;
  const unsigned mostMisses = isSimple ? UINT_MAX : 8 * kMissesRetried;

  const Position now = range.starts[0];
  for (; !waiting_.empty() && waiting_.top().first <= now; waiting_.pop()) {
    available_.push(waiting_.top().second);
  }
  for (unsigned misses = 0; misses < mostMisses && !available_.empty();) {
    const ColourId id = available_.top();
    available_.pop();
    if (const std::optional<Position> free = colours_[id].liveUntil(now)) {
      waiting_.emplace(*free, id);
    } else if (const std::optional<Position> past = colours_[id].interferesUntil(range)) {
      waiting_.emplace(misses++ < kMissesRetried ? now + 1 : *past, id);
    } else {
      return id;
    }
  }
  return {};
}

void StackColouring::Colour::add(const SlotRange& range) {
  starts.insert(range.starts.begin(), range.starts.end());
  for (const auto [from, to] : range.segments) {
    auto next = segments.upper_bound(from);
    const bool extends = next != segments.begin() && std::prev(next)->second >= from;
    Position& end = (extends ? std::prev(next) : segments.emplace_hint(next, from, to))->second;
    end = std::max(end, to);
    for (; next != segments.end() && next->first <= end; next = segments.erase(next)) {
      end = std::max(end, next->second);
    }
  }
}

std::optional<StackColouring::Position> StackColouring::Colour::liveUntil(Position position) const {
  const auto next = segments.upper_bound(position);
  if (next == segments.begin() || std::prev(next)->second <= position) return std::nullopt;
  return std::prev(next)->second;
}

/// Overlap alone is no interference. Where the paths from two scopes meet without ending them, as
/// in an exception handler, both slots may be live but never on the same path.
std::optional<StackColouring::Position> StackColouring::Colour::interferesUntil(
    const SlotRange& range) const {
  for (const auto [from, to] : range.segments) {
    const auto start = starts.lower_bound(from);
    if (start != starts.end() && *start < to) return *start + 1;
  }
  for (const Position start : range.starts) {
    if (const std::optional<Position> end = liveUntil(start)) return end;
  }
  return std::nullopt;
}

void StackColouring::redirectUses(Function& function) const {
  const auto redirect = [&](Operand& slot) {
    if (const ColourId colour = colourOf_[slot.slot()]) slot = colours_[colour].slot;
  };
  for (const Inst& inst : function.insts) {
    if (inst.opcode == G_FRAME_INDEX) redirect(inst.input(0));
  }
  if (!function.debug) return;
  for (DebugValue& value : function.debug->values) {
    if (value.place.is(OperandKind::Slot)) redirect(value.place);
  }
}

}  // namespace lathe::opt
