// What only a GPU's IR has: its attributes, synchronisation scopes, LDS variables and intrinsics.
#pragma once

#include <string_view>

#include "jit/llvm/translate/context.h"

namespace llvm {
class CallInst;
class Function;
class GlobalValue;
class Instruction;
class LLVMContext;
}  // namespace llvm

namespace lathe::jit::translate {

/// Adds what a GPU needs to know of a function or variable to its symbol.
void describeForGpu(const llvm::GlobalValue& global, mir::Symbol& symbol);
/// Adds what a kernel or a shader says of its launch. Fails for what no launch of Lathe's has.
void describeEntryPoint(const llvm::Function& function, mir::FunctionAttributes& attributes);
/// The `MemoryFlag`s of a load or an atomic instruction.
uint8_t memoryFlagsOf(const llvm::Instruction& access);
/// An unknown scope counts as the system's.
mir::Scope scopeOf(llvm::LLVMContext& context, uint8_t syncScope);
/// A call of one of `Machine::intrinsics`. False if the machine has no such one.
bool translateTargetIntrinsic(Context& context, const llvm::CallInst& call);
/// The same for one with a single result. Fails if the machine lacks it.
Value emitTargetIntrinsic(Context& context, std::string_view name, Type type, Value input);

}  // namespace lathe::jit::translate
