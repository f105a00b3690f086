// Addresses, allocas, loads and stores.

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include "jit/llvm/translate/gpu.h"
#include "jit/llvm/translate/instructions/instructions.h"

namespace lathe::jit::translate {
namespace {

/// Adds `index` times `stride` to a pointer, or to each of a vector of them.
Value addScaled(mir::Builder& builder, Value pointer, Value index, uint64_t stride) {
  const Type offsets = integersOf(builder.typeOf(pointer));
  const bool needsSplat = builder.typeOf(index).lanes() != offsets.lanes();
  Value offset = builder.resize(G_SEXT, needsSplat ? offsets.element() : offsets, index);
  if (!std::has_single_bit(stride)) {
    offset = builder.binary(G_MUL, offset, static_cast<int64_t>(stride));
  } else if (stride != 1) {
    offset = builder.binary(G_SHL, offset, std::countr_zero(stride));
  }
  return builder.pointerAdd(pointer, needsSplat ? builder.splat(offsets, offset) : offset);
}

/// The index of a `getelementptr`, if it is known. One into a structure always is.
std::optional<uint64_t> knownIndex(const llvm::Value* index, const Layout* into) {
  const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(index);
  if (integer && integer->getValue().isSingleWord()) return integer->getSExtValue();
  if (!into || into->element) return std::nullopt;
  return llvm::cast<llvm::Constant>(index)->getUniqueInteger().getZExtValue();
}

bool isLifetimeMarker(const llvm::User* user) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(user);
  const llvm::Function* callee = call ? call->getCalledFunction() : nullptr;
  return callee && (callee->getIntrinsicID() == llvm::Intrinsic::lifetime_start ||
                    callee->getIntrinsicID() == llvm::Intrinsic::lifetime_end);
}

/// Clang reaches a structure's only member like this, and on a GPU every alloca.
bool isSameAddress(const llvm::User* user) {
  const auto* member = llvm::dyn_cast<llvm::GetElementPtrInst>(user);
  return member ? member->getType()->isPointerTy() && member->hasAllZeroIndices()
                : llvm::isa<llvm::AddrSpaceCastInst>(user);
}

/// Whether `address` is only read and written, so that no two of its allocations can be told apart.
bool isOnlyAccessed(const llvm::Value& address, int depth = 0) {
  constexpr int kMostRenamings = 3;
  return llvm::all_of(address.users(), [&](const llvm::User* user) {
    if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(user))
      return store->getValueOperand() != &address;
    return llvm::isa<llvm::LoadInst, llvm::MemCpyInst>(user) || isLifetimeMarker(user) ||
           (depth < kMostRenamings && isSameAddress(user) && isOnlyAccessed(*user, depth + 1));
  });
}

/// Unless the sum was folded with an earlier one, which may not be in bounds.
void markInBounds(mir::Function& function, Value sum, Value base) {
  mir::Inst& inst = function.insts[function.values[sum].def];
  if (inst.opcode == G_PTR_ADD && inst.use(0) == base) inst.addFlags(mir::kInBounds);
}

/// LLVM's own is a call.
bool isAtomic(const auto& loadOrStore) {
  return loadOrStore.getOrdering() != llvm::AtomicOrdering::NotAtomic;
}

mir::Access accessOf(const auto& loadOrStore) {
  return {Align(loadOrStore.getAlign().value()), loadOrStore.isVolatile()};
}

}  // namespace

// The constant part comes last, where the selector can fold it into an address.
Value translateAddress(Context& context, const llvm::User& getElementPtr) {
  Value pointer = context.valueOf(getElementPtr.getOperand(0));
  mir::Builder& builder = context.builder;
  const auto& address = llvm::cast<llvm::GEPOperator>(getElementPtr);
  if (address.getType()->isVectorTy()) {
    const Type type = context.layouts.typeOf(address.getType());
    if (builder.typeOf(pointer) != type) pointer = builder.splat(type, pointer);
  }

  const Layout& pointee = context.layouts.of(address.getSourceElementType());
  const Layout* layout = nullptr;
  uint64_t offset = 0;
  for (const llvm::Value* index : address.indices()) {
    const std::optional<uint64_t> known = knownIndex(index, layout);
    const uint64_t number = known.value_or(1);
    const Member member = layout ? layout->member(number) : pointee.nth(number);
    if (known) {
      offset += member.offset;
    } else if (member.offset != 0) {
      pointer = addScaled(builder, pointer, context.valueOf(index), member.offset);
    }
    layout = member.layout;
  }
  const Value result = builder.pointerAdd(pointer, static_cast<int64_t>(offset));
  // Only a GPU's flat accesses have a use for it.
  if (context.function().machine().isGpu() && address.isInBounds() && result != pointer &&
      pointer == context.valueOf(getElementPtr.getOperand(0))) {
    markInBounds(context.function(), result, pointer);
  }
  return result;
}

