// Reads LLVM's names for targets and CPUs, with none of LLVM's code generator.
#pragma once

#include <string>
#include <string_view>

#include "support/target.h"

namespace llvm {
class Module;
}  // namespace llvm

namespace lathe::jit {

/// Of a module that has a triple. Which GPU is meant, its functions say.
Arch targetOf(const llvm::Module& module);
std::string tripleOf(Arch arch);
std::string dataLayoutOf(Arch arch);

/// Gives the module the target's triple and data layout where it has none. Fails if it has another
/// data layout, since its offsets and sizes would be wrong. On a CPU it may add non-integral
/// address spaces.
void adoptTarget(llvm::Module& module, Arch arch);

}  // namespace lathe::jit
