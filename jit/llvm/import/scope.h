// What the import of every instruction works with: the translator's builder and tables, and the
// values that the function's virtual registers have become. It checks types as it hands them out.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Value.h>

#include "jit/llvm/import/names.h"
#include "jit/llvm/translate/context.h"

namespace lathe::jit::llvm_mir {

using mir::Type;
using mir::Value;
using enum mir::Opcode;

class Scope {
 public:
  Scope(translate::Context& shared, Names& irNames, const llvm::Function& irFunction,
        const FunctionDocument& ownDocument)
      : context(shared),
        builder(shared.builder),
        names(irNames),
        source(irFunction),
        document(ownDocument) {}
  ~Scope() {
    // A call must go before its arguments.
    while (!standIns.empty()) standIns.pop_back();
  }

  mir::Function& function() const { return builder.function(); }

  /// The type in "%3:_(s32)". None for a register that has only a class.
  static Type writtenType(Text operand);
  /// The same, for a register that must have one.
  static Type typeOf(Text result);

  Value use(Text operand) const;
  Value use(Text operand, Type expected) const;
  void define(Text result, Value value);
  /// The low bits of `value` as another type. Any further bits are unspecified.
  Value fit(Type type, Value value);
  /// For "@g + 8" or "&memcpy".
  Value addressOf(Text symbol);
  /// For "%stack.0" or "%fixed-stack.0".
  Value frameAddressOf(Text object);

  translate::Context& context;
  mir::FunctionBuilder& builder;
  Names& names;
  const llvm::Function& source;
  const FunctionDocument& document;
  /// The address of the arguments on the stack, if there are any.
  Value incomingArea;
  /// IR that was made for the translator. It knows them by address, so they last as long as it.
  std::vector<llvm::unique_value> standIns;

 private:
  llvm::DenseMap<uint32_t, Value> values_;
  llvm::DenseMap<uint32_t, Value> slots_;
};

// Each of these is false if the opcode is not of its family.

bool importOperation(Scope& scope, const Instruction& inst);
bool importMemoryAccess(Scope& scope, const Instruction& inst);
bool importIntrinsic(Scope& scope, const Instruction& inst);
bool importInlineAsm(Scope& scope, const Instruction& inst);

/// Lathe's opcode of that name, or kNoOpcode.
mir::Opcode opcodeNamed(Text name);

}  // namespace lathe::jit::llvm_mir
