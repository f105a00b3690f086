// MIR has no bfloat: a float opcode reads 16 bits as a half. So bfloat arithmetic is done in float,
// and each result is rounded once, to the nearest. All of these also take vectors.
#pragma once

#include "jit/llvm/translate/context.h"

namespace lathe::jit::translate {

bool isBfloat(const llvm::Value& value);
/// The value as an operation reads it: a bfloat becomes the equal float.
Value operandOf(Context& context, const llvm::Value* source);
/// Rounds what an operation has computed to a bfloat, if `operation` is of that type.
Value resultFor(Context& context, const llvm::Value& operation, Value computed);

Value widenBfloat(mir::Builder& builder, Value bits);
/// From a float or any wider format.
Value roundToBfloat(mir::Builder& builder, Value number);
Value integerToBfloat(mir::Builder& builder, Value integer, bool isSigned);
/// `lhs * rhs + addend`, of bfloats that have been widened.
Value fusedBfloat(mir::Builder& builder, Value lhs, Value rhs, Value addend);

}  // namespace lathe::jit::translate
