// Addresses, allocas, loads, stores and atomics.

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Operator.h>

#include "jit/llvm/translate/gpu.h"
#include "jit/llvm/translate/instructions.h"

namespace lathe::jit::translate {
namespace {

using Update = llvm::AtomicRMWInst;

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

/// The type that a plain load or store moves through `use`, or null for any other kind of use.
llvm::Type* accessedType(const llvm::Use& use) {
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(use.getUser())) {
    return load->isSimple() ? load->getType() : nullptr;
  }
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(use.getUser());
  if (!store || !store->isSimple() || store->getValueOperand() == use.get()) return nullptr;
  return store->getValueOperand()->getType();
}

/// Whether `address` is only loaded and stored, at one size. `common` becomes a type of that size.
bool isOnlyAccessed(Context& context, const llvm::Instruction& address, Type& common) {
  for (const llvm::Use& use : address.uses()) {
    llvm::Type* accessed = accessedType(use);
    if (!accessed && isLifetimeMarker(use.getUser())) continue;
    // On a GPU, clang reaches every alloca through a flat pointer.
    const auto* cast = llvm::dyn_cast<llvm::AddrSpaceCastInst>(use.getUser());
    if (cast && llvm::isa<llvm::AllocaInst>(address) && isOnlyAccessed(context, *cast, common)) {
      continue;
    }
    const Type type = accessed ? context.layouts.of(accessed).type : Type();
    if (!type) return false;
    if (common && common != type) {
      if (common.bits() != type.bits() || type.bits() > Type::kMaxScalarBits) return false;
      common = Type::scalar(type.bits());
    } else {
      common = type;
    }
  }
  return true;
}

/// The type of a variable that can stand for the alloca, or none if it must be in memory.
Type variableTypeOf(Context& context, const llvm::AllocaInst& alloca) {
  Type common;
  if (!isOnlyAccessed(context, alloca, common)) return {};
  return common ? common : mir::s8;
}

mir::Ordering orderingOf(llvm::AtomicOrdering ordering) {
  switch (ordering) {
    case llvm::AtomicOrdering::NotAtomic: return mir::Ordering::NotAtomic;
    case llvm::AtomicOrdering::Unordered:
    case llvm::AtomicOrdering::Monotonic: return mir::Ordering::Monotonic;
    case llvm::AtomicOrdering::Acquire: return mir::Ordering::Acquire;
    case llvm::AtomicOrdering::Release: return mir::Ordering::Release;
    case llvm::AtomicOrdering::AcquireRelease: return mir::Ordering::AcqRel;
    default: return mir::Ordering::SeqCst;
  }
}

/// `moved` is the value that the instruction reads or writes.
template <typename Inst>
mir::Access accessOf(Context& context, const Inst& inst, llvm::AtomicOrdering ordering,
                     const llvm::Value& moved) {
  mir::Access access{Align(inst.getAlign().value()), inst.isVolatile()};
  if (ordering == llvm::AtomicOrdering::NotAtomic) return access;
  if (access.align.bytes() < context.layouts.typeOf(moved.getType()).bytes()) {
    fail("an atomic access that is not aligned to its size is not supported");
  }
  access.ordering = orderingOf(ordering);
  access.scope = scopeOf(inst.getContext(), inst.getSyncScopeID());
  return access;
}

mir::Flagged compareExchange(Context& context, Value pointer, Value expected, Value replacement,
                             mir::Access access) {
  mir::Function& function = context.function();
  const mir::Flagged found{function.addValue(function.typeOf(expected)),
                           function.addValue(mir::s1)};
  const std::array<mir::Operand, 6> operands = {found.value, found.flag,  pointer,
                                                expected,    replacement, access};
  context.builder.emitInst(G_ATOMIC_CMPXCHG_WITH_SUCCESS, 2, operands);
  return found;
}

/// What an `atomicrmw` writes over `old`.
Value updated(mir::Builder& builder, Update::BinOp kind, Value old, Value operand) {
  using enum mir::Predicate;
  const auto apply = [&](mir::Opcode opcode) { return builder.binary(opcode, old, operand); };
  switch (kind) {
    case Update::And: return apply(G_AND);
    case Update::Or: return apply(G_OR);
    case Update::Xor: return apply(G_XOR);
    case Update::Max: return apply(G_SMAX);
    case Update::Min: return apply(G_SMIN);
    case Update::UMax: return apply(G_UMAX);
    case Update::UMin: return apply(G_UMIN);
    case Update::FAdd: return apply(G_FADD);
    case Update::FSub: return apply(G_FSUB);
    case Update::FMax: return apply(G_FMAXNUM);
    case Update::FMin: return apply(G_FMINNUM);
#if LLVM_VERSION_MAJOR >= 21
    case Update::FMaximum: return apply(G_FMAXIMUM);
    case Update::FMinimum: return apply(G_FMINIMUM);
#endif
    case Update::Nand: return builder.binary(G_XOR, apply(G_AND), -1);
#if LLVM_VERSION_MAJOR >= 20
    case Update::USubSat: return apply(G_USUBSAT);
    case Update::USubCond: {
      const Value fits = builder.compare(Uge, old, operand);
      return builder.select(fits, apply(G_SUB), old);
    }
#endif
    case Update::UIncWrap: {
      const Value next = builder.binary(G_ADD, old, 1);
      const Value zero = builder.constant(builder.typeOf(old), 0);
      return builder.select(builder.compare(Uge, old, operand), zero, next);
    }
    case Update::UDecWrap: {
      // Zero wraps to the largest number, so one compare finds it and all above the limit.
      const Value next = builder.binary(G_ADD, old, -1);
      return builder.select(builder.compare(Uge, next, operand), operand, next);
    }
    default: fail("this atomic operation is not supported");
  }
}

/// The updates that a GPU does in one instruction, and a CPU in a loop.
std::optional<mir::Opcode> gpuOpcodeFor(Update::BinOp kind) {
  switch (kind) {
    case Update::And: return G_ATOMICRMW_AND;
    case Update::Or: return G_ATOMICRMW_OR;
    case Update::Xor: return G_ATOMICRMW_XOR;
    case Update::Min: return G_ATOMICRMW_MIN;
    case Update::UMin: return G_ATOMICRMW_UMIN;
    case Update::Max: return G_ATOMICRMW_MAX;
    case Update::UMax: return G_ATOMICRMW_UMAX;
    default: return std::nullopt;
  }
}

Value updateInLoop(Context& context, Update::BinOp kind, Value pointer, Value operand,
                   mir::Access access) {
  mir::FunctionBuilder& builder = context.builder;
  const Type type = builder.typeOf(operand);
  const Type bits = Type::scalar(type.bits());
  mir::Access firstLook = access;
  firstLook.ordering = mir::Ordering::Monotonic;
  const Value first = builder.load(bits, pointer, firstLook);
  const mir::BlockId before = builder.block();
  const mir::BlockId retry = builder.addBlock();
  const mir::BlockId after = builder.addBlock();
  builder.jump(retry);

  builder.setBlock(retry);
  const Value expected = builder.phi(bits);
  const Value old = context.reinterpret(type, expected);
  const Value replacement = context.reinterpret(bits, updated(builder, kind, old, operand));
  const mir::Flagged found = compareExchange(context, pointer, expected, replacement, access);
  builder.addPhiInput(expected, before, first);
  builder.addPhiInput(expected, retry, found.value);
  constexpr uint32_t kSuccessesForEachRetry = 16;
  builder.branch(found.flag, after, retry, kSuccessesForEachRetry, 1);
  builder.setBlock(after);
  return old;
}

}  // namespace

