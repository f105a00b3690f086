#include "isel/amdgpu/loop_builder.h"

#include <array>
#include <vector>

#include "isel/amdgpu/intrinsics.h"

namespace lathe::amdgpu {

using namespace mir;

void LoopBuilder::begin(Function& function) {
  static_cast<Builder&>(*this) = Builder(function, Function::kEntry);
  variables_.begin(function);
  originalBlocks_ = function.blocks.size();
}

void LoopBuilder::finish() {
  if (function().blocks.size() == originalBlocks_) return;
  controlFlow_.run(function(), {.keepsValidOrder = false});
  variables_.resolve(controlFlow_);
}

Variable LoopBuilder::startWith(Value value) {
  const Variable variable = variables_.add(typeOf(value));
  write(variable, value);
  return variable;
}

BlockId LoopBuilder::enterNewBlock() {
  const BlockId next = function().addBlock();
  jump(next);
  setBlock(next);
  return next;
}

void LoopBuilder::jump(BlockId target) {
  emitEffect(G_BR, {});
  function().addEdge(block(), target);
}

void LoopBuilder::branch(Value condition, BlockId ifTrue, BlockId ifFalse) {
  emitEffect(G_BRCOND, {condition});
  function().addEdge(block(), ifTrue);
  function().addEdge(block(), ifFalse);
}

BlockId LoopBuilder::goOnIf(Value condition) {
  const BlockId next = function().addBlock();
  const BlockId otherwise = function().addBlock();
  branch(condition, next, otherwise);
  setBlock(next);
  return otherwise;
}

Value LoopBuilder::asFlat(Value pointer) {
  return typeOf(pointer) == p0 ? pointer : cast(G_ADDRSPACE_CAST, p0, pointer);
}

void LoopBuilder::buildBulkMemory(Inst inst) {
  const Value to = inst.use(0);
  const Value source = inst.use(1);
  const Value size = inst.use(2);
  const bool goesByWords =
      inst.access().align >= Align(4) && function().constantOf(size).value_or(1) % 4 == 0;
  const Type piece = goesByWords ? s32 : s8;
  const Access access = inst.access().atOffset(piece.bytes());
  Value goesDown;
  if (inst.opcode == G_MEMMOVE) {
    const Value flatTo = asFlat(to);
    goesDown = compare(Predicate::Ugt, flatTo, asFlat(source));
  }
  Value fill;
  if (inst.opcode == G_MEMSET) fill = binary(G_MUL, resize(G_ZEXT, piece, source), 0x0101'0101);
  const Variable done = startWith(constant(s64, 0));

  const BlockId header = enterNewBlock();
  const Value before = read(done);
  const BlockId after = goOnIf(compare(Predicate::Ne, before, size));
  const Value next = binary(G_ADD, before, piece.bytes());
  const Value offset = goesDown ? select(goesDown, binary(G_SUB, size, next), before) : before;
  const auto at = [&](Value pointer) {
    return pointerAdd(pointer, resize(G_ZEXT, Type::scalar(typeOf(pointer).bits()), offset));
  };
  const Value moved = fill ? fill : load(piece, at(source), access);
  store(moved, at(to), access);
  write(done, next);
  jump(header);
  setBlock(after);
}

// The call must stay inside the loop: after it, the lanes have come together again.
void LoopBuilder::buildIndirectCall(Inst call) {
  std::vector<Variable> kept;
  for (const Operand def : call.defs()) kept.push_back(startWith(undefined(typeOf(def.value()))));
  std::vector<Value> arguments;
  for (const Operand argument : call.inputs().subspan(2)) arguments.push_back(argument.value());

  const BlockId header = enterNewBlock();
  const Value callee = buildReadLane(*this, call.use(1));
  const Value isServed = compare(Predicate::Eq, call.use(1), callee);
  const BlockId latch = goOnIf(isServed);
  std::vector<Value> results(kept.size());
  Builder::call(call.input(0).signature(), callee, arguments, results);
  for (size_t at = 0; at < kept.size(); ++at) write(kept[at], results[at]);
  jump(latch);

  setBlock(latch);
  const BlockId after = function().addBlock();
  branch(isServed, after, header);
  setBlock(after);
  for (size_t at = 0; at < kept.size(); ++at) define(call.def(at), read(kept[at]));
}

/// What the instruction writes over `old`.
Value LoopBuilder::updated(Inst atomic, Value old) {
  const auto apply = [&](Opcode opcode) { return binary(opcode, old, atomic.use(1)); };
  switch (atomic.opcode) {
    case G_ATOMICRMW_XCHG: return atomic.use(1);
    case G_ATOMICRMW_ADD: return apply(G_ADD);
    case G_ATOMICRMW_AND: return apply(G_AND);
    case G_ATOMICRMW_OR: return apply(G_OR);
    case G_ATOMICRMW_XOR: return apply(G_XOR);
    case G_ATOMICRMW_MIN: return apply(G_SMIN);
    case G_ATOMICRMW_UMIN: return apply(G_UMIN);
    case G_ATOMICRMW_MAX: return apply(G_SMAX);
    case G_ATOMICRMW_UMAX: return apply(G_UMAX);
    default: return select(compare(Predicate::Eq, old, atomic.use(1)), atomic.use(2), old);
  }
}

void LoopBuilder::buildNarrowAtomic(Inst atomic) {
  const Type type = typeOf(atomic.def());
  const Type pointer = typeOf(atomic.use(0));
  const Type address = Type::scalar(pointer.bits());
  const Value word = emit(G_PTRMASK, pointer, {atomic.use(0), constant(address, -4)});
  const Value low = resize(G_ZEXT, s32, cast(G_PTRTOINT, address, atomic.use(0)));
  const Value shift = binary(G_SHL, binary(G_AND, low, 3), 3);
  Access access = atomic.access();
  access.align = Align(4);
  const Variable seen = startWith(
      load(s32, word, {access.align, access.isVolatile, Ordering::Monotonic, access.scope}));

  const BlockId header = enterNewBlock();
  const Value before = read(seen);
  const Value old = resize(G_ZEXT, type, binary(G_LSHR, before, shift));
  const Value change = resize(G_ZEXT, s32, binary(G_XOR, updated(atomic, old), old));
  const Value changed = binary(G_XOR, before, binary(G_SHL, change, shift));
  const Flagged found = {function().addValue(s32), function().addValue(s1)};
  emitInst(G_ATOMIC_CMPXCHG_WITH_SUCCESS, 2,
           std::array<Operand, 6>{found.value, found.flag, word, before, changed, access});
  write(seen, found.value);
  const BlockId after = function().addBlock();
  branch(found.flag, after, header);

  setBlock(after);
  define(atomic.def(), old);
  if (atomic.defCount == 2) define(atomic.def(1), compare(Predicate::Eq, old, atomic.use(1)));
}

void LoopBuilder::define(Value result, Value value) {
  emitInst(COPY, 1, std::array<Operand, 2>{result, value});
}

Value LoopBuilder::buildWaveMaximum(Value value) {
  const Variable greatest = startWith(buildReadLane(*this, value));
  const BlockId header = enterNewBlock();
  const Value known = read(greatest);
  const Value above = buildBallot(*this, compare(Predicate::Ugt, value, known));
  const BlockId after = goOnIf(compare(Predicate::Ne, above, 0));
  write(greatest,
        buildReadLane(*this, value, resize(G_ZEXT, s32, unary(G_CTTZ_ZERO_UNDEF, above))));
  jump(header);
  setBlock(after);
  return known;
}

}  // namespace lathe::amdgpu
