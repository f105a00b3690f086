// The builder's constants, addresses, memory accesses and calls.
#include "mir/build/builder.h"

#include <algorithm>
#include <bit>

#include "support/error.h"

namespace lathe::mir {
namespace {

/// Small code models leave this much room around a symbol for the addend of a relocation.
constexpr unsigned kGlobalOffsetBits = 25;

int64_t wrappingAdd(int64_t lhs, int64_t rhs) {
  return static_cast<int64_t>(static_cast<uint64_t>(lhs) + static_cast<uint64_t>(rhs));
}

Type offsetTypeFor(Type pointer) {
  return pointer.withElement(Type::scalar(pointer.elementBits()));
}

}  // namespace

Value Builder::constant(Type type, int64_t bits) {
  const Value element = function_->constant(type.element(), bits);
  return type.isVector() ? splat(type, element) : element;
}

Value Builder::floatConstant(Type type, double number) {
  assert(type.elementBits() == 32 || type.elementBits() == 64);
  const int64_t bits = type.elementBits() == 32 ? std::bit_cast<int32_t>(static_cast<float>(number))
                                                : std::bit_cast<int64_t>(number);
  return splat(type, function_->constant(type.element(), bits, G_FCONSTANT));
}

Value Builder::foldPointerAdd(Value pointer, int64_t offset) {
  if (offset == 0) return pointer;
  const Type type = typeOf(pointer);
  switch (opcodeOf(pointer)) {
    case G_CONSTANT: return constant(type, wrappingAdd(*function_->constantOf(pointer), offset));
    case G_GLOBAL_VALUE:
    case G_FRAME_INDEX: {
      const Inst address = function_->defOf(pointer);
      const int64_t sum = wrappingAdd(address.input(1).imm(), offset);
      if (address.opcode == G_FRAME_INDEX) {
        return fitsInt32(sum) ? function_->addressOf(address.input(0).slot(), sum, type) : Value();
      }
      if (!fitsSigned(sum, kGlobalOffsetBits) || !fitsSigned(-sum, kGlobalOffsetBits)) return {};
      return function_->addressOf(address.input(0).symbol(), sum, type);
    }
    case G_PTR_ADD: {
      const std::optional<int64_t> earlier = constantInputOf(G_PTR_ADD, pointer);
      if (!earlier) return {};
      const int64_t sum = wrappingAdd(*earlier, offset);
      if (!fitsInt32(sum)) return {};
      const Value base = function_->defOf(pointer).use(0);
      return sum == 0 ? base : emitFixed(G_PTR_ADD, type, base, constant(offsetTypeFor(type), sum));
    }
    default: return {};
  }
}

Value Builder::pointerAdd(Value pointer, Value offset) {
  if (const std::optional<int64_t> number = function_->constantOf(offset)) {
    if (const Value folded = foldPointerAdd(pointer, *number)) return folded;
  }
  return emitFixed(G_PTR_ADD, typeOf(pointer), pointer, offset);
}

Value Builder::pointerAdd(Value pointer, int64_t offset) {
  if (const Value folded = foldPointerAdd(pointer, offset)) return folded;
  const Type type = typeOf(pointer);
  return emitFixed(G_PTR_ADD, type, pointer, constant(offsetTypeFor(type), offset));
}

Value Builder::load(Type type, Value pointer, Access access) {
  return emitFixed(G_LOAD, type, pointer, access);
}

void Builder::store(Value value, Value pointer, Access access) {
  emitFixedEffect(G_STORE, value, pointer, access);
}

Value Builder::stackAllocate(uint64_t size, Align align) {
  const Align largest = function_->machine().largestSlotAlign;
  if (align <= largest) return function_->addressOf(function_->slots.add({size, align}));

  const uint64_t slack = align.bytes() - largest.bytes();
  if (size + slack < size) fail("a stack slot of ", size, " bytes is too large");
  const Value start = function_->addressOf(function_->slots.add({size + slack, largest}));
  const Value mask = constant(offsetTypeFor(typeOf(start)), -static_cast<int64_t>(align.bytes()));
  return emitFixed(G_PTRMASK, typeOf(start), pointerAdd(start, static_cast<int64_t>(slack)), mask);
}

void Builder::call(SignatureId signature, Value callee, std::span<const Value> arguments,
                   std::span<Value> results, CallKind kind) {
  const std::vector<Parameter>& returned = function_->signatureOf(signature).results;
  assert(results.size() == returned.size());
  const InstId id = append(G_CALL, results.size(), results.size() + 2 + arguments.size(),
                           static_cast<unsigned>(kind));
  const Inst inst = function_->insts[id];
  // The arguments go first, since the caller may keep them where it wants the results.
  std::ranges::copy(arguments, inst.inputs().begin() + 2);
  inst.input(0) = signature;
  inst.input(1) = callee;
  for (size_t at = 0; at < results.size(); ++at) {
    inst.defs()[at] = results[at] = function_->addValue(returned[at].type);
  }
  function_->link(id);
}

}  // namespace lathe::mir