// The constant part comes last, where the selector can fold it into an address.
Value translateAddress(Context& context, const llvm::User& getElementPtr) {
  mir::Builder& builder = context.builder;
  const auto& address = llvm::cast<llvm::GEPOperator>(getElementPtr);
  Value pointer = context.valueOf(address.getPointerOperand());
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
  return builder.pointerAdd(pointer, static_cast<int64_t>(offset));
}

void translateAlloca(Context& context, const llvm::AllocaInst& alloca) {
  mir::FunctionAttributes& attributes = context.function().attributes;
  // After longjmp a variable must hold what was last stored, which SSA form cannot say.
  if (attributes.optimize && !attributes.callsReturnsTwice) {
    if (const Type type = variableTypeOf(context, alloca))
      return context.bindVariable(&alloca, type);
  }
  mir::Builder& builder = context.builder;
  const Type pointer = context.function().machine().stackPointer;
  if (context.layouts.typeOf(alloca.getType()) != pointer) {
    fail("an alloca outside address space ", pointer.addressSpace(), " is not supported");
  }
  const uint64_t elementSize = context.layouts.of(alloca.getAllocatedType()).size;
  const Align align(alloca.getAlign().value());
  if (!fitsInt32(static_cast<int64_t>(align.bytes()))) fail("the alignment is too large");

  if (alloca.isStaticAlloca()) {
    const uint64_t count = llvm::cast<llvm::ConstantInt>(alloca.getArraySize())->getLimitedValue();
    const uint64_t size = llvm::SaturatingMultiply(count, elementSize);
    if (size > INT32_MAX) fail("an alloca is larger than 2 GiB");
    return context.bind(&alloca, builder.stackAllocate(size, align));
  }
  attributes.keepsFramePointer = true;
  const Value count = builder.resize(G_ZEXT, mir::s64, context.valueOf(alloca.getArraySize()));
  const Value size = builder.binary(G_MUL, count, static_cast<int64_t>(elementSize));
  context.bind(&alloca,
               builder.emit(G_DYN_STACKALLOC, pointer, {size, mir::Operand::ofImm(align.bytes())}));
}

