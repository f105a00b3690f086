// Lists an Object as assembly. LLVM's disassembler decodes the bytes, so the listing shows what was
// encoded and not what was meant.
#pragma once

#include <string>

#include "runtime/object/object.h"

namespace lathe::tools {

/// Symbols stand in for relocated fields, and labels for the targets of branches.
std::string disassemble(const runtime::Object& object);

}  // namespace lathe::tools
