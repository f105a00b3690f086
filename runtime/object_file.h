// Chooses the kind of ELF file that an Object's target loads.
#pragma once

#include <string>

#include "runtime/object/object.h"

namespace lathe::runtime {

/// A relocatable file for a CPU, and for a GPU what its ABI asks for.
std::string writeElf(const Object& object);

}  // namespace lathe::runtime