void translateAlloca(Context& context, const llvm::AllocaInst& alloca) {
  mir::FunctionAttributes& attributes = context.function().attributes;
  mir::Builder& builder = context.builder;
  const Type pointer = context.function().machine().stackPointer;
  if (context.layouts.typeOf(alloca.getType()) != pointer) {
    fail("an alloca outside address space ", pointer.addressSpace(), " is not supported");
  }
  const uint64_t elementSize = context.layouts.of(alloca.getAllocatedType()).size;
  const Align align(alloca.getAlign().value());
  if (!fitsInt32(static_cast<int64_t>(align.bytes()))) fail("the alignment is too large");

  // Naive front ends declare a variable where they meet it, even in a loop.
  const auto* fixedCount = llvm::dyn_cast<llvm::ConstantInt>(alloca.getArraySize());
  if (alloca.isStaticAlloca() || (fixedCount != nullptr && isOnlyAccessed(alloca))) {
    const uint64_t size = llvm::SaturatingMultiply(fixedCount->getLimitedValue(), elementSize);
    if (size > INT32_MAX) fail("an alloca is larger than 2 GiB");
    const mir::SlotId slot(context.function().slots.size());
    context.bind(&alloca, builder.stackAllocate(size, align));
    if (attributes.stackProtector != mir::StackProtector::None) markExposure(context, alloca, slot);
    return;
  }
  attributes.keepsFramePointer = true;
  const Value count = builder.resize(G_ZEXT, mir::s64, context.valueOf(alloca.getArraySize()));
  const Value size = builder.binary(G_MUL, count, static_cast<int64_t>(elementSize));
  context.bind(&alloca,
               builder.emit(G_DYN_STACKALLOC, pointer, {size, mir::Operand::ofImm(align.bytes())}));
}

void translateLoad(Context& context, const llvm::LoadInst& load) {
  if (isAtomic(load)) return context.bind(&load, translateAtomicLoad(context, load));
  mir::FunctionBuilder& builder = context.builder;
  const Value place = context.valueOf(load.getPointerOperand());
  const Layout& layout = context.layouts.of(load.getType());
  const mir::Access access = accessOf(load);
  if (layout.type) {
    context.bind(&load, builder.load(layout.type, place, access));
    if (builder.typeOf(place) == mir::p1) builder.latest().addFlags(memoryFlagsOf(load));
    return;
  }

  const std::span<const Leaf> leaves = context.layouts.leavesOf(layout);
  const std::span<Value> results = context.allocate(leaves.size());
  std::ranges::transform(leaves, results.begin(), [&](const Leaf& leaf) {
    const Value pointer = builder.pointerAdd(place, static_cast<int64_t>(leaf.offset));
    return builder.load(leaf.type, pointer, access.atOffset(leaf.offset));
  });
  context.bindLeaves(&load, results);
}

void translateStore(Context& context, const llvm::StoreInst& store) {
  if (isAtomic(store)) return translateAtomicStore(context, store);
  mir::FunctionBuilder& builder = context.builder;
  const llvm::Value& source = *store.getValueOperand();
  const Binding stored = context.bindingOf(&source);
  const Value place = context.valueOf(store.getPointerOperand());
  const mir::Access access = accessOf(store);
  if (stored.is(Binding::Kind::Single)) return builder.store(stored.value(), place, access);

  const Value* next = context.leavesOf(stored).data();
  for (const Leaf& leaf : context.layouts.leavesOf(context.layouts.of(source.getType()))) {
    const Value pointer = builder.pointerAdd(place, static_cast<int64_t>(leaf.offset));
    builder.store(*next++, pointer, access.atOffset(leaf.offset));
  }
}

// A call passes an aggregate as its leaves, so it is read as those.
void translateNextArgument(Context& context, const llvm::Instruction& vaArg) {
  if (vaArg.getType()->isArrayTy() && isArm(context.function().machine().arch)) {
    fail("va_arg of an array is not supported on AArch64");
  }
  const Value list = context.valueOf(vaArg.getOperand(0));
  const std::span<const Leaf> leaves =
      context.layouts.leavesOf(context.layouts.of(vaArg.getType()));
  const std::span<Value> results = context.allocate(leaves.size());
  std::ranges::transform(leaves, results.begin(), [&](const Leaf& leaf) {
    if (leaf.isOneLane) fail("va_arg of a vector of one lane is not supported");
    return context.builder.emit(G_VAARG, leaf.type,
                                {list, mir::Operand::ofImm(leaf.isFloat ? 1 : 0)});
  });
  context.bindLeaves(&vaArg, results);
}

}  // namespace lathe::jit::translate
