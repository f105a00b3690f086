// LLVM's own verifier, for IR that nobody vouches for. The translator takes valid IR for granted.
#pragma once

namespace llvm {
class Module;
}

namespace lathe::jit {

/// Fails with the first fault and the function that it is in. Debug information that is broken is
/// stripped, as LLVM's own tools do.
void verifyIr(llvm::Module& module);

}  // namespace lathe::jit
