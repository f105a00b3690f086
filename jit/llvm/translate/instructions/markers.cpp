// The intrinsics that mark a place for a runtime or for the frame: stack maps, patch points and
// lifetimes.

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>

#include "jit/llvm/translate/instructions/instructions.h"

namespace lathe::jit::translate {
namespace {

namespace id = llvm::Intrinsic;

uint64_t numberAt(const llvm::CallInst& call, unsigned at) {
  return llvm::cast<llvm::ConstantInt>(call.getArgOperand(at))->getZExtValue();
}

void emitSite(Context& context, const llvm::CallInst& call, mir::Opcode opcode,
              unsigned firstLive) {
  if (context.function().machine().isGpu()) fail("a GPU has no stack maps");
  if (numberAt(call, 1) > mir::kLargestSite)
    fail("a site has ", mir::kLargestSite, " bytes at most");
  std::vector<mir::Operand> operands = {
      context.valueOf(call.getArgOperand(0)),
      mir::Operand::ofImm(static_cast<int32_t>(numberAt(call, 1)))};
  for (unsigned at = firstLive; at < call.arg_size(); ++at) {
    for (const Value leaf : context.leavesOf(call.getArgOperand(at))) operands.emplace_back(leaf);
  }
  context.builder.emitInst(opcode, 0, operands);
}

mir::Parameter parameterOf(Context& context, llvm::Type* type) {
  if (type->isAggregateType() || type->isVectorTy())
    fail("a patch point passes only numbers and pointers");
  return {context.layouts.typeOf(type), type->isFloatingPointTy()};
}

void translatePatchPoint(Context& context, const llvm::CallInst& call) {
  constexpr unsigned kFirstArgument = 4;
  const uint64_t end = kFirstArgument + numberAt(call, 3);
  if (end > call.arg_size()) fail("the patch point has fewer arguments than it says");
  mir::Signature signature;
  if (call.getCallingConv() == llvm::CallingConv::AnyReg) {
    signature.convention = mir::CallingConvention::AnyRegister;
  } else if (call.getCallingConv() != llvm::CallingConv::C) {
    fail("a patch point is in the C convention or in anyregcc");
  }
  std::vector<Value> arguments;
  for (unsigned at = kFirstArgument; at < end; ++at) {
    mir::Parameter& parameter =
        signature.parameters.emplace_back(parameterOf(context, call.getArgOperand(at)->getType()));
    if (call.paramHasAttr(at, llvm::Attribute::ZExt)) parameter.extension = mir::Extension::Zero;
    if (call.paramHasAttr(at, llvm::Attribute::SExt)) parameter.extension = mir::Extension::Sign;
    arguments.push_back(context.valueOf(call.getArgOperand(at)));
  }
  if (!call.getType()->isVoidTy())
    signature.results.push_back(parameterOf(context, call.getType()));

  const Value target = context.valueOf(call.getArgOperand(2));
  emitSite(context, call, G_PATCHPOINT, end);
  Value result;
  context.builder.call(context.module().addSignature(signature), target, arguments,
                       {&result, signature.results.size()}, mir::CallKind::Patchable);
  if (result) context.bind(&call, result);
}

/// An alloca that is dynamic, or that had to be aligned by hand, has no marker.
void markLifetime(Context& context, const llvm::CallInst& call, mir::Opcode opcode) {
  const mir::Function& function = context.function();
  const llvm::Value* address = call.getArgOperand(call.arg_size() - 1);
  if (!function.attributes.optimize || function.machine().isGpu() ||
      !llvm::isa<llvm::AllocaInst>(address))
    return;
  const Value slot = context.valueOf(address);
  if (function.values[slot].opcode == G_FRAME_INDEX)
    context.builder.emitEffect(opcode, {function.defOf(slot).input(0)});
}

}  // namespace

bool translateMarker(Context& context, const llvm::CallInst& call, unsigned intrinsic) {
  switch (intrinsic) {
    case id::lifetime_start: markLifetime(context, call, G_LIFETIME_START); break;
    case id::lifetime_end: markLifetime(context, call, G_LIFETIME_END); break;
    case id::experimental_stackmap: emitSite(context, call, G_STACKMAP, 2); break;
    case id::experimental_patchpoint:
    case id::experimental_patchpoint_void: translatePatchPoint(context, call); break;
    default: return false;
  }
  return true;
}

}  // namespace lathe::jit::translate
