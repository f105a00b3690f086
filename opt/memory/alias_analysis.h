// Basic alias analysis. It takes an address apart into a base, one variable index and a constant
// offset, and follows the base to the slot or global that it points into. Two accesses are apart if
// they differ only in offsets that do not overlap, or lie in different objects. A slot whose
// address never escapes is apart from all else. Neither types nor attributes are read.
#pragma once

#include "mir/function.h"
#include "opt/module_facts.h"

namespace lathe::opt {

struct Location {
  static constexpr uint64_t kUnknownSize = UINT64_MAX;

  enum class Origin : uint8_t {
    /// Not even a slot that does not escape is ruled out.
    Anywhere,
    /// A pointer that came from memory, a call or a phi.
    Unknown,
    Parameter,
    /// A constant address.
    Number,
    Slot,
    Global,
    /// The `errno` of a function of <math.h>.
    ErrorNumber,
  };

  Origin origin = Origin::Unknown;
  /// The slot or the symbol.
  uint32_t object = 0;
  /// None if `offset` counts from the start of the object.
  mir::Value base;
  mir::Value index;
  int64_t offset = 0;
  uint64_t size = kUnknownSize;

  /// Whether the two addresses differ only by their offsets.
  bool sharesBaseWith(const Location& other) const {
    return base == other.base && index == other.index && origin == other.origin &&
           object == other.object;
  }
  bool operator==(const Location&) const = default;
};

Location locate(const mir::Function& function, mir::Value address, uint64_t size);
/// Whether it points into a slot, or into what this module defines.
bool isNeverNull(const mir::Function& function, mir::Value pointer);
/// In bytes, if it is constant.
std::optional<int64_t> distanceBetween(const mir::Function& function, mir::Value from,
                                       mir::Value to);
/// Of a G_LOAD or G_STORE.
Location locateAccess(const mir::Function& function, mir::Inst access);
/// What an instruction that writes memory may change, and what one that reads it may see.
Location locateWrites(const mir::Function& function, mir::Inst inst);
Location locateReads(const mir::Function& function, mir::Inst inst);

/// Keeps its memory from one function to the next.
class AliasAnalysis {
 public:
  /// Until `findPrivateSlots`, which takes a walk, every slot counts as escaped.
  void begin(const mir::Function& function, const ModuleFacts& facts);
  void findPrivateSlots();

  bool mayAlias(const Location& lhs, const Location& rhs) const;
  /// Then they are apart whatever their offsets and sizes.
  bool areInDistinctObjects(const Location& lhs, const Location& rhs) const;
  /// In a slot whose address is only used to access it.
  bool isPrivate(const Location& location) const {
    return location.origin == Location::Origin::Slot &&
           slots_[mir::SlotId(location.object)].otherUses == 0;
  }
  bool isNeverRead(const Location& location) const {
    return isPrivate(location) && !slots_[mir::SlotId(location.object)].isRead;
  }
  bool isConstant(const Location& location) const {
    return location.origin == Location::Origin::Global &&
           facts_->constantOf(SymbolId(location.object)) != nullptr;
  }
  /// Whether a load of it that claims this alignment can never trap.
  bool isDereferenceable(const Location& location, Align claimed = {}) const;

 private:
  struct SlotUses {
    int64_t otherUses = 0;
    bool isRead = false;
  };

  void countAccesses(mir::Inst inst);
  bool areDistinct(const Location& lhs, const Location& rhs) const;

  const mir::Function* function_ = nullptr;
  const ModuleFacts* facts_ = nullptr;
  Table<mir::SlotId, SlotUses> slots_;
};

}  // namespace lathe::opt
