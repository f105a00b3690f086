// The translation of single instructions, by family. Each function appends to the builder's block,
// and binds the instruction's result unless it returns it. A few leave the builder in a new block.
#pragma once

#include "jit/llvm/translate/context.h"

namespace llvm {
class AllocaInst;
class AtomicCmpXchgInst;
class AtomicRMWInst;
class CallBase;
class CallInst;
class CmpInst;
class ExtractValueInst;
class FenceInst;
class FreezeInst;
class InsertValueInst;
class Instruction;
class LandingPadInst;
class LoadInst;
class Module;
class SelectInst;
class StoreInst;
class User;
}  // namespace llvm

namespace lathe::jit::translate {

// operations.cpp

/// Gives the instruction that was just built for `source`, whose result this is, its fast-math
/// flags.
Value withFloatFlags(Context& context, const llvm::User& source, Value result);
/// Arithmetic, casts, addresses and vector lanes: all that may be a constant expression too.
Value translateOperation(Context& context, const llvm::User& operation, unsigned llvmOpcode);
Value translateCompare(Context& context, const llvm::CmpInst& compare);
void translateSelect(Context& context, const llvm::SelectInst& select);
void translateFreeze(Context& context, const llvm::FreezeInst& freeze);
void translateExtractValue(Context& context, const llvm::ExtractValueInst& extract);
void translateInsertValue(Context& context, const llvm::InsertValueInst& insert);
/// Of the first two operands.
Value translateFloatCompare(Context& context, const llvm::User& compare, mir::Predicate predicate);

// memory.cpp

Value translateAddress(Context& context, const llvm::User& getElementPtr);
void translateAlloca(Context& context, const llvm::AllocaInst& alloca);
void translateLoad(Context& context, const llvm::LoadInst& load);
void translateStore(Context& context, const llvm::StoreInst& store);
void translateNextArgument(Context& context, const llvm::Instruction& vaArg);

// exposure.cpp
/// For a static alloca of a function with a stack protector.
void markExposure(Context& context, const llvm::AllocaInst& alloca, mir::SlotId slot);

// atomics.cpp

Value translateAtomicLoad(Context& context, const llvm::LoadInst& load);
void translateAtomicStore(Context& context, const llvm::StoreInst& store);
void translateFence(Context& context, const llvm::FenceInst& fence);
void translateCompareExchange(Context& context, const llvm::AtomicCmpXchgInst& exchange);
Value translateAtomicUpdate(Context& context, const llvm::AtomicRMWInst& update);

// calls.cpp

/// A tail call comes with the function's return, and so ends the block.
mir::CallKind translateCall(Context& context, const llvm::CallInst& call, bool allowsTailCalls);
/// `result` is null for `ret void`.
void translateReturn(Context& context, const llvm::Value* result);
/// The call of an `invoke` that needs its landing pad.
void translateInvokedCall(Context& context, const llvm::CallBase& invoke);

// unwinding.cpp

void listClauses(Context& context, const llvm::LandingPadInst& pad, Vector<mir::Operand>& clauses);
void translateResume(Context& context, const llvm::Instruction& resume);
/// Those for exceptions, frames and threads. False if this is not one of them.
bool translateRuntimeIntrinsic(Context& context, const llvm::CallInst& call, unsigned intrinsic);

// inline_asm.cpp

/// For `asm goto` with instructions, gives an s32 that is 0, or N if they jumped to the Nth label.
Value translateInlineAsm(Context& context, const llvm::CallBase& call);

// markers.cpp

/// Stack maps, patch points and lifetimes. False if this is not one of them.
bool translateMarker(Context& context, const llvm::CallInst& call, unsigned intrinsic);

// intrinsics.cpp

void translateIntrinsic(Context& context, const llvm::CallInst& call, unsigned intrinsic);
/// kNoOpcode unless the intrinsic is one generic instruction.
mir::Opcode opcodeOfIntrinsic(unsigned intrinsic);
/// Whether `fmuladd` rounds only once.
bool fusesProducts(const Context& context, Type type);

// float_environment.cpp

/// The constrained intrinsics, and those for the rounding mode. False if this is not one of them.
bool translateFloatEnvironment(Context& context, const llvm::CallInst& call, unsigned intrinsic);

// strict_floats.cpp

/// Whether strict code calls this plain intrinsic, as clang does for want of a constrained one.
bool isCalledStrictly(const Context& context, const llvm::CallInst& call, mir::Opcode opcode);
/// That or a constrained one, on a CPU. It raises the flags that IEEE 754 names, and no others.
Value translateStrictly(Context& context, const llvm::CallInst& call);

// library.cpp

/// For integers and pointers. With no `result` it is void.
Value callLibrary(Context& context, std::string_view name, Type result,
                  std::initializer_list<Value> arguments);
/// A function of <math.h>, by its name for a double. Its result and every argument but a pointer
/// are floats of one type.
Value callMath(Context& context, std::string_view stem, std::initializer_list<Value> arguments);
/// What its triple says.
mir::CLibrary libraryOf(const llvm::Module& source);

// lane_intrinsics.cpp

/// Those that are done one lane at a time. False if this is not one of them.
bool translateLaneIntrinsic(Context& context, const llvm::CallInst& call, unsigned intrinsic);

// Each of the following gives false if the intrinsic is not one of its own.

/// shuffles.cpp: those that move lanes about or number them, and NEON's loads and stores.
bool translateShuffleIntrinsic(Context& context, const llvm::CallInst& call, unsigned intrinsic);
/// wide_arithmetic.cpp: fixed-point numbers, and x86's sums with a carry.
bool translateWideArithmetic(Context& context, const llvm::CallInst& call, unsigned intrinsic);
/// registers.cpp: named registers and trampolines.
bool translateRegisterIntrinsic(Context& context, const llvm::CallInst& call, unsigned intrinsic);

}  // namespace lathe::jit::translate
