// Writes the entries of .debug_info, and gives each distinct shape of entry its abbreviation.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "isel/emit/debug/dwarf.h"
#include "mir/debug_info.h"
#include "runtime/object/object.h"
#include "support/bytes.h"

namespace lathe::isel {

/// The bytes of a debug section, and the fields in them that refer to something else.
struct DebugBytes : ByteWriter {
  struct Address {
    size_t field = 0;
    runtime::Place place;
  };
  struct Offset {
    size_t field = 0;
    std::string_view section;
  };
  struct TypeUse {
    size_t field = 0;
    mir::DebugTypeId type;
  };

  void putAddress(runtime::Place place) {
    addresses.push_back({size(), place});
    put<uint64_t>(0);
  }
  void putOffset(std::string_view section, size_t offset) {
    offsets.push_back({size(), section});
    put<uint32_t>(offset);
  }
  void splice(const DebugBytes& more);

  std::vector<Address> addresses;
  std::vector<Offset> offsets;
  std::vector<TypeUse> typeUses;
};

class Entry {
 public:
  using Attribute = dwarf::Attribute;

  explicit Entry(dwarf::Tag tag, bool hasChildren = false) {
    shape_.put(static_cast<uint8_t>(tag)).put<uint8_t>(hasChildren ? 1 : 0);
  }

  /// Starts an attribute, whose value the caller writes.
  DebugBytes& add(Attribute attribute, dwarf::Form form) {
    shape_.put(static_cast<uint8_t>(attribute)).put(static_cast<uint8_t>(form));
    return values_;
  }
  Entry& number(Attribute attribute, uint64_t number) {
    add(attribute, dwarf::Form::Unsigned).putUnsigned(number);
    return *this;
  }
  /// These two leave out what is empty or none.
  Entry& name(std::string_view name);
  Entry& type(mir::DebugTypeId type);

 private:
  friend class Entries;

  ByteWriter shape_;
  DebugBytes values_;
};

class Entries {
 public:
  void add(const Entry& entry);
  void endChildren() { bytes.put<uint8_t>(0); }
  /// Every type of the module, and then the references to them.
  void addTypes(const mir::ModuleDebugInfo& module, size_t unitHeaderBytes);
  /// The contents of .debug_abbrev.
  std::vector<uint8_t> abbreviations() const;

  DebugBytes bytes;

 private:
  void addType(const mir::DebugType& type);

  std::map<std::vector<uint8_t>, size_t> codes_;
};

}  // namespace lathe::isel
