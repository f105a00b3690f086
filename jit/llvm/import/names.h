// Finds the globals, blocks and intrinsics of the IR module that MIR operands name.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "jit/llvm/import/syntax.h"

namespace llvm {
class BasicBlock;
class Function;
class GlobalValue;
class Module;
}  // namespace llvm

namespace lathe::jit::llvm_mir {

class Names {
 public:
  explicit Names(const llvm::Module& module);

  const llvm::Module& module() const { return module_; }
  /// For "@name", "@"any bytes"" or "@3".
  const llvm::GlobalValue& global(Text text) const;
  /// For "%ir-block.name" or "%ir-block.3".
  const llvm::BasicBlock& block(const llvm::Function& function, Text text);
  /// Its declarations, one for each set of types.
  std::span<const llvm::Function* const> overloadsOf(unsigned intrinsic) const;

 private:
  const llvm::Module& module_;
  std::vector<const llvm::GlobalValue*> unnamed_;
  std::map<unsigned, std::vector<const llvm::Function*>> intrinsics_;
  /// By the numbers that IR text gives them, with null for an argument or instruction.
  std::map<const llvm::Function*, std::vector<const llvm::BasicBlock*>> unnamedBlocks_;
};

}  // namespace lathe::jit::llvm_mir
