// Reads the ELF file that LLVM's assembler has just written.
#pragma once

#include <string_view>

#include "runtime/object/object.h"

namespace lathe::jit {

/// Fails for a relocation or a section that an Object cannot hold.
runtime::Object readObject(Arch arch, std::string_view file);

}  // namespace lathe::jit
