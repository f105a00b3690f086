// Links a GPU's Object into a code object that ROCm's runtime can load: version 5, for the HSA ABI.
// Nothing is left for a linker, so every symbol that it uses must be defined in it.
#pragma once

#include <string>

#include "runtime/object/object.h"

namespace lathe::runtime {

std::string writeCodeObject(const Object& object);

}  // namespace lathe::runtime
