// What turns the text of inline asm into bytes. The core has none; jit/llvm/ has one that uses
// LLVM's.
#pragma once

#include <span>
#include <string>

#include "mir/inline_asm.h"
#include "mir/module.h"
#include "runtime/object/object.h"

namespace lathe::isel {

inline constexpr std::string_view kUnnamedPrefix = "__lathe_symbol.";

/// What asm calls a symbol, which may have no name of its own.
std::string assemblyNameOf(const mir::Module& module, SymbolId symbol);

/// Both fail with the assembler's message.
class Assembler {
 public:
  virtual ~Assembler() = default;

  /// The instructions themselves are the section ".text".
  virtual runtime::Object assemble(const mir::Module& module, const mir::InlineAsm& assembly,
                                   std::span<const mir::AsmPlace> places) const = 0;
  /// The module's own text.
  virtual runtime::Object assemble(const mir::Module& module) const = 0;
};

/// Fails if there is none.
const Assembler& required(const Assembler* assembler);

}  // namespace lathe::isel
