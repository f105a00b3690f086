// C++ says that each form of `new` and `delete` calls a simpler one, which a program may replace.
// The process's library is linked already and cannot see that it has, so these forms stand in.
#pragma once

#include <vector>

#include "runtime/object/object.h"

namespace lathe::tools {

/// Adds an object with the forms that lead to a replaced one, if there are any.
void addDerivedOperators(std::vector<runtime::Object>& objects);

}  // namespace lathe::tools
