// A function's source locations and debug records. It makes no instruction and no value, so that
// the code is the same without it.
#pragma once

#include <map>

#include "jit/llvm/translate/context.h"
#include "jit/llvm/translate/debug_types.h"

namespace llvm {
class DbgVariableRecord;
class DILocalScope;
class DILocation;
class DISubprogram;
class Instruction;
}  // namespace llvm

namespace lathe::jit::translate {

class DebugTranslator {
 public:
  /// For a function that has just been started.
  DebugTranslator(Context& context, DebugTypes& types, const llvm::Function& source);

  /// Before the instruction is translated.
  void visit(const llvm::Instruction& inst);

 private:
  /// A scope or a variable, and the call that it was inlined at.
  using Instance = std::pair<const void*, const llvm::DILocation*>;

  mir::SourceLine lineOf(const llvm::DILocation& location);
  mir::DebugScope describe(const llvm::DISubprogram& function);
  mir::ScopeId scopeOf(const llvm::DILocalScope* scope, const llvm::DILocation* call);
  mir::DebugVariableId variableOf(const llvm::DbgVariableRecord& record);
  mir::Operand placeOf(const llvm::Value* value) const;
  void add(const llvm::DbgVariableRecord& record);

  Context& context_;
  DebugTypes& types_;
  mir::FunctionDebugInfo& debug_;
  const llvm::DILocation* location_ = nullptr;
  std::map<Instance, mir::ScopeId> scopes_;
  std::map<Instance, mir::DebugVariableId> variables_;
};

}  // namespace lathe::jit::translate
