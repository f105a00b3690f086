// Reserved addresses for many modules, near enough together for 32-bit references: a zone of code,
// the search table for its unwind information, a zone of constants and a zone of variables. Where
// the system allows, it is a shared object in the dynamic linker's eyes, so unwinders find the
// table as they do a library's.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "runtime/loader/dynamic_object.h"
#include "runtime/loader/zone.h"
#include "runtime/unwind/search_table.h"

namespace lathe::runtime {

/// How a module's code and constants lie in memory.
enum class Packing : uint8_t {
  /// Each on pages of its own.
  OwnPages,
  /// Together, in a DualMappedZone.
  SharedPages,
};

class Region {
 public:
  struct Plan {
    Packing packing = Packing::OwnPages;
    /// Of the zones, by Protection. Each is a whole number of chunks, and not zero.
    std::array<uint64_t, 3> sizes{};
    /// The code for which the search table has one entry.
    Align granule = Zone::kCacheLine;
    /// It is made to measure for one huge module, and takes no other.
    bool isExclusive = false;
  };

  /// Null if there are not so many free addresses. Neither this nor the destructor may run under a
  /// ProcessLock.
  static std::unique_ptr<Region> reserve(const Plan& plan);

  explicit Region(const Plan& plan) : plan_(plan) {}
  ~Region();
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;

  const Plan& plan() const { return plan_; }
  Zone& zone(Protection protection) const { return *zones_[static_cast<size_t>(protection)]; }
  /// Null if unwinders do not know the region.
  SearchTable* searchTable() { return searchTable_ ? &*searchTable_ : nullptr; }

  bool contains(const void* address) const;
  bool isEmpty() const;
  void trim() const;

 private:
  bool reserveAll();

  Plan plan_;
  std::unique_ptr<DynamicObject> object_;
  std::span<uint8_t> addresses_;
  std::array<std::unique_ptr<Zone>, 3> zones_;
  std::optional<SearchTable> searchTable_;
};

}  // namespace lathe::runtime
