// Encodes an Object's unwind steps as an .eh_frame section: a description (FDE) for each function,
// and a common entry (CIE) for each personality and for the functions that have none.
#pragma once

#include "runtime/object/object.h"

namespace lathe::runtime {

/// The table of the object's asm comes last. Empty if there is nothing to describe.
UnwindTable encodeUnwindTable(const Object& object);

}  // namespace lathe::runtime
