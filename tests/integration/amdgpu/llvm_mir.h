// Turns the code of a finished code object back into LLVM's MIR, with the opcodes that its code
// generator uses. It goes by the bytes alone, so it trusts nothing that Lathe knew.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/target.h"

namespace lathe::amdgpu {

struct LlvmFunction {
  std::string name;
  bool isKernel = false;
  /// The body: labels and instructions, without indentation.
  std::vector<std::string> lines;
};

LlvmFunction llvmMirOfKernel(std::span<const uint32_t> words, Arch gpu);
std::vector<LlvmFunction> llvmMirOf(std::string_view codeObject, Arch gpu);

}  // namespace lathe::amdgpu
