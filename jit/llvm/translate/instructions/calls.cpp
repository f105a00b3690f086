// Calls, and which of them may become jumps.

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>

#include "jit/llvm/translate/instructions/instructions.h"

namespace lathe::jit::translate {
namespace {

/// Whether the function does nothing after the call but return its result. LLVM's optimiser merges
/// a function's returns, so the way there may lead through a jump and a phi.
bool isInTailPosition(const llvm::CallInst& call) {
  const llvm::Instruction* next = call.getNextNode();
  const llvm::Value* result = &call;
  if (const auto* jump = llvm::dyn_cast<llvm::BranchInst>(next); jump && jump->isUnconditional()) {
    next = &jump->getSuccessor(0)->front();
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(next)) {
      if (!call.hasOneUse() || call.user_back() != phi ||
          phi->getIncomingBlock(*call.use_begin()) != call.getParent()) {
        return false;
      }
      result = phi;
      next = phi->getNextNode();
    }
  }
  const auto* exit = llvm::dyn_cast<llvm::ReturnInst>(next);
  return exit && (!exit->getReturnValue() || exit->getReturnValue() == result);
}

bool hasRole(const mir::Signature& signature, mir::Parameter::Role role) {
  return std::ranges::count(signature.parameters, role, &mir::Parameter::role) != 0;
}

mir::CallKind kindOf(Context& context, const llvm::CallInst& call, const mir::Signature& callee,
                     bool allowsTailCalls) {
  using enum mir::Parameter::Role;
  const mir::Function& function = context.function();
  const mir::Signature& caller = function.module().signature(function.signature);
  const auto canJump = [&] {
    return !function.attributes.callsReturnsTwice && caller.results == callee.results &&
           !caller.returnsSwiftError();
  };
  if (call.isMustTailCall()) {
    if (!canJump())
      fail("musttail beside setjmp or swifterror, or with other results, is not supported");
    return mir::CallKind::MustTail;
  }
  const bool isGuaranteed = caller.convention == callee.convention &&
                            (callee.convention == mir::CallingConvention::Tail ||
                             callee.convention == mir::CallingConvention::Ghc);
  // A function with an sret parameter has that pointer to return, after the call.
  const bool isTail = call.isTailCall() && (allowsTailCalls || isGuaranteed) &&
                      isInTailPosition(call) && canJump() && !hasRole(callee, ByValue) &&
                      !hasRole(caller, StructReturn);
  if (!isTail) return mir::CallKind::Plain;
  return isGuaranteed ? mir::CallKind::MustTail : mir::CallKind::Tail;
}

mir::CallKind translateFunctionCall(Context& context, const llvm::CallBase& call,
                                    bool allowsTailCalls) {
  if (call.hasOperandBundles()) fail("operand bundles are not supported");
  mir::Function& function = context.function();
  const CallFacts facts = context.signatures.of(call);
  const mir::Signature& signature = function.module().signature(facts.signature);
  if (facts.returnsTwice) function.attributes.callsReturnsTwice = true;
  if (facts.isUntracked && function.attributes.marksBranchTargets && call.isIndirectCall() &&
      function.machine().arch == Arch::X86_64) {
    fail("the attribute nocf_check is not supported on an indirect call");
  }
  if (facts.isCold) function.blocks[context.builder.block()].isCold = true;

  const std::span<Value> arguments = context.allocate(signature.parameters.size());
  auto next = arguments.begin();
  for (const llvm::Value* argument : call.args()) {
    const Binding binding = context.bindingOf(argument);
    if (binding.is(Binding::Kind::Single)) {
      *next++ = binding.value();
    } else {
      next = std::ranges::copy(context.leavesOf(binding), next).out;
    }
  }
  // LLVM names a slot for the error, whose contents travel in a register both ways.
  Value errorSlot;
  if (signature.returnsSwiftError()) {
    if (!llvm::isa<llvm::CallInst>(call))
      fail("an invoke with a swifterror argument is not supported");
    Value& error = arguments[std::ranges::find(signature.parameters, signature.results.back()) -
                             signature.parameters.begin()];
    errorSlot = std::exchange(error, context.builder.load(mir::p0, error, {Align(8)}));
  }
  const Value callee = context.valueOf(call.getCalledOperand());
  const auto* plain = llvm::dyn_cast<llvm::CallInst>(&call);
  const mir::CallKind kind =
      plain ? kindOf(context, *plain, signature, allowsTailCalls) : mir::CallKind::Invoke;
  const std::span<Value> results = context.allocate(signature.results.size());
  context.builder.call(facts.signature, callee, arguments, results, kind);
  context.builder.latest().addFlags(facts.flags | (context.allowsBuiltins ? 0 : mir::kNoBuiltin));
  if (errorSlot) context.builder.store(results.back(), errorSlot, {Align(8)});
  if (!call.use_empty())
    context.bindLeaves(&call, results.first(results.size() - (errorSlot ? 1 : 0)));
  if (plain && kind != mir::CallKind::Plain) context.builder.returnValues(results);
  return kind;
}

/// True if it was a trap that names a function to call instead.
bool translateNamedTrap(Context& context, const llvm::CallInst& call, llvm::Intrinsic::ID id) {
  using namespace llvm::Intrinsic;
  if (id != trap && id != debugtrap && id != ubsantrap) return false;
  const llvm::StringRef name = call.getAttributes().getFnAttr("trap-func-name").getValueAsString();
  if (name.empty()) return false;
  if (id == ubsantrap) {
    const Value kind = context.valueOf(call.getArgOperand(0));
    callLibrary(context, name, {}, {context.builder.resize(G_ZEXT, mir::s32, kind)});
  } else {
    callLibrary(context, name, {}, {});
  }
  return true;
}

}  // namespace

mir::CallKind translateCall(Context& context, const llvm::CallInst& call, bool allowsTailCalls) {
  const auto* callee = llvm::dyn_cast<llvm::Function>(call.getCalledOperand());
  if (callee && callee->isIntrinsic()) {
    const llvm::Intrinsic::ID id = callee->getIntrinsicID();
    if (!translateNamedTrap(context, call, id)) translateIntrinsic(context, call, id);
  } else if (call.isInlineAsm()) {
    translateInlineAsm(context, call);
  } else {
    return translateFunctionCall(context, call, allowsTailCalls);
  }
  return mir::CallKind::Plain;
}

void translateReturn(Context& context, const llvm::Value* result) {
  std::span<Value> results = result ? context.leavesOf(result) : std::span<Value>();
  if (context.swiftError) {
    const std::span<Value> all = context.allocate(results.size() + 1);
    *std::ranges::copy(results, all.begin()).out =
        context.builder.load(mir::p0, context.swiftError, {Align(8)});
    results = all;
  }
  context.builder.returnValues(results);
}

void translateInvokedCall(Context& context, const llvm::CallBase& invoke) {
  translateFunctionCall(context, invoke, /*allowsTailCalls=*/false);
}

}  // namespace lathe::jit::translate
