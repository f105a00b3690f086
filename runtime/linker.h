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
  /// Whole pages of the block.
  struct Segment {
    uint64_t offset = 0;
    uint64_t size = 0;
  };

  /// Binds the symbols and plans the block. The objects must outlive the linker.
  Linker(Arch arch, std::span<const Object> objects, const SymbolResolver& resolve);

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

  /// `block` is zeroed, and is where the code will run.
  void fill(uint8_t* block) const;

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
    UnwindTable unwind;
    uint64_t unwindOffset = 0;
  };

  void findDetours(size_t object);
  void planSegment(Protection protection);
  void planStubs();
  void planCellsAndUnwindTables();
  uint64_t reserve(uint64_t size, Align align);

  uint64_t addressOf(const uint8_t* block, size_t object, SymbolId symbol) const;
  void fillDetours(uint8_t* block, size_t object) const;
  void fillUnwindTable(uint8_t* block, size_t object) const;
  void relocate(uint8_t* block, size_t object, uint8_t* section,
                const Relocation& relocation) const;

  const ArchInfo& arch_;
  std::span<const Object> objects_;
  std::vector<Table<SymbolId, Binding>> bindings_;
  std::vector<Plan> plans_;
  std::array<Segment, 3> segments_;
  uint64_t unwindTables_ = 0;
  uint64_t size_ = 0;
  Align align_;
};

}  // namespace lathe::runtime
