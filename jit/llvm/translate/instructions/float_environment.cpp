// The intrinsics of code that looks at the rounding mode or the exception flags. The optimiser
// leaves such a function alone, and no later stage evaluates a float operation or moves one across
// a call, so a barrier is enough to keep one in its place.

#include <llvm/IR/IntrinsicInst.h>

#include "jit/llvm/translate/instructions/instructions.h"

namespace lathe::jit::translate {
namespace {

namespace id = llvm::Intrinsic;

/// How <fenv.h> numbers the rounding modes.
struct RoundingField {
  unsigned shift;
  /// Two bits for each value, lowest first: from the field to LLVM's number, and back.
  int64_t toLlvm;
  int64_t fromLlvm;
};

RoundingField roundingFieldOf(const Context& context) {
  constexpr RoundingField kX86 = {10, 0b00'10'11'01, 0b01'10'00'11};
  constexpr RoundingField kArm = {22, 0b00'11'10'01, 0b10'01'00'11};
  if (!isArm(context.function().machine().arch)) return kX86;
  // These two number the modes from 0, where the others use the bits of FPCR as they lie.
  const mir::CLibrary library = context.function().module().library;
  const bool isShifted = library != mir::CLibrary::Android && library != mir::CLibrary::Bsd;
  return {isShifted ? kArm.shift : 0, kArm.toLlvm, kArm.fromLlvm};
}

Value lookUp(mir::Builder& builder, int64_t table, Value index) {
  const Value offset = builder.binary(G_SHL, index, 1);
  return builder.binary(G_AND, builder.binary(G_LSHR, builder.constant(mir::s32, table), offset),
                        3);
}

Value getRounding(Context& context) {
  const RoundingField field = roundingFieldOf(context);
  const Value mode = callLibrary(context, "fegetround", mir::s32, {});
  return lookUp(context.builder, field.toLlvm, context.builder.binary(G_LSHR, mode, field.shift));
}

void setRounding(Context& context, Value mode) {
  const RoundingField field = roundingFieldOf(context);
  const Value bits = lookUp(context.builder, field.fromLlvm, mode);
  callLibrary(context, "fesetround", mir::s32, {context.builder.binary(G_SHL, bits, field.shift)});
}

/// A GPU has no flags to test, and a front end may say that it tests none.
bool isObserved(const Context& context, const llvm::ConstrainedFPIntrinsic& call) {
  return !context.function().machine().isGpu() && !call.isDefaultFPEnvironment();
}

void translateUnconstrained(Context& context, const llvm::CallInst& call, id::ID intrinsic) {
  switch (intrinsic) {
#define INSTRUCTION(name, count, rounds, constrained) \
  case id::constrained:                               \
    return context.bind(&call, translateOperation(context, call, llvm::Instruction::name));
#define FUNCTION(name, count, rounds, constrained) \
  case id::constrained: return translateIntrinsic(context, call, id::name);
#define CMP_INSTRUCTION(...)
#include <llvm/IR/ConstrainedOps.def>
    default: break;
  }
  const auto predicate = llvm::cast<llvm::ConstrainedFPCmpIntrinsic>(call).getPredicate();
  context.bind(&call, translateFloatCompare(context, call, static_cast<mir::Predicate>(predicate)));
}

}  // namespace

bool translateFloatEnvironment(Context& context, const llvm::CallInst& call, unsigned intrinsic) {
  if (intrinsic == id::get_rounding) {
    context.bind(&call, getRounding(context));
  } else if (intrinsic == id::set_rounding) {
    setRounding(context, context.valueOf(call.getOperand(0)));
  } else if (intrinsic == call.getIntrinsicID() && llvm::isa<llvm::ConstrainedFPIntrinsic>(call)) {
    if (isObserved(context, llvm::cast<llvm::ConstrainedFPIntrinsic>(call))) {
      context.bind(&call, translateStrictly(context, call));
    } else {
      translateUnconstrained(context, call, intrinsic);
    }
    context.builder.emitEffect(G_BARRIER, {context.valueOf(&call)});
  } else {
    return false;
  }
  return true;
}

}  // namespace lathe::jit::translate
