// Atomic accesses to 128 bits on a CPU: intrinsics on pairs of words, or calls to libatomic where
// the CPU has no instruction. All but a plain load are sequentially consistent.
#include "isel/legalize/actions.h"

namespace lathe::isel {

using namespace mir;

namespace {

class PairAccess {
 public:
  PairAccess(Rewriter& r, Value pointer)
      : r_(r), pointer_(pointer), isNative_(r.rules().pairAtomics.isNative) {}

  Value load(Access access) {
    if (!isNative_) return callLibrary(r_, "__atomic_load_16", {s128}, {{pointer_}, {order()}});
    const PairAtomicRules::Load way = r_.rules().pairAtomics.load;
    if (way == PairAtomicRules::Load::BetweenBarriers) return loadBetweenBarriers(access);
    if (way == PairAtomicRules::Load::Vector && !r_.function().attributes.noImplicitFloat)
      return onPair("atomic.load_pair", {pointer_});
    // No instruction only reads 128 bits at once, so this writes back what it finds.
    return compareExchange(r_.constant(s128, 0), r_.constant(s128, 0)).value;
  }

  Value update(bool adds, Value operand) {
    if (!isNative_) {
      return callLibrary(r_, adds ? "__atomic_fetch_add_16" : "__atomic_exchange_16", {s128},
                         {{pointer_}, {operand}, {order()}});
    }
    const auto [low, high] = r_.halvesOf(operand);
    return onPair(adds ? "atomic.add_pair" : "atomic.swap_pair", {pointer_, low, high});
  }

  Outcome compareExchange(Value expected, Value replacement) {
    Value old;
    if (isNative_) {
      const Halves before = r_.halvesOf(expected);
      const Halves after = r_.halvesOf(replacement);
      old = onPair("atomic.compare_exchange_pair",
                   {pointer_, before.low, before.high, after.low, after.high});
    } else {
      const Value cell = r_.scratchSlot();
      r_.store(expected, cell, {Align(16)});
      callLibrary(r_, "__atomic_compare_exchange_16", {},
                  {{pointer_}, {cell}, {replacement}, {order()}, {order()}});
      old = r_.load(s128, cell, {Align(16)});
    }
    return {old, r_.compare(Predicate::Eq, old, expected)};
  }

 private:
  /// An `ldp` orders nothing. The `ldar` keeps it after an earlier `stlr`, and the fence keeps it
  /// before all that follows.
  Value loadBetweenBarriers(Access access) {
    if (access.ordering == Ordering::SeqCst) r_.load(s64, pointer_, access);
    const Value loaded = onPair("atomic.load_pair", {pointer_});
    if (access.ordering != Ordering::Monotonic) {
      const Operand acquire = Access{.ordering = Ordering::Acquire, .scope = access.scope};
      r_.emitLegal(G_FENCE, 0, {&acquire, 1});
    }
    return loaded;
  }

  Value order() { return r_.constant(s32, __ATOMIC_SEQ_CST); }
  Value onPair(std::string_view name, std::initializer_list<Value> inputs) {
    const std::span<const Value> old = callIntrinsic(r_, name, {s64, s64}, inputs);
    return r_.join(old[0], old[1]);
  }

  Rewriter& r_;
  Value pointer_;
  bool isNative_;
};

}  // namespace

Value lowerAtomic(Rewriter& r, Inst inst) {
  const Type type = r.typeOf(inst.first[0].value());
  const Value pointer = inst.first[inst.opcode == G_STORE ? 1 : inst.defCount].value();
  const Access access = inst.access();
  if (r.typeOf(pointer) != p0 || type.bits() > 128 || access.align.bytes() < type.bytes())
    r.refuse();
  if (type.isVector()) {
    const Type bits = Type::scalar(type.bits());
    if (inst.opcode == G_LOAD) return r.reinterpret(type, r.load(bits, pointer, access));
    if (inst.opcode != G_STORE) r.refuse();
    r.store(r.reinterpret(bits, inst.use(0)), pointer, access);
    return {};
  }
  if (type != s128) r.refuse();

  PairAccess pair(r, pointer);
  switch (inst.opcode) {
    case G_LOAD: return pair.load(access);
    case G_STORE: pair.update(/*adds=*/false, inst.use(0)); return {};
    case G_ATOMICRMW_XCHG:
    case G_ATOMICRMW_ADD: return pair.update(inst.opcode == G_ATOMICRMW_ADD, inst.use(1));
    case G_ATOMIC_CMPXCHG_WITH_SUCCESS: {
      const Outcome found = pair.compareExchange(inst.use(1), inst.use(2));
      r.replace(inst.def(1), found.flag);
      return found.value;
    }
    default: r.refuse();
  }
}

}  // namespace lathe::isel
