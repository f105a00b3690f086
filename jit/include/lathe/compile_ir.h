// One C function that turns LLVM IR into an object file, for hosts that have an LLVM of their own
// or are not written in C++. It is all that liblathe-ir.so exports.
#pragma once

#include <stddef.h>  // NOLINT(modernize-deprecated-headers): this is C.

#ifdef __cplusplus
extern "C" {
#endif

/// Compiles `size` bytes of bitcode or IR text to a position-independent ELF object. Any number of
/// threads may call it at once. The IR is verified, but bitcode must be as some LLVM wrote it.
///
/// `triple` overrides the module's, which defaults to this machine's. `cpu`, such as "znver3" or
/// "native", and `features`, such as "+avx2,-fma", are for the functions that name none. Each of
/// the three may be null or empty. `level` is 0, 1 for the whole back end, or 2 for the optimiser
/// too.
///
/// Returns 0 and gives the object, or else 1 and a message that ends in a zero byte. The caller
/// frees `*output` with `free`. It is null only if memory has run out.
int latheCompileIr(const void* input, size_t size, const char* triple, const char* cpu,
                   const char* features, int level, char** output, size_t* outputSize);

#ifdef __cplusplus
}
#endif