Binding translateSpaceCast(Context& context, const llvm::Instruction& cast) {
  const Binding source = context.bindingOf(cast.getOperand(0));
  if (source.is(Binding::Kind::Variable)) return source;
  return translateOperation(context, cast, cast.getOpcode());
}

void translateLoad(Context& context, const llvm::LoadInst& load) {
  mir::FunctionBuilder& builder = context.builder;
  const Binding place = context.bindingOf(load.getPointerOperand());
  const Layout& layout = context.layouts.of(load.getType());
  if (place.is(Binding::Kind::Variable)) {
    const Value held = builder.read(context.promoted(place).variable);
    return context.bind(&load, context.reinterpret(layout.type, held));
  }
  const mir::Access access = accessOf(context, load, load.getOrdering(), load);
  if (layout.type) return context.bind(&load, builder.load(layout.type, place.value(), access));

  const std::span<const Leaf> leaves = context.layouts.leavesOf(layout);
  const std::span<Value> results = context.allocate(leaves.size());
  std::ranges::transform(leaves, results.begin(), [&](const Leaf& leaf) {
    const Value pointer = builder.pointerAdd(place.value(), static_cast<int64_t>(leaf.offset));
    return builder.load(leaf.type, pointer, access.atOffset(leaf.offset));
  });
  context.bindLeaves(&load, results);
}

void translateStore(Context& context, const llvm::StoreInst& store) {
  mir::FunctionBuilder& builder = context.builder;
  const llvm::Value& source = *store.getValueOperand();
  const Binding stored = context.bindingOf(&source);
  const Binding place = context.bindingOf(store.getPointerOperand());
  if (place.is(Binding::Kind::Variable)) {
    const Promoted& promoted = context.promoted(place);
    return builder.write(promoted.variable, context.reinterpret(promoted.type, stored.value()));
  }
  const mir::Access access = accessOf(context, store, store.getOrdering(), source);
  if (stored.is(Binding::Kind::Single)) return builder.store(stored.value(), place.value(), access);

  const Value* next = context.leavesOf(stored).data();
  for (const Leaf& leaf : context.layouts.leavesOf(context.layouts.of(source.getType()))) {
    const Value pointer = builder.pointerAdd(place.value(), static_cast<int64_t>(leaf.offset));
    builder.store(*next++, pointer, access.atOffset(leaf.offset));
  }
}

void translateFence(Context& context, const llvm::FenceInst& fence) {
  const mir::Access access{.ordering = orderingOf(fence.getOrdering()),
                           .scope = scopeOf(fence.getContext(), fence.getSyncScopeID())};
  context.builder.emitEffect(G_FENCE, {access});
}

void translateCompareExchange(Context& context, const llvm::AtomicCmpXchgInst& exchange) {
  const Value pointer = context.valueOf(exchange.getPointerOperand());
  const Value expected = context.valueOf(exchange.getCompareOperand());
  const Value replacement = context.valueOf(exchange.getNewValOperand());
  const mir::Flagged found = compareExchange(
      context, pointer, expected, replacement,
      accessOf(context, exchange, exchange.getMergedOrdering(), *exchange.getCompareOperand()));
  context.bindPair(&exchange, found.value, found.flag);
}

Value translateAtomicUpdate(Context& context, const Update& update) {
  mir::Builder& builder = context.builder;
  const Value pointer = context.valueOf(update.getPointerOperand());
  const Value operand = context.valueOf(update.getValOperand());
  const Type type = builder.typeOf(operand);
  const mir::Access access = accessOf(context, update, update.getOrdering(), update);
  switch (update.getOperation()) {
    case Update::Xchg: return builder.emit(G_ATOMICRMW_XCHG, type, {pointer, operand, access});
    case Update::Add: return builder.emit(G_ATOMICRMW_ADD, type, {pointer, operand, access});
    case Update::Sub: {
      const Value negated = builder.binary(G_SUB, context.zero(type), operand);
      return builder.emit(G_ATOMICRMW_ADD, type, {pointer, negated, access});
    }
    default: break;
  }
  if (const auto opcode = gpuOpcodeFor(update.getOperation());
      opcode && context.function().machine().isGpu()) {
    return builder.emit(*opcode, type, {pointer, operand, access});
  }
  checkFloatFormat(update);
  return updateInLoop(context, update.getOperation(), pointer, operand, access);
}

Value translateNextArgument(Context& context, const llvm::Instruction& vaArg) {
  const Layout& layout = context.layouts.of(vaArg.getType());
  return context.builder.emit(
      G_VAARG, Layouts::typeOf(layout),
      {context.valueOf(vaArg.getOperand(0)), mir::Operand::ofImm(layout.isFloat ? 1 : 0)});
}

}  // namespace lathe::jit::translate
