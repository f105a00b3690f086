// Loads, stores, atomics and the stack. In LLVM's MIR the memory operand gives the size of an
// access, which may be less than that of its value.

#include <algorithm>
#include <bit>

#include "jit/llvm/import/scope.h"
#include "jit/llvm/translate/instructions/instructions.h"

namespace lathe::jit::llvm_mir {
namespace {

using mir::Ordering;
using mir::p0;
using mir::Shape;

constexpr auto kHints = std::to_array<std::string_view>(
    {"load", "store", "non-temporal", "dereferenceable", "invariant"});

/// LLVM numbers them from 0 in this order, which G_FENCE shows.
constexpr auto kOrderings = std::to_array<std::pair<std::string_view, Ordering>>({
    {"notatomic", Ordering::NotAtomic},
    {"unordered", Ordering::Monotonic},
    {"monotonic", Ordering::Monotonic},
    {"consume", Ordering::Acquire},
    {"acquire", Ordering::Acquire},
    {"release", Ordering::Release},
    {"acq_rel", Ordering::AcqRel},
    {"seq_cst", Ordering::SeqCst},
});

/// A compare-exchange has one ordering for success and one for failure.
Ordering strongerOf(Ordering first, Ordering second) {
  const auto [weaker, stronger] = std::minmax(first, second);
  return weaker == Ordering::Acquire && stronger == Ordering::Release ? Ordering::AcqRel : stronger;
}

struct MemoryOperand {
  mir::Access access;
  Type type;
};

MemoryOperand parseMemoryOperand(Text text) {
  const auto parts = splitList(argumentOf(text, ""));
  MemoryOperand memory;
  mir::Access& access = memory.access;
  for (Text words = parts.empty() ? "" : parts[0]; !memory.type;) {
    const Text word = takeWord(words);
    const auto* ordering = std::ranges::find(kOrderings, std::string_view(word),
                                             [](const auto& row) { return row.first; });
    if (word.starts_with("(")) {
      memory.type = parseType(argumentOf(word, ""));
    } else if (ordering != kOrderings.end()) {
      access.ordering = strongerOf(access.ordering, ordering->second);
    } else if (word == "volatile") {
      access.isVolatile = true;
    } else if (word == "syncscope(\"singlethread\")") {
      access.scope = mir::Scope::SingleThread;
    } else if (std::ranges::count(kHints, std::string_view(word)) == 0) {
      failExpecting("a memory access", word);
    }
  }
  uint32_t align = memory.type.bytes();
  for (const Text part : parts) {
    if (part.starts_with("align ")) align = numberAfter("align ", part);
  }
  access.align = Align(std::max(align, 1U));
  return memory;
}

MemoryOperand memoryOf(const Instruction& inst) {
  if (inst.memory.empty()) fail(inst.opcode.str(), " lacks its memory operand");
  return parseMemoryOperand(inst.memory);
}

/// The type that moves between memory and a value of `type`.
Type accessedType(const MemoryOperand& memory, Type type) {
  if (memory.type.bytes() >= type.bytes()) return type;
  if (!type.isScalar()) fail("only a scalar can be wider than its memory");
  return Type::scalar(8 * memory.type.bytes());
}

void importLoad(Scope& scope, const Instruction& inst, mir::Opcode extension) {
  inst.expectCounts(1, 1);
  const MemoryOperand memory = memoryOf(inst);
  const Type type = Scope::typeOf(inst.result());
  if (extension != G_ANYEXT && (!type.isScalar() || memory.type.bits() >= type.bits())) {
    fail(inst.opcode.str(), " needs a scalar that is wider than its memory");
  }
  const Type accessed =
      extension == G_ANYEXT ? accessedType(memory, type) : Type::scalar(memory.type.bits());
  const Value loaded = scope.builder.load(accessed, scope.use(inst.input(0), p0), memory.access);
  scope.define(inst.result(),
               accessed == type ? loaded : scope.builder.resize(extension, type, loaded));
}

void importStore(Scope& scope, const Instruction& inst) {
  inst.expectCounts(0, 2);
  const MemoryOperand memory = memoryOf(inst);
  const Value value = scope.use(inst.input(0));
  const Value pointer = scope.use(inst.input(1), p0);
  if (scope.builder.isUndefined(value) && memory.access.isPlain()) return;
  scope.builder.store(scope.fit(accessedType(memory, scope.builder.typeOf(value)), value), pointer,
                      memory.access);
}

void importBulk(Scope& scope, const Instruction& inst, mir::Opcode opcode) {
  const auto operands = splitList(inst.memory);
  mir::Access access;
  for (size_t at = 0; at < operands.size(); ++at) {
    const mir::Access each = parseMemoryOperand(operands[at]).access;
    access.align = at == 0 ? each.align : std::min(access.align, each.align);
    access.isVolatile |= each.isVolatile;
  }
  const Value size = scope.use(inst.input(2));
  if (!scope.builder.typeOf(size).isScalar()) failExpecting("a size", inst.input(2));
  const Value to = scope.use(inst.input(0));
  const Value source = scope.use(inst.input(1));
  const Value bytes = scope.builder.resize(G_ZEXT, mir::s64, size);
  scope.builder.emitEffect(opcode, {to, source, bytes, access});
}

void importUpdate(Scope& scope, const Instruction& inst, mir::Opcode opcode, bool negates = false) {
  inst.expectCounts(1, 2);
  const Type type = Scope::typeOf(inst.result());
  Value operand = scope.use(inst.input(1), type);
  if (negates) operand = scope.builder.binary(G_SUB, scope.builder.constant(type, 0), operand);
  scope.define(
      inst.result(),
      scope.builder.emit(opcode, type, {scope.use(inst.input(0)), operand, memoryOf(inst).access}));
}

void importCompareExchange(Scope& scope, const Instruction& inst) {
  inst.expectCounts(2, 3);
  const Value old = scope.function().addValue(Scope::typeOf(inst.result()));
  const Value flag = scope.function().addValue(mir::s1);
  const auto input = [&](size_t at) { return scope.use(inst.input(at)); };
  const std::array<mir::Operand, 6> operands = {old,      flag,     input(0),
                                                input(1), input(2), memoryOf(inst).access};
  scope.builder.emitInst(G_ATOMIC_CMPXCHG_WITH_SUCCESS, 2, operands);
  scope.define(inst.result(0), old);
  scope.define(inst.result(1), flag);
}

void importFence(Scope& scope, const Instruction& inst) {
  inst.expectCounts(0, 2);
  const auto ordering = static_cast<size_t>(inst.immediate(0));
  if (ordering >= kOrderings.size()) failExpecting("a memory ordering", inst.input(0));
  const mir::Access access{
      .ordering = kOrderings[ordering].second,
      .scope = inst.immediate(1) == 0 ? mir::Scope::SingleThread : mir::Scope::System};
  scope.builder.emitEffect(G_FENCE, {access});
}

void importPrefetch(Scope& scope, const Instruction& inst) {
  inst.expectCounts(0, 4);
  const bool isForData = inst.immediate(3) != 0;
  if (!isForData) return;
  scope.builder.emitEffect(G_PREFETCH,
                           {scope.use(inst.input(0)), mir::Operand::ofImm(inst.immediate(1)),
                            mir::Operand::ofImm(inst.immediate(2))});
}

void importStackChange(Scope& scope, const Instruction& inst, mir::Opcode opcode) {
  scope.function().attributes.keepsFramePointer = true;
  if (opcode == G_STACKRESTORE) return scope.builder.emitEffect(opcode, {scope.use(inst.input(0))});
  if (opcode == G_STACKSAVE) return scope.define(inst.result(), scope.builder.emit(opcode, p0, {}));
  const mir::Operand align = mir::Operand::ofImm(std::max(inst.immediate(1), 1));
  scope.define(inst.result(), scope.builder.emit(opcode, p0, {scope.use(inst.input(0)), align}));
}

bool importAs(Scope& scope, const Instruction& inst, mir::Opcode opcode) {
  switch (opcode) {
    case G_LOAD: importLoad(scope, inst, G_ANYEXT); break;
    case G_STORE: importStore(scope, inst); break;
    case G_MEMCPY:
    case G_MEMCPY_INLINE:
    case G_MEMMOVE:
    case G_MEMSET: importBulk(scope, inst, opcode); break;
    case G_ATOMIC_CMPXCHG_WITH_SUCCESS: importCompareExchange(scope, inst); break;
    case G_FENCE: importFence(scope, inst); break;
    case G_PREFETCH: importPrefetch(scope, inst); break;
    case G_DYN_STACKALLOC:
    case G_STACKSAVE:
    case G_STACKRESTORE: importStackChange(scope, inst, opcode); break;
    case G_VASTART: scope.builder.emitEffect(opcode, {scope.use(inst.input(0))}); break;
    default:
      if (mir::infoOf(opcode).shape != Shape::AtomicUpdate) return false;
      importUpdate(scope, inst, opcode);
  }
  return true;
}

}  // namespace

bool importMemoryAccess(Scope& scope, const Instruction& inst) {
  const mir::Opcode opcode = opcodeNamed(inst.opcode);
  if (opcode != mir::kNoOpcode) return importAs(scope, inst, opcode);
  if (inst.opcode == "G_SEXTLOAD" || inst.opcode == "G_ZEXTLOAD") {
    importLoad(scope, inst, inst.opcode == "G_SEXTLOAD" ? G_SEXT : G_ZEXT);
  } else if (inst.opcode == "G_ATOMICRMW_SUB") {
    importUpdate(scope, inst, G_ATOMICRMW_ADD, /*negates=*/true);
  } else if (inst.opcode == "LOAD_STACK_GUARD") {
    const Value guard = scope.addressOf("@__stack_chk_guard");
    scope.define(inst.result(),
                 scope.builder.load(Scope::typeOf(inst.result()), guard, {Align(8)}));
  } else {
    return false;
  }
  return true;
}

}  // namespace lathe::jit::llvm_mir
