// The operands of a call of inline asm, as the two ways to translate it see them.
#pragma once

#include <vector>

#include <llvm/IR/InlineAsm.h>

#include "jit/llvm/translate/instructions/instructions.h"

namespace lathe::jit::translate {

/// A constraint, and the call's argument for it if it takes one.
struct AsmOperand {
  llvm::InlineAsm::ConstraintInfo constraint;
  const llvm::Value* argument = nullptr;
  /// Of what an indirect operand points to.
  llvm::Type* pointee = nullptr;

  bool isResult() const { return constraint.Type == llvm::InlineAsm::isOutput && !argument; }
};

/// As `translateInlineAsm`, for text that needs the assembler or operands that need registers.
Value translateAssembled(Context& context, const llvm::CallBase& call,
                         std::span<const AsmOperand> operands, bool hasText);

}  // namespace lathe::jit::translate
