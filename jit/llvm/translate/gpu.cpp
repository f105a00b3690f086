#include "jit/llvm/translate/gpu.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>

#include "support/error.h"

namespace lathe::jit::translate {
namespace {

/// LLVM's optimiser proves that a function and its callees do without these.
constexpr auto kDenials = std::to_array<std::pair<GpuInput, std::string_view>>({
    {GpuInput::DispatchPacket, "amdgpu-no-dispatch-ptr"},
    {GpuInput::Queue, "amdgpu-no-queue-ptr"},
    {GpuInput::HiddenArguments, "amdgpu-no-implicitarg-ptr"},
    {GpuInput::DispatchId, "amdgpu-no-dispatch-id"},
    {GpuInput::GroupX, "amdgpu-no-workgroup-id-x"},
    {GpuInput::GroupY, "amdgpu-no-workgroup-id-y"},
    {GpuInput::GroupZ, "amdgpu-no-workgroup-id-z"},
    {GpuInput::ItemX, "amdgpu-no-workitem-id-x"},
    {GpuInput::ItemY, "amdgpu-no-workitem-id-y"},
    {GpuInput::ItemZ, "amdgpu-no-workitem-id-z"},
    {GpuInput::Hostcall, "amdgpu-no-hostcall-ptr"},
    {GpuInput::MultigridSync, "amdgpu-no-multigrid-sync-arg"},
    {GpuInput::Heap, "amdgpu-no-heap-ptr"},
    {GpuInput::DefaultQueue, "amdgpu-no-default-queue"},
    {GpuInput::CompletionAction, "amdgpu-no-completion-action"},
});

void describeVariable(const llvm::GlobalVariable& variable, mir::Symbol& symbol) {
  const auto refuse = [&](std::string_view reason) {
    fail("'", std::string_view(variable.getName()), "' ", reason);
  };
  if (variable.getAddressSpace() == mir::p5.addressSpace()) refuse("is a global in private memory");
  if (variable.getAddressSpace() != mir::p3.addressSpace()) return;
  if (variable.hasInitializer() && !llvm::isa<llvm::UndefValue>(variable.getInitializer())) {
    refuse("is in LDS, which cannot be initialised");
  }
  if (symbol.isDefined) symbol.section = kSharedSection;
}

}  // namespace

void describeForGpu(const llvm::GlobalValue& global, mir::Symbol& symbol) {
  if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&global)) {
    describeVariable(*variable, symbol);
  } else if (const auto* function = llvm::dyn_cast<llvm::Function>(&global)) {
    for (const auto& [input, denial] : kDenials) {
      function->hasFnAttribute(denial) ? symbol.gpuInputs.erase(input)
                                       : symbol.gpuInputs.insert(input);
    }
  }
}

mir::Scope scopeOf(llvm::LLVMContext& context, uint8_t syncScope) {
  if (syncScope == llvm::SyncScope::System) return mir::Scope::System;
  llvm::SmallVector<llvm::StringRef> names;
  context.getSyncScopeNames(names);
  llvm::StringRef name = names[syncScope];
  // "one-as" asks for order within one address space only, and order across all includes that.
  if (name.consume_back("one-as")) name.consume_back("-");
  const auto* found = std::ranges::find(mir::kScopeNames, std::string_view(name));
  // No scope is wider than the system, so that is right for any other target's too.
  if (found == mir::kScopeNames.end()) return mir::Scope::System;
  return static_cast<mir::Scope>(found - mir::kScopeNames.begin());
}

bool translateTargetIntrinsic(Context& context, const llvm::CallInst& call) {
  mir::Function& function = context.function();
  const llvm::Intrinsic::ID id = call.getIntrinsicID();
  if (id == llvm::Intrinsic::not_intrinsic) return false;
  const mir::IntrinsicId intrinsic =
      function.machine().intrinsicNamed(llvm::Intrinsic::getBaseName(id));
  if (!intrinsic) return false;

  llvm::SmallVector<mir::Operand> operands;
  if (!call.getType()->isVoidTy()) {
    operands.push_back(function.addValue(context.layouts.typeOf(call.getType())));
    context.bind(&call, operands[0].value());
  }
  const size_t defCount = operands.size();
  operands.push_back(intrinsic);
  for (const llvm::Value* argument : call.args()) {
    for (const Value leaf : context.leavesOf(argument)) operands.push_back(leaf);
  }
  context.builder.emitInst(defCount == 0 ? G_INTRINSIC_W_SIDE_EFFECTS : G_INTRINSIC, defCount,
                           operands);
  return true;
}

Value emitTargetIntrinsic(Context& context, std::string_view name, Type type, Value input) {
  const mir::IntrinsicId intrinsic = context.function().machine().intrinsicNamed(name);
  if (!intrinsic) fail("the target lacks '", name, "'");
  return context.builder.emit(G_INTRINSIC, type, {intrinsic, input});
}

}  // namespace lathe::jit::translate
