// The MIR symbols of a module's functions, variables, aliases and address-taken blocks. Definitions
// get theirs at the start, and declarations when they are first used.
#pragma once

#include "jit/llvm/translate/flat_map.h"
#include "mir/module.h"

namespace llvm {
class BasicBlock;
class Constant;
class GlobalObject;
class GlobalValue;
class Module;
class Value;
}  // namespace llvm

namespace lathe::jit::translate {

/// Whether the module's object holds it. Not so for notes to LLVM itself, such as `llvm.used`.
bool isEmitted(const llvm::GlobalValue& global);

class Symbols {
 public:
  void begin(const llvm::Module& source, mir::Module& module);

  mir::Module& module() const { return *module_; }
  SymbolId of(const llvm::GlobalValue& global);
  SymbolId labelOf(const llvm::BasicBlock& block);
  /// The symbol whose address a constant is, or none if it is another kind of constant.
  SymbolId namedBy(const llvm::Constant& constant);

 private:
  SymbolId add(const llvm::GlobalValue& global);
  void associate(const llvm::GlobalObject& object);
  SymbolId addNew(const mir::Symbol& symbol);

  mir::Module* module_ = nullptr;
  FlatMap<const llvm::Value*, SymbolId, 6> symbols_;
  /// LLVM keeps its names distinct, so searching by name is needed only once something else has
  /// added a library function, or a name has lost its prefix.
  uint32_t addedCount_ = 0;
  bool hasStrippedName_ = false;
  bool allowsInterposition_ = false;
};

}  // namespace lathe::jit::translate
