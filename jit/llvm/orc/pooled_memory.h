// Puts what JITLink links into Lathe's code heap. LLVM's own manager maps, protects and faults in
// fresh pages for each module, which takes longer than compiling a small one.
#pragma once

#include <memory>

#include <llvm/ExecutionEngine/JITLink/JITLinkMemoryManager.h>

namespace lathe::jit {

/// Null unless `usual` is LLVM's default for this process. It still gets the modules that do not
/// suit shared pages, and must outlive the result.
std::unique_ptr<llvm::jitlink::JITLinkMemoryManager> makePooledMemory(
    llvm::jitlink::JITLinkMemoryManager& usual);

}  // namespace lathe::jit
