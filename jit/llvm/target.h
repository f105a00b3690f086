// Reads LLVM's names for targets and CPUs, with none of LLVM's code generator.
#pragma once

#include <string>
#include <string_view>

#include <llvm/Config/llvm-config.h>

#include "support/target.h"

namespace llvm {
class Module;
class Triple;
}  // namespace llvm

namespace lathe::jit {

/// What LLVM's functions take a triple as.
#if LLVM_VERSION_MAJOR >= 21
using TripleArgument = llvm::Triple;
#else
using TripleArgument = std::string;
#endif

/// Of a module that has a triple. Which GPU is meant, its functions say.
Arch targetOf(const llvm::Module& module);
std::string tripleOf(Arch arch);
std::string dataLayoutOf(Arch arch);

/// Gives the module the target's triple and data layout where it has none. Fails if it has another
/// data layout, since its offsets and sizes would be wrong.
void adoptTarget(llvm::Module& module, Arch arch);

}  // namespace lathe::jit
