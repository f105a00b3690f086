// What the functions of <math.h> are called for each float, in the C library of a module.
#pragma once

#include <string>
#include <string_view>

#include "mir/module.h"

namespace lathe::mir {

/// `stem` is the name for a double, such as "floor". Fails if the library has none for `type`.
std::string mathFunctionName(const Module& module, std::string_view stem, Type type);

}  // namespace lathe::mir
