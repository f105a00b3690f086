// Encodes an Object's unwind steps as an .eh_frame section: a description (FDE) for each function,
// and a common entry (CIE) for each personality and for the functions that have none.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/object/object.h"

namespace lathe::runtime {

struct UnwindTable {
  static constexpr Align kAlign{8};
  static constexpr RelocationKind kFieldKind = RelocationKind::Relative32;

  /// What the linker must point at a function, a personality's GOT entry or a table of call sites.
  struct Field {
    uint32_t offset = 0;
    Place target;
  };

  /// Without the terminating zero, which is the linker's or the loader's to add.
  std::vector<uint8_t> bytes;
  std::vector<Field> fields;
};

/// Empty if the object has no unwind entries.
UnwindTable encodeUnwindTable(const Object& object);

}  // namespace lathe::runtime
