// Atomic accesses and fences. What no instruction can do at once goes to libatomic.

#include <llvm/IR/Instructions.h>

#include "jit/llvm/translate/gpu.h"
#include "jit/llvm/translate/instructions/bfloat.h"
#include "jit/llvm/translate/instructions/instructions.h"
#include "jit/llvm/translate/limits.h"
#include "jit/llvm/versions.h"
#include "mir/build/atomic_updates.h"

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
                scopeOf(inst.getContext(), inst.getSyncScopeID())},
        flags_(context.function().machine().isGpu() ? memoryFlagsOf(inst) : 0) {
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
    const Value old = builder_.emit(opcode, builder_.typeOf(operand), {pointer_, operand, access_});
    builder_.latest().addFlags(flags_);
    return old;
  }

  mir::Flagged compareExchange(Value expected, Value replacement) {
    if (needsLibrary()) {
      const Value found = inTemporary(expected);
      const Value flag =
          callLibrary(context_, "__atomic_compare_exchange", mir::s1,
                      {size(), pointer_, found, inTemporary(replacement), order(), order()});
      return {builder_.load(type_, found, kInTemporary), flag};
    }
    const mir::Flagged found =
        buildCompareExchange(builder_, pointer_, expected, replacement, access_);
    builder_.latest().addFlags(flags_);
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
  uint8_t flags_;
};

/// A subtraction is an addition of the negated operand.
mir::Opcode opcodeFor(Update::BinOp kind) {
  switch (static_cast<unsigned>(kind)) {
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
    case Update::Nand: return G_ATOMICRMW_NAND;
    case Update::UIncWrap: return G_ATOMICRMW_UINC_WRAP;
    case Update::UDecWrap: return G_ATOMICRMW_UDEC_WRAP;
    case Update::FAdd: return G_ATOMICRMW_FADD;
    case Update::FSub: return G_ATOMICRMW_FSUB;
    case Update::FMax: return G_ATOMICRMW_FMAX;
    case Update::FMin: return G_ATOMICRMW_FMIN;
    case update::kUSubCond: return G_ATOMICRMW_USUB_COND;
    case update::kUSubSat: return G_ATOMICRMW_USUB_SAT;
    case update::kFMaximum: return G_ATOMICRMW_FMAXIMUM;
    case update::kFMinimum: return G_ATOMICRMW_FMINIMUM;
    default: fail("this atomic operation is not supported");
  }
}

/// For what MIR cannot say: an update of bfloats, or one that goes through libatomic.
Value updateInLoop(Context& context, const Update& update, Cell& cell, Value given) {
  mir::FunctionBuilder& builder = context.builder;
  const bool isSwap = update.getOperation() == Update::Xchg;
  const bool widens = isBfloat(update) && !isSwap;
  const Value operand = widens ? widenBfloat(builder, given) : given;
  const Value first = cell.guess();
  const mir::BlockId before = builder.block();
  const mir::BlockId retry = builder.addBlock();
  const mir::BlockId after = builder.addBlock();
  builder.jump(retry);

  builder.setBlock(retry);
  const Value expected = builder.phi(cell.type());
  const Value old = context.reinterpret(builder.typeOf(given), expected);
  Value next = buildUpdate(builder, opcodeFor(update.getOperation()),
                           widens ? widenBfloat(builder, old) : old, operand);
  if (widens) next = roundToBfloat(builder, next);
  const mir::Flagged found = cell.compareExchange(expected, context.reinterpret(cell.type(), next));
  builder.addPhiInput(expected, before, first);
  builder.addPhiInput(expected, retry, found.value);
  builder.branchWithProbability(found.flag, after, retry, mir::kProbabilityOfExchange);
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
  const mir::Opcode opcode = opcodeFor(update.getOperation());
  Value operand = context.valueOf(update.getValOperand());
  const Type type = context.builder.typeOf(operand);
  if (update.getOperation() == Update::Sub)
    operand = context.builder.binary(G_SUB, context.zero(type), operand);
  if (cell.needsLibrary() || (isBfloat(update) && opcode != G_ATOMICRMW_XCHG))
    return updateInLoop(context, update, cell, operand);
  if (opcode != G_ATOMICRMW_XCHG) return cell.update(opcode, operand);
  return context.reinterpret(type, cell.update(opcode, context.reinterpret(cell.type(), operand)));
}

}  // namespace lathe::jit::translate
