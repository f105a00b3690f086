// Puts operands into the text of inline asm, which names them as in LLVM IR: $0, or ${0:k} with a
// modifier.
#pragma once

#include <span>
#include <string>

#include "mir/inline_asm.h"
#include "mir/module.h"

namespace lathe::jit {

std::string filledIn(const mir::Module& module, const mir::InlineAsm& assembly,
                     std::span<const mir::AsmPlace> places);

}  // namespace lathe::jit
