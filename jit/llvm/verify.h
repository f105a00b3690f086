// LLVM's own verifier, for IR that nobody vouches for. The translator takes valid IR for granted.
#pragma once

namespace llvm {
class Module;
}

namespace lathe::jit {

/// Fails with the first fault and the function that it is in. Broken debug information is no fault,
/// since Lathe does not read it.
void verifyIr(const llvm::Module& module);

}  // namespace lathe::jit
