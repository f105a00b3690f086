#include "jit/llvm/translate/gpu.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>

#include "jit/llvm/translate/refusals.h"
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
  if (!symbol.isDefined) return;
  symbol.section = kSharedSection;
  // Wide accesses to LDS need their natural alignment.
  const uint64_t size =
      variable.getParent()->getDataLayout().getTypeAllocSize(variable.getValueType());
  symbol.align = std::max(symbol.align, Align(std::bit_floor(std::clamp<uint64_t>(size, 1, 16))));
}

/// A runtime passes these as objects of its own, which the metadata would have to describe.
void refuseOpaqueArguments(const llvm::Function& kernel) {
  for (const char* kind : {"kernel_arg_base_type", "kernel_arg_type", "kernel_arg_type_qual"}) {
    const llvm::MDNode* const list = kernel.getMetadata(kind);
    for (unsigned at = 0; list != nullptr && at < list->getNumOperands(); ++at) {
      const auto* const text = llvm::dyn_cast_or_null<llvm::MDString>(list->getOperand(at));
      const llvm::StringRef name = text != nullptr ? text->getString() : "";
      const bool isImage =
          name.ends_with("_t") && (name.starts_with("image1d") || name.starts_with("image2d") ||
                                   name.starts_with("image3d"));
      if (isImage || name == "sampler_t" || name == "queue_t" || name == "pipe")
        fail("a kernel's argument of type ", name.str(), " is not supported");
    }
  }
}

void readRequiredGroup(const llvm::MDNode& sizes, mir::FunctionAttributes& attributes) {
  uint64_t items = 1;
  for (unsigned axis = 0; axis < attributes.requiredGroup.size(); ++axis) {
    const auto* const size =
        sizes.getNumOperands() == attributes.requiredGroup.size()
            ? llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(sizes.getOperand(axis))
            : nullptr;
    attributes.requiredGroup[axis] =
        size != nullptr ? size->getLimitedValue(kLargestWorkGroup + 1) : 0;
    items *= attributes.requiredGroup[axis];
  }
  if (items == 0 || items > kLargestWorkGroup)
    fail("!reqd_work_group_size must be three sizes, of 1 to ", kLargestWorkGroup,
         " work-items in all");
  attributes.largestGroup = items;
}

/// Its operands are the bounds of ranges of address spaces.
bool excludesPrivate(const llvm::MDNode& ranges) {
  const auto bound = [&](unsigned at) {
    const auto* const number =
        llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(ranges.getOperand(at));
    return number != nullptr ? number->getLimitedValue() : 0;
  };
  for (unsigned at = 0; at + 1 < ranges.getNumOperands(); at += 2) {
    if (bound(at) <= mir::p5.addressSpace() && mir::p5.addressSpace() < bound(at + 1)) return true;
  }
  return false;
}

/// MIR's types do not tell a bfloat from a half, and an intrinsic that takes any float gets the
/// instruction for halves.
void refuseBfloatArithmetic(const llvm::CallInst& call) {
  const auto isBfloat = [](const llvm::Value* value) {
    return value->getType()->getScalarType()->isBFloatTy();
  };
  if (!isBfloat(&call) && llvm::none_of(call.args(), isBfloat)) return;
  constexpr std::array kHarmless = {"bf16", "lane", "dpp", "buffer.load", "buffer.store", "swap"};
  const llvm::StringRef name = llvm::Intrinsic::getBaseName(call.getIntrinsicID());
  if (llvm::none_of(kHarmless, [&](const char* part) { return name.contains(part); }))
    fail("'", name.str(), "' of a bfloat is not supported");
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

void describeEntryPoint(const llvm::Function& function, mir::FunctionAttributes& attributes) {
  const bool isShader = function.getCallingConv() == llvm::CallingConv::AMDGPU_CS;
  // Kernels run in IEEE mode and shaders do not, and a callee runs in its caller's.
  const llvm::Attribute mode = function.getFnAttribute("amdgpu-ieee");
  const bool isKernel = function.getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL;
  if (mode.isValid() && (isKernel || isShader) && isOff(mode) == isKernel) refuse(mode);
  if (const llvm::Attribute high = function.getFnAttribute("amdgpu-git-ptr-high"); high.isValid()) {
    uint32_t bits = 0;
    if (high.getValueAsString().getAsInteger(0, bits)) refuse(high);
    if (bits != UINT32_MAX) attributes.palTableHigh = bits;
  }
  if (!isKernel || !function.hasMetadata()) return;
  refuseOpaqueArguments(function);
  if (const llvm::MDNode* sizes = function.getMetadata("reqd_work_group_size"))
    readRequiredGroup(*sizes, attributes);
}

uint8_t memoryFlagsOf(const llvm::Instruction& access) {
  if (!access.hasMetadataOtherThanDebugLoc()) return 0;
  if (llvm::isa<llvm::LoadInst>(access))
    return access.hasMetadata("amdgpu.noclobber") ? mir::kUnclobbered : 0;
  uint8_t flags = 0;
  for (const auto [name, flag] : {std::pair("amdgpu.no.remote.memory", mir::kNotRemote),
                                  {"amdgpu.no.fine.grained.memory", mir::kNotFineGrained},
                                  {"amdgpu.ignore.denormal.mode", mir::kMayFlush}}) {
    if (access.hasMetadata(name)) flags |= flag;
  }
  const llvm::MDNode* const ranges = access.getMetadata("noalias.addrspace");
  return flags | (ranges != nullptr && excludesPrivate(*ranges) ? mir::kNotPrivate : 0);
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
  if (function.machine().isGpu()) refuseBfloatArithmetic(call);

  llvm::SmallVector<mir::Operand> operands;
  if (!call.getType()->isVoidTy()) {
    const std::span<const Leaf> leaves =
        context.layouts.leavesOf(context.layouts.of(call.getType()));
    const std::span<Value> results = context.allocate(leaves.size());
    std::ranges::transform(leaves, results.begin(),
                           [&](const Leaf& leaf) { return function.addValue(leaf.type); });
    operands.assign(results.begin(), results.end());
    context.bindLeaves(&call, results);
  }
  const size_t defCount = operands.size();
  operands.push_back(intrinsic);
  for (const llvm::Value* argument : call.args()) {
    for (const Value leaf : context.leavesOf(argument)) operands.push_back(leaf);
  }
  const bool hasEffects = defCount == 0 || !call.getCalledFunction()->doesNotAccessMemory();
  context.builder.emitInst(hasEffects ? G_INTRINSIC_W_SIDE_EFFECTS : G_INTRINSIC, defCount,
                           operands);
  return true;
}

Value emitTargetIntrinsic(Context& context, std::string_view name, Type type, Value input) {
  const mir::IntrinsicId intrinsic = context.function().machine().intrinsicNamed(name);
  if (!intrinsic) fail("the target lacks '", name, "'");
  return context.builder.emit(G_INTRINSIC, type, {intrinsic, input});
}

}  // namespace lathe::jit::translate
