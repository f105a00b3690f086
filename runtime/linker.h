// Lays out a set of Objects as one block of memory, and fills the block with their relocated bytes.
// The block holds code and stubs, then constants, cells and unwind tables, then writable data.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/architecture.h"
#include "runtime/mapping.h"
#include "runtime/symbol_binding.h"
#include "runtime/unwind_table.h"

namespace lathe::runtime {

class Linker {
 public:
  /// Where the block is written, and where it runs. The two may be views of the same pages.
  struct Block {
    uint8_t* bytes = nullptr;
    uint64_t address = 0;

    uint64_t addressOf(const uint8_t* place) const { return address + (place - bytes); }
  };

  /// A part of the block that can be given a protection of its own.
  struct Segment {
    uint64_t offset = 0;
    uint64_t size = 0;
  };

  /// Binds the symbols and plans the block, in whole pages. The objects must outlive the linker.
  Linker(Arch arch, std::span<const Object> objects, const SymbolResolver& resolve);

  /// Plans the block again, with each segment padded to a multiple of `align`.
  void planSegments(Align align);

  uint64_t size() const { return size_; }
  Align align() const { return align_; }
  Segment segment(Protection protection) const {
    return segments_[static_cast<size_t>(protection)];
  }
  uint64_t offsetOf(size_t object, SectionId section) const {
    return plans_[object].sections[section];
  }
  /// Of the definition that a symbol is bound to, which must be in one of the objects.
  uint64_t offsetOf(size_t object, SymbolId symbol) const;
  /// Of all the objects' unwind tables, which end in a zero word.
  uint64_t unwindTablesOffset() const { return unwindTables_; }

  /// `block` is zeroed.
  void fill(Block block) const;

 private:
  /// The offsets of the ways to reach a symbol from afar.
  struct Detour {
    bool hasCell = false;
    bool hasStub = false;
    uint64_t cell = 0;
    uint64_t stub = 0;
  };

  struct Plan {
    Table<SectionId, uint64_t> sections;
    Table<SymbolId, Detour> detours;
    /// For code that is larger than a call reaches: the stubs right after each section, one for
    /// each call in it.
    Table<SectionId, uint64_t> islands;
    UnwindTable unwind;
    uint64_t unwindOffset = 0;
  };

  bool outgrowsCalls() const;
  void findDetours(size_t object);
  void planSegment(Protection protection, Align align);
  void planIsland(size_t object, SectionId section);
  void planStubs();
  void planCellsAndUnwindTables();
  uint64_t reserve(uint64_t size, Align align);

  uint64_t addressOf(Block block, size_t object, SymbolId symbol) const;
  void fillDetours(Block block, size_t object) const;
  void fillUnwindTable(Block block, size_t object) const;
  void fillStub(Block block, uint64_t stub, uint64_t cell, std::string_view name) const;
  void relocateSection(Block block, size_t object, SectionId section) const;

  const ArchInfo& arch_;
  std::span<const Object> objects_;
  std::vector<Table<SymbolId, Binding>> bindings_;
  std::vector<Plan> plans_;
  bool hasIslands_;
  std::array<Segment, 3> segments_;
  uint64_t unwindTables_ = 0;
  uint64_t size_ = 0;
  Align align_;
};

}  // namespace lathe::runtime
