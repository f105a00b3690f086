// Intrinsics whose results do not fit their operands' width on the way: products and quotients of
// fixed-point numbers, and x86's sums with a carry.

#include <llvm/IR/Constants.h>

#include "jit/llvm/translate/instructions/instructions.h"
#include "jit/llvm/versions.h"

namespace lathe::jit::translate {
namespace {

struct FixedPointRow {
  id::ID intrinsic;
  mir::Opcode opcode;
  bool isSigned;
  bool saturates;
};

constexpr auto kFixedPointRows = std::to_array<FixedPointRow>({
    {id::smul_fix, G_MUL, true, false},
    {id::umul_fix, G_MUL, false, false},
    {id::smul_fix_sat, G_MUL, true, true},
    {id::umul_fix_sat, G_MUL, false, true},
    {id::sdiv_fix, G_SDIV, true, false},
    {id::udiv_fix, G_UDIV, false, false},
    {id::sdiv_fix_sat, G_SDIV, true, true},
    {id::udiv_fix_sat, G_UDIV, false, true},
});

/// LLVM leaves the direction open, and its own code rounds down.
Value quotientRoundedDown(mir::Builder& builder, Value dividend, Value divisor) {
  const Value quotient = builder.binary(G_SDIV, dividend, divisor);
  const Value isInexact =
      builder.compare(mir::Predicate::Ne, builder.binary(G_SREM, dividend, divisor), 0);
  const Value isNegative =
      builder.compare(mir::Predicate::Slt, builder.binary(G_XOR, dividend, divisor), 0);
  const Value isTooHigh = builder.binary(G_AND, isInexact, isNegative);
  return builder.binary(G_SUB, quotient, builder.cast(G_ZEXT, builder.typeOf(quotient), isTooHigh));
}

Value translateFixedPoint(Context& context, const llvm::CallInst& call, const FixedPointRow& row) {
  mir::Builder& builder = context.builder;
  const Type type = context.layouts.typeOf(call.getType());
  const unsigned bits = type.elementBits();
  if (bits > 128) fail("a fixed-point number of more than 128 bits is not supported");
  const Type wide = type.withElement(Type::scalar(2 * bits));
  const auto widened = [&](unsigned at) {
    return builder.cast(row.isSigned ? G_SEXT : G_ZEXT, wide, context.valueOf(call.getOperand(at)));
  };
  const Value lhs = widened(0);
  const Value rhs = widened(1);
  const int64_t scale = llvm::cast<llvm::ConstantInt>(call.getOperand(2))->getSExtValue();
  Value result;
  if (row.opcode == G_MUL) {
    result = builder.binary(row.isSigned ? G_ASHR : G_LSHR, builder.binary(G_MUL, lhs, rhs), scale);
  } else {
    const Value scaled = builder.binary(G_SHL, lhs, scale);
    result = row.isSigned ? quotientRoundedDown(builder, scaled, rhs)
                          : builder.binary(G_UDIV, scaled, rhs);
  }
  const auto clamp = [&](mir::Opcode opcode, const llvm::APInt& bound) {
    result = builder.binary(opcode, result, context.constant(wide, bound));
  };
  if (row.saturates && row.isSigned) {
    clamp(G_SMIN, llvm::APInt::getSignedMaxValue(bits).sext(2 * bits));
    clamp(G_SMAX, llvm::APInt::getSignedMinValue(bits).sext(2 * bits));
  } else if (row.saturates) {
    clamp(G_UMIN, llvm::APInt::getMaxValue(bits).zext(2 * bits));
  }
  return builder.cast(G_TRUNC, type, result);
}

/// The carry comes first, in and out, and is a byte.
void translateWithCarry(Context& context, const llvm::CallInst& call, mir::Opcode opcode) {
  mir::Builder& builder = context.builder;
  const Value carry = builder.compare(mir::Predicate::Ne, context.valueOf(call.getOperand(0)), 0);
  const Value lhs = context.valueOf(call.getOperand(1));
  const mir::Flagged result =
      builder.withOverflow(opcode, lhs, context.valueOf(call.getOperand(2)), carry);
  context.bindPair(&call, builder.cast(G_ZEXT, mir::s8, result.flag), result.value);
}

}  // namespace

bool translateWideArithmetic(Context& context, const llvm::CallInst& call, unsigned intrinsic) {
  const auto* const row = std::ranges::find(kFixedPointRows, intrinsic, &FixedPointRow::intrinsic);
  if (row != kFixedPointRows.end()) {
    context.bind(&call, translateFixedPoint(context, call, *row));
    return true;
  }
  if (intrinsic == id::not_intrinsic) return false;
  const llvm::StringRef name = id::getBaseName(intrinsic);
  const bool adds = name.starts_with("llvm.x86.addcarry.");
  if (!adds && !name.starts_with("llvm.x86.subborrow.")) return false;
  translateWithCarry(context, call, adds ? G_UADDE : G_USUBE);
  return true;
}

}  // namespace lathe::jit::translate
