// Runs a batch: in this process, under qemu, in the GPU simulator, as LLVM compiles it, or in the
// interpreter.
#pragma once

#include <map>

#include "tests/fuzz/ways.h"

namespace lathe::fuzz {

/// What each function wrote in all its runs, by name. Those that a GPU cannot run are not there.
using Outputs = std::map<std::string, std::string>;

bool hasEmulator();

/// It works in a child process, so a crash or an endless loop is an error like any other.
Outputs runWithLathe(const Batch& batch, const Way& way);
/// For IR and C, with `llc -O2`.
Outputs runWithLlvm(const Batch& batch, Arch arch);
/// For MIR.
Outputs interpret(const Batch& batch);

}  // namespace lathe::fuzz
