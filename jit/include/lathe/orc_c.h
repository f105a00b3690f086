// Lathe for those who use ORC through LLVM's C API.
#pragma once

#include <lathe/jit_c.h>
#include <llvm-c/LLJIT.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Is called on the compiling thread, with the module's identifier and why Lathe refused it.
// NOLINTNEXTLINE(modernize-use-using): this is C.
typedef void (*LatheFallbackHandler)(void* context, const char* module, const char* reason);

/// Makes the JIT that `builder` creates compile with Lathe. The flags are LATHE_NO_OPTIMIZE,
/// LATHE_BACK_END_ONLY, LATHE_VERIFY and LATHE_THREADS; with any other, or a target that Lathe has
/// no port for, LLVMOrcCreateLLJIT fails.
void latheOrcConfigure(LLVMOrcLLJITBuilderRef builder, uint64_t flags);

/// The same, but LLVM compiles a module that Lathe refuses, once `handler` has been told.
void latheOrcConfigureWithFallback(LLVMOrcLLJITBuilderRef builder, uint64_t flags,
                                   LatheFallbackHandler handler, void* context);

#ifdef __cplusplus
}
#endif
