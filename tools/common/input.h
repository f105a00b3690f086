// Reads a file of MIR, LLVM IR, bitcode or LLVM's MIR. What comes out is verified, and set up for
// its target.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "mir/text/text.h"
#include "support/target.h"
#include "tools/common/input_format.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace lathe::tools {

struct Source {
  std::string contents;
  InputFormat format = InputFormat::Mir;
};

Source sourceOf(std::string contents);
Source readSource(const std::string& path);

class Input {
 public:
  /// Without a `target`, takes the one that the file names, and then this machine's.
  /// Likewise for a GPU's `abi`, and then HSA's.
  Input(const Source& source, std::optional<Arch> target, std::optional<GpuAbi> abi = {});
  Input(const std::string& path, std::optional<Arch> target, std::optional<GpuAbi> abi = {})
      : Input(readSource(path), target, abi) {}
  ~Input();

  Arch arch() const { return arch_; }
  /// Null if the file held MIR, of either kind.
  llvm::Module* ir() const { return mir_.module ? nullptr : ir_.get(); }
  mir::Program& mir() { return mir_; }

 private:
  void readIr(const std::string& contents, bool isBitcode, std::optional<Arch> target);
  void readLlvmMir(const std::string& contents, std::optional<Arch> target);

  Arch arch_ = Arch::X86_64;
  std::unique_ptr<llvm::LLVMContext> context_;
  std::unique_ptr<llvm::Module> ir_;
  mir::Program mir_;
};

}  // namespace lathe::tools
