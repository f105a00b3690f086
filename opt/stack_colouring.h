// Stack colouring: lets local slots share memory where their lifetime markers say that they are
// never live together, and removes the markers. A slot that no G_LIFETIME_START names is live
// throughout.
//
// Large slots are coloured first, so that small ones fill the gaps that they leave. The slots of
// about one size take a linear scan with lifetime holes: in the order of their starts, each gets
// the first colour that it does not interfere with. A colour that is in use waits in a queue until
// the scan has passed that use, so the time is near-linear in the number of slots.
#pragma once

#include <map>
#include <memory_resource>
#include <optional>
#include <queue>
#include <set>

#include "opt/slot_liveness.h"

namespace lathe::opt {

/// Keeps its memory from one function to the next.
class StackColouring {
 public:
  void run(mir::Function& function);

 private:
  using Position = SlotRange::Position;
  using ColourId = Index<struct ColourTag>;
  template <typename T>
  using MinHeap = std::priority_queue<T, std::vector<T>, std::greater<>>;

  /// Saves the colours a call of `malloc` for each node.
  struct NodeMemory final : std::pmr::memory_resource {
    void* do_allocate(size_t bytes, size_t /*alignment*/) override {
      return arena.allocate<std::byte>(bytes);
    }
    void do_deallocate(void* /*node*/, size_t /*bytes*/, size_t /*alignment*/) override {}
    bool do_is_equal(const memory_resource& other) const noexcept override {
      return this == &other;
    }

    Arena arena;
  };

  /// The union of the live ranges of the slots that share `slot`.
  struct Colour {
    Colour(mir::SlotId first, NodeMemory& memory)
        : slot(first), starts(&memory), segments(&memory) {}

    void add(const SlotRange& range);
    /// If one of them is live at `position`, the end of that segment.
    std::optional<Position> liveUntil(Position position) const;
    /// If one of them interferes with `range`, the first position past some such interference.
    std::optional<Position> interferesUntil(const SlotRange& range) const;

    mir::SlotId slot;
    std::pmr::set<Position> starts;
    /// From the start of each segment to its end. No two touch.
    std::pmr::map<Position, Position> segments;
  };

  void takeMarkers(mir::Function& function);
  void colourSlots(mir::Function& function, std::span<const SlotRange> ranges);
  void restartScan();
  ColourId findColour(const SlotRange& range);
  void redirectUses(mir::Function& function) const;

  /// In the order of the code.
  Vector<LifetimeMarker> markers_;
  SlotLiveness liveness_;
  Vector<const SlotRange*> order_;
  NodeMemory nodeMemory_;
  Table<ColourId, Colour> colours_;
  MinHeap<ColourId> available_;
  /// Each with the position from which it is worth trying again.
  MinHeap<std::pair<Position, ColourId>> waiting_;
  /// None for a slot that takes no part.
  Table<mir::SlotId, ColourId> colourOf_;
};

}  // namespace lathe::opt
