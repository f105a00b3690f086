// Lays out a set of Objects as three segments, and fills them with their relocated bytes: code and
// stubs; constants, GOT entries and unwind tables; and writable data. The three may lie apart.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/loader/code_heap.h"
#include "runtime/loader/symbol_binding.h"
#include "runtime/object/architecture.h"
#include "runtime/unwind/unwind_table.h"

namespace lathe::runtime {

class Linker {
 public:
  using Segments = Block::Segments;

  struct Position {
    Protection segment = Protection::Executable;
    uint64_t offset = 0;

    Position operator+(uint64_t bytes) const { return {segment, offset + bytes}; }
    /// Where it is written, and where it is used.
    Block::Segment in(const Segments& segments) const {
      const Block::Segment& start = segments[static_cast<size_t>(segment)];
      return {start.bytes + offset, start.address + offset};
    }
  };

  /// Binds the symbols and plans the segments. The objects must outlive the linker.
  Linker(Arch arch, std::span<const Object> objects, const SymbolResolver& resolve);

  /// By Protection.
  const std::array<Block::Extent, 3>& extents() const { return extents_; }
  Position positionOf(size_t object, SectionId section) const {
    return plans_[object].sections[section];
  }
  /// Of the definition that a symbol is bound to, which must be in one of the objects.
  Position positionOf(size_t object, SymbolId symbol) const;
  /// Of all the objects' unwind tables, which end in a zero word.
  Position unwindTables() const { return unwindTables_; }
  /// The room for the stub of one of an object's stack maps, which must have a switch.
  Position siteStub(size_t object, size_t site) const { return plans_[object].siteStubs[site]; }
  /// Of a symbol that a relocation uses.
  uint8_t* addressOf(const Segments& segments, size_t object, SymbolId symbol) const;

  /// `segments` are zeroed.
  void fill(const Segments& segments) const;

  std::span<const Table<SymbolId, Binding>> bindings() const { return bindings_; }

 private:
  /// The ways to reach a symbol from afar.
  struct Detour {
    bool hasGotEntry = false;
    bool hasStub = false;
    Position gotEntry;
    Position stub;
  };

  struct Plan {
    Table<SectionId, Position> sections;
    Table<SymbolId, Detour> detours;
    /// For code that is larger than a call reaches: the stubs right after each section, one for
    /// each call in it.
    Table<SectionId, Position> islands;
    std::vector<Position> siteStubs;
    UnwindTable unwind;
    Position unwindPosition;
  };

  bool outgrowsCalls() const;
  void findDetours(size_t object);
  void planSections(size_t object, bool zeroed);
  void planIsland(size_t object, SectionId section);
  void planDetours();
  void planUnwindTables();
  Position reserve(Protection segment, uint64_t size, Align align);

  void fillDetours(const Segments& segments, size_t object) const;
  void fillUnwindTable(const Segments& segments, size_t object) const;
  void fillStub(const Segments& segments, Position stub, Position gotEntry,
                std::string_view name) const;
  void relocateSection(const Segments& segments, size_t object, SectionId section) const;

  const ArchInfo& arch_;
  std::span<const Object> objects_;
  std::vector<Table<SymbolId, Binding>> bindings_;
  std::vector<Plan> plans_;
  bool hasIslands_;
  std::array<Block::Extent, 3> extents_;
  Position unwindTables_;
};

}  // namespace lathe::runtime
