// Encodes an Object's unwind steps as an .eh_frame section: one common entry (CIE), then one
// description (FDE) for each function.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/object.h"

namespace lathe::runtime {

struct UnwindTable {
  static constexpr Align kAlign{8};
  static constexpr RelocationKind kStartFieldKind = RelocationKind::Relative32;

  /// Without the terminating zero, which is the linker's or the loader's to add.
  std::vector<uint8_t> bytes;
  /// For each of the object's unwind entries, the field that must point at its function.
  std::vector<uint32_t> startFields;
};

/// Empty if the object has no unwind entries.
UnwindTable encodeUnwindTable(const Object& object);

}  // namespace lathe::runtime
