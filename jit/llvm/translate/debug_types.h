// The files, types and globals of a module's debug information.
#pragma once

#include <unordered_map>
#include <vector>

#include "jit/llvm/translate/symbols.h"
#include "mir/debug_info.h"

namespace llvm {
class DICompositeType;
class DIFile;
class DIType;
}  // namespace llvm

namespace lathe::jit::translate {

class DebugTypes {
 public:
  /// Gives the module its debug information.
  DebugTypes(const llvm::Module& source, Symbols& symbols, mir::Module& module);

  mir::FileId fileOf(const llvm::DIFile* file);
  /// None for void.
  mir::DebugTypeId of(const llvm::DIType* type);

 private:
  /// Types refer to each other in circles and in long chains, so each is described later.
  mir::DebugTypeId reserve(const llvm::DIType* type);
  mir::DebugType describe(const llvm::DIType& source);
  void describeParts(const llvm::DICompositeType& source, mir::DebugType& type);

  mir::ModuleDebugInfo& debug_;
  std::unordered_map<const llvm::DIFile*, mir::FileId> files_;
  std::unordered_map<const llvm::DIType*, mir::DebugTypeId> types_;
  std::vector<const llvm::DIType*> pending_;
};

}  // namespace lathe::jit::translate
