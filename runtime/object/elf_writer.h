// Writes an Object as an ELF64 relocatable file, for the system's linker or ORC's. The bytes depend
// on nothing but the Object and Lathe's version.
#pragma once

#include <string>

#include "runtime/object/object.h"

namespace lathe::runtime {

std::string writeElf(const Object& object);

}  // namespace lathe::runtime
