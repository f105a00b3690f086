// A body's loads and stores, its copies of blocks, and its atomics.

#include "jit/api/body.h"
#include "mir/build/atomic_updates.h"
#include "support/error.h"

namespace lathe::api {
namespace {

using enum mir::Opcode;

mir::Access atomicAccessTo(Type type, LatheOrdering ordering) {
  if (ordering > LATHE_SEQ_CST) fail("there is no ordering number ", ordering);
  if (!type.isInteger() && type != kPtr) fail("only integers and pointers are atomic, not ", type);
  const auto lowered =
      static_cast<mir::Ordering>(static_cast<unsigned>(mir::Ordering::Monotonic) + ordering);
  return {.align = Align(type.lowered().bytes()), .ordering = lowered};
}

mir::Opcode updateFor(LatheOp op, Type type) {
  const bool isSigned = type.kind() == Kind::Signed;
  if (type == kPtr) fail("a pointer can only be exchanged");
  switch (op) {
    case LATHE_ADD:
    case LATHE_SUB: return G_ATOMICRMW_ADD;
    case LATHE_AND: return G_ATOMICRMW_AND;
    case LATHE_OR: return G_ATOMICRMW_OR;
    case LATHE_XOR: return G_ATOMICRMW_XOR;
    case LATHE_MIN: return isSigned ? G_ATOMICRMW_MIN : G_ATOMICRMW_UMIN;
    case LATHE_MAX: return isSigned ? G_ATOMICRMW_MAX : G_ATOMICRMW_UMAX;
    default: fail("the operator cannot be atomic");
  }
}

}  // namespace

Type Body::storedTypeOf(LatheValue value) const {
  if (isLiteral(value)) fail("a literal has no size to store; make a constant of it");
  return ownTypeOf(value, "the value");
}

LatheValue Body::load(LatheType type, LatheValue address, int64_t offset) {
  startInstruction("load");
  const Type loaded = Type::ofValue(type);
  const mir::Value place = builder_.pointerAdd(use(address, kPtr, "the address"), offset);
  if (loaded.kind() != Kind::Bool)
    return define(builder_.load(loaded.lowered(), place, {}), loaded);
  const mir::Value bytes = builder_.load(loaded.withElement(kU8).lowered(), place, {});
  return define(builder_.compare(mir::Predicate::Ne, bytes, 0), loaded);
}

void Body::store(LatheValue value, LatheValue address, int64_t offset) {
  startInstruction("store");
  const Type type = storedTypeOf(value);
  mir::Value stored = use(value, type, "the value");
  if (type.kind() == Kind::Bool) stored = converted(stored, type, type.withElement(kU8));
  builder_.store(stored, builder_.pointerAdd(use(address, kPtr, "the address"), offset), {});
}

void Body::prefetch(LatheValue address) {
  constexpr int kForReading = 0;
  constexpr int kIntoAllCaches = 3;
  startInstruction("prefetch");
  builder_.emitEffect(G_PREFETCH,
                      {use(address, kPtr, "the address"), mir::Operand::ofImm(kForReading),
                       mir::Operand::ofImm(kIntoAllCaches)});
}

void Body::bulkMemory(mir::Opcode opcode, LatheValue to, LatheValue source, LatheValue size) {
  startInstruction(opcode == G_MEMSET   ? "fill bytes"
                   : opcode == G_MEMCPY ? "copy bytes"
                                        : "move bytes");
  const mir::Value target = use(to, kPtr, "the target");
  const mir::Value input = opcode == G_MEMSET
                               ? builder_.cast(G_TRUNC, mir::s8, useInteger(source, "the byte"))
                               : use(source, kPtr, "the source");
  builder_.emitEffect(opcode, {target, input, useInteger(size, "the size"), mir::Access()});
}

LatheValue Body::atomicLoad(LatheType type, LatheValue address, LatheOrdering ordering) {
  startInstruction("atomic load");
  const Type loaded = Type::ofValue(type);
  if (ordering == LATHE_RELEASE || ordering == LATHE_ACQ_REL) fail("a load cannot release");
  const mir::Access access = atomicAccessTo(loaded, ordering);
  return define(builder_.load(loaded.lowered(), use(address, kPtr, "the address"), access), loaded);
}

void Body::atomicStore(LatheValue value, LatheValue address, LatheOrdering ordering) {
  startInstruction("atomic store");
  const Type type = storedTypeOf(value);
  if (ordering == LATHE_ACQUIRE || ordering == LATHE_ACQ_REL) fail("a store cannot acquire");
  const mir::Value stored = use(value, type, "the value");
  builder_.store(stored, use(address, kPtr, "the address"), atomicAccessTo(type, ordering));
}

LatheValue Body::atomicUpdate(std::optional<LatheOp> op, LatheValue address, LatheValue value,
                              LatheOrdering ordering) {
  startInstruction(op ? "atomic update" : "atomic exchange");
  const Type type = storedTypeOf(value);
  const mir::Access access = atomicAccessTo(type, ordering);
  const mir::Opcode opcode = op ? updateFor(*op, type) : G_ATOMICRMW_XCHG;
  mir::Value input = use(value, type, "the value");
  if (op == LATHE_SUB) input = builder_.binary(G_SUB, builder_.constant(type.lowered(), 0), input);
  return define(
      builder_.emit(opcode, type.lowered(), {use(address, kPtr, "the address"), input, access}),
      type);
}

LatheFlagged Body::compareExchange(LatheValue address, LatheValue expected, LatheValue desired,
                                   LatheOrdering ordering) {
  startInstruction("compare exchange");
  const Type type = storedTypeOf(isLiteral(expected) ? desired : expected);
  const mir::Access access = atomicAccessTo(type, ordering);
  const mir::Value pointer = use(address, kPtr, "the address");
  const mir::Value old = use(expected, type, "the expected value");
  const mir::Flagged found =
      buildCompareExchange(builder_, pointer, old, use(desired, type, "the desired value"), access);
  return {define(found.value, type), define(found.flag, kBool)};
}

void Body::fence(LatheOrdering ordering) {
  startInstruction("fence");
  if (ordering != LATHE_RELAXED) builder_.emitEffect(G_FENCE, {atomicAccessTo(kU8, ordering)});
}

}  // namespace lathe::api
