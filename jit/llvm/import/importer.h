// Turns the generic MIR that LLVM's IR translator writes into Lathe's. The IR module gives globals,
// symbols and attributes; no instruction comes from it. docs/llvm-mir.md says what is accepted.
#pragma once

#include <span>

#include "jit/llvm/import/documents.h"
#include "mir/text/text.h"

namespace llvm {
class Module;
}

namespace lathe::jit::llvm_mir {

/// `source` is the file's IR, valid and through `adoptTarget`. It must outlive the result, which is
/// verified. Errors name the function, and carry their position in the file.
mir::Program importProgram(const llvm::Module& source, std::span<const FunctionDocument> functions,
                           const mir::Machine& machine);

}  // namespace lathe::jit::llvm_mir
