// Atomic accesses and fences. What no instruction can do at once goes to libatomic, and an update
// that has no opcode becomes a loop around a compare-exchange.

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Instructions.h>

#include "jit/llvm/translate/bfloat.h"
#include "jit/llvm/translate/gpu.h"
#include "jit/llvm/translate/instructions.h"
#include "jit/llvm/translate/limits.h"

namespace lathe::jit::translate {
namespace {

using Update = llvm::AtomicRMWInst;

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

/// The memory that an atomic instruction accesses. A vector is accessed as an integer.
class Cell {
 public:
  template <typename Inst>
  Cell(Context& context, const Inst& inst, llvm::AtomicOrdering ordering, llvm::Type* held)
      : context_(context),
        builder_(context.builder),
        pointer_(context.valueOf(inst.getPointerOperand())),
        type_(context.layouts.typeOf(held)),
        access_{Align(inst.getAlign().value()), inst.isVolatile(), orderingOf(ordering),
                scopeOf(inst.getContext(), inst.getSyncScopeID())} {
    if (type_.bits() > mir::kMaxIntegerBits)
      fail("an atomic access has more than ", mir::kMaxIntegerBits, " bits");
    if (type_.isVector()) type_ = Type::scalar(type_.bits());
  }

  Type type() const { return type_; }
  bool needsLibrary() const { return access_.align.bytes() < type_.bytes() || type_.bits() > 128; }

  Value load() {
    if (!needsLibrary()) return builder_.load(type_, pointer_, access_);
    const Value found = allocate();
    callLibrary(context_, "__atomic_load", {}, {size(), pointer_, found, order()});
    return builder_.load(type_, found, kInTemporary);
  }

  void store(Value value) {
    if (!needsLibrary()) return builder_.store(value, pointer_, access_);
    callLibrary(context_, "__atomic_store", {}, {size(), pointer_, inTemporary(value), order()});
  }

  /// What a loop starts with. It may be torn, since a wrong guess only costs another round.
  Value guess() {
    mir::Access access = access_;
    const bool isCheap = !needsLibrary() && type_.bits() <= 64;
    access.ordering = isCheap ? mir::Ordering::Monotonic : mir::Ordering::NotAtomic;
    return builder_.load(type_, pointer_, access);
  }

  Value update(mir::Opcode opcode, Value operand) {
    return builder_.emit(opcode, type_, {pointer_, operand, access_});
  }

  mir::Flagged compareExchange(Value expected, Value replacement) {
    if (needsLibrary()) {
      const Value found = inTemporary(expected);
      const Value flag =
          callLibrary(context_, "__atomic_compare_exchange", mir::s1,
                      {size(), pointer_, found, inTemporary(replacement), order(), order()});
      return {builder_.load(type_, found, kInTemporary), flag};
    }
    mir::Function& function = context_.function();
    const mir::Flagged found{function.addValue(type_), function.addValue(mir::s1)};
    const std::array<mir::Operand, 6> operands = {found.value, found.flag,  pointer_,
                                                  expected,    replacement, access_};
    builder_.emitInst(G_ATOMIC_CMPXCHG_WITH_SUCCESS, 2, operands);
    return found;
  }

 private:
  static constexpr mir::Access kInTemporary = {Align(16)};

  Value size() { return builder_.constant(mir::s64, type_.bytes()); }
  Value order() { return builder_.constant(mir::s32, __ATOMIC_SEQ_CST); }
  Value allocate() { return builder_.stackAllocate(type_.bytes(), kInTemporary.align); }
  Value inTemporary(Value value) {
    const Value temporary = allocate();
    builder_.store(value, temporary, kInTemporary);
    return temporary;
  }

