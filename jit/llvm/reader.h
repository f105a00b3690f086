// Reads IR text or bitcode without printing, ending the process or touching LLVM's global options.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "support/target.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace lathe::jit {

struct ReadModule {
  /// It is valid, and has been through `adoptTarget`.
  std::unique_ptr<llvm::Module> module;
  Arch arch;
};

/// Text must be followed by a zero byte, and be read on a large stack. LLVM's reader is not
/// hardened against damaged bitcode.
ReadModule readIr(std::string_view bytes, llvm::LLVMContext& context, std::optional<Arch> target);

}  // namespace lathe::jit
