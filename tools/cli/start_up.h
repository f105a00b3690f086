// What a C library's start-up files would add to a program, for a linker that has none.
#pragma once

#include <vector>

#include "runtime/object/object.h"

namespace lathe::tools {

/// Takes `argc` and `argv`, and runs the constructors, `main` and then `exit`.
inline constexpr const char* kStartUpSymbol = "lathe.start";

/// Adds an object that defines it, and turns the others' lists of constructors and destructors into
/// plain data for it to read.
void addStartUp(std::vector<runtime::Object>& objects);

}  // namespace lathe::tools