  Context& context_;
  mir::Builder& builder_;
  Value pointer_;
  Type type_;
  mir::Access access_;
};

/// What an `atomicrmw` writes over `old`.
Value updated(mir::Builder& builder, Update::BinOp kind, Value old, Value operand) {
  using enum mir::Predicate;
  const auto apply = [&](mir::Opcode opcode) { return builder.binary(opcode, old, operand); };
  switch (kind) {
    case Update::Xchg: return operand;
    case Update::Add: return apply(G_ADD);
    case Update::Sub: return apply(G_SUB);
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

std::optional<mir::Opcode> opcodeFor(Update::BinOp kind) {
  switch (kind) {
    case Update::Xchg: return G_ATOMICRMW_XCHG;
    case Update::Add:
    case Update::Sub: return G_ATOMICRMW_ADD;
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

Value updateInLoop(Context& context, const Update& update, Cell& cell) {
  mir::FunctionBuilder& builder = context.builder;
  const bool isSwap = update.getOperation() == Update::Xchg;
  const bool widens = isBfloat(update) && !isSwap;
  const Value given = context.valueOf(update.getValOperand());
  const Value operand = widens ? widenBfloat(builder, given) : given;
  const Value first = cell.guess();
  const mir::BlockId before = builder.block();
  const mir::BlockId retry = builder.addBlock();
  const mir::BlockId after = builder.addBlock();
  builder.jump(retry);

  builder.setBlock(retry);
  const Value expected = builder.phi(cell.type());
  const Value old = context.reinterpret(builder.typeOf(given), expected);
  Value next =
      updated(builder, update.getOperation(), widens ? widenBfloat(builder, old) : old, operand);
  if (widens) next = roundToBfloat(builder, next);
  const mir::Flagged found = cell.compareExchange(expected, context.reinterpret(cell.type(), next));
  builder.addPhiInput(expected, before, first);
  builder.addPhiInput(expected, retry, found.value);
  constexpr uint32_t kSuccessesForEachRetry = 16;
  builder.branch(found.flag, after, retry, kSuccessesForEachRetry, 1);
  builder.setBlock(after);
  return old;
}

}  // namespace

Value translateAtomicLoad(Context& context, const llvm::LoadInst& load) {
  Cell cell(context, load, load.getOrdering(), load.getType());
  return context.reinterpret(context.layouts.typeOf(load.getType()), cell.load());
}

void translateAtomicStore(Context& context, const llvm::StoreInst& store) {
  const llvm::Value* value = store.getValueOperand();
  Cell cell(context, store, store.getOrdering(), value->getType());
  cell.store(context.reinterpret(cell.type(), context.valueOf(value)));
}

void translateFence(Context& context, const llvm::FenceInst& fence) {
  const mir::Access access{.ordering = orderingOf(fence.getOrdering()),
                           .scope = scopeOf(fence.getContext(), fence.getSyncScopeID())};
  context.builder.emitEffect(G_FENCE, {access});
}

void translateCompareExchange(Context& context, const llvm::AtomicCmpXchgInst& exchange) {
  Cell cell(context, exchange, exchange.getMergedOrdering(),
            exchange.getCompareOperand()->getType());
  const Value expected = context.valueOf(exchange.getCompareOperand());
  const mir::Flagged found =
      cell.compareExchange(expected, context.valueOf(exchange.getNewValOperand()));
  context.bindPair(&exchange, found.value, found.flag);
}

Value translateAtomicUpdate(Context& context, const Update& update) {
  Cell cell(context, update, update.getOrdering(), update.getType());
  const std::optional<mir::Opcode> opcode = opcodeFor(update.getOperation());
  const unsigned widest = opcode == G_ATOMICRMW_XCHG || opcode == G_ATOMICRMW_ADD ? 128 : 64;
  if (!opcode || cell.needsLibrary() || cell.type().bits() > widest) {
    return updateInLoop(context, update, cell);
  }
  Value operand = context.valueOf(update.getValOperand());
  if (update.getOperation() == Update::Sub) {
    operand = context.builder.binary(G_SUB, context.zero(cell.type()), operand);
  }
  return cell.update(*opcode, operand);
}

}  // namespace lathe::jit::translate
