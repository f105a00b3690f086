#include "mir/function.h"

#include <algorithm>

#include "mir/inline_asm.h"
#include "support/error.h"

namespace lathe::mir {

static_assert(G_CONSTANT == 0 && G_FCONSTANT == 1, "Function::isConstant relies on the order");

void Function::reset(const Module& owner, SymbolId name, SignatureId type) {
  module_ = &owner;
  symbol = name;
  signature = type;
  attributes = {};
  stage = Stage::Translate;
  hasRoughEstimates = false;
  noteChangedEdges();
  arena_.reset();
  values.clear();
  insts.clear();
  blocks.clear();
  loops.clear();
  slots.clear();
  literals.clear();
  deadLabels.clear();
  savedRegisters = {};
  gpuInputsRead = {};
  personality = {};
  caughtTypes.clear();
  assumedZeroExtended.clear();
  debug.reset();
  librarySymbols_.clear();
  signatures_.clear();
  inlineAsms_.clear();
}

bool Function::hasSymbol(SymbolId id) const {
  return isLocal(id) ? id.index() - kFirstLocalIndex < librarySymbols_.size()
                     : module_->symbols().contains(id);
}

bool Function::hasSignature(SignatureId id) const {
  return isLocal(id) ? signatures_.contains(SignatureId(id.index() - kFirstLocalIndex))
                     : module_->hasSignature(id);
}

SymbolId Function::librarySymbol(std::string_view name, SymbolKind kind) {
  const size_t at =
      std::ranges::find(librarySymbols_, name, &Symbol::name) - librarySymbols_.begin();
  if (at == librarySymbols_.size()) librarySymbols_.push_back({arena_.copy(name), kind});
  return SymbolId(kFirstLocalIndex + at);
}

AsmId Function::addInlineAsm(const InlineAsm& assembly) {
  return inlineAsms_.add(std::make_shared<const InlineAsm>(assembly));
}

void Function::refuseOperandCount() {
  fail("an instruction has more than ", Inst::kMaxDefs, " results or ", Inst::kMaxOperands,
       " operands");
}

Value Function::addRematerializable(Opcode opcode, Type type, std::span<const Operand> inputs,
                                    unsigned variant) {
  const InstId id = allocateInst(opcode, 1, inputs.size() + 1, variant);
  Operand* next = insts[id].first;
  const Value value =
      values.add({.type = type, .def = id, .opcode = opcode, .isRematerializable = true});
  std::construct_at(next++, value);
  for (const Operand input : inputs) {
    std::construct_at(next++, input);
    if (input.isValue()) ++values[input.value()].uses;
  }
  return value;
}

Value& Function::recentLeaf(Type type, uint64_t key) {
  const uint64_t hash = (key + (uint64_t{type.raw()} << 40)) * 0x9e3779b97f4a7c15;
  if (!recentLeaves_) [[unlikely]]
    recentLeaves_ = std::make_unique<decltype(recentLeaves_)::element_type>();
  return (*recentLeaves_)[hash >> (64 - kRecentLeavesLog2)];
}

Value Function::leaf(Opcode opcode, Type type, uint64_t key,
                     std::initializer_list<Operand> inputs) {
  Value& recent = recentLeaf(type, key);
  if (values.contains(recent)) {
    const ValueInfo& known = values[recent];
    if (known.opcode == opcode && known.type == type && known.isRematerializable &&
        std::equal(inputs.begin(), inputs.end(), insts[known.def].first + 1)) {
      return recent;
    }
  }
  return recent = addRematerializable(opcode, type, inputs);
}

Value Function::constant(Type type, int64_t bits, Opcode opcode) {
  bits = signExtend(static_cast<uint64_t>(bits), type.elementBits());
  const auto key = static_cast<uint64_t>(bits);
  if (fitsInt32(bits)) return leaf(opcode, type, key, {Operand::ofImm(static_cast<int32_t>(bits))});

  Value& recent = recentLeaf(type, key);
  if (values.contains(recent) && values[recent].opcode == opcode && typeOf(recent) == type &&
      constantOf(recent) == bits) {
    return recent;
  }
  const Operand literal = number(bits);
  return recent = addRematerializable(opcode, type, {&literal, 1});
}

Value Function::constant(Type type, std::span<const uint64_t> words, Opcode opcode) {
  size_t count = (type.bits() + 63) / 64;
  uint64_t* kept = arena_.allocate<uint64_t>(count);
  for (size_t at = 0; at < count; ++at) kept[at] = at < words.size() ? words[at] : 0;
  kept[count - 1] = signExtend(kept[count - 1], type.bits() - 64 * (count - 1));
  const auto signOf = [](uint64_t word) {
    return static_cast<uint64_t>(signExtend(word >> 63, 1));
  };
  while (count > 1 && kept[count - 1] == signOf(kept[count - 2])) --count;

  if (count == 1) return constant(type, static_cast<int64_t>(kept[0]), opcode);
  const Operand literal = literals.add({kept, count});
  return addRematerializable(opcode, type, {&literal, 1});
}

Value Function::undefined(Type type) { return leaf(G_IMPLICIT_DEF, type, 0x5555'5555, {}); }

Value Function::addressOf(SymbolId target, int32_t offset, Type type) {
  const uint64_t key = (uint64_t{target.index()} << 20 | 1 << 19) + offset;
  return leaf(G_GLOBAL_VALUE, type, key, {target, Operand::ofImm(offset)});
}

Value Function::addressOf(SlotId slot, int32_t offset, Type type) {
  const uint64_t key = (uint64_t{slot.index()} << 20 | 1 << 18) + offset;
  return leaf(G_FRAME_INDEX, type, key, {slot, Operand::ofImm(offset)});
}

uint64_t Function::constantWord(Value value, size_t index) const {
  const Operand bits = defOf(value).input(0);
  if (bits.is(OperandKind::Imm)) return int64_t{bits.imm()} >> (index == 0 ? 0 : 63);
  const std::span<const uint64_t> words = literals[bits.literal()];
  return index < words.size() ? words[index] : static_cast<int64_t>(words.back()) >> 63;
}

Operand Function::number(int64_t bits) {
  if (fitsInt32(bits)) return Operand::ofImm(static_cast<int32_t>(bits));
  const auto word = static_cast<uint64_t>(bits);
  return addLiteral({&word, 1});
}

std::span<const InstId> Function::phisOf(BlockId block) const {
  const List<InstId>& list = blocks[block].insts;
  size_t count = 0;
  while (count < list.size() && insts[list[count]].opcode == G_PHI) ++count;
  return list.span().first(count);
}

void Function::addEdge(BlockId from, BlockId to, float probability) {
  noteChangedEdges();
  List<Edge>& successors = blocks[from].successors;
  List<Edge>& predecessors = blocks[to].predecessors;
  const uint32_t place = successors.size();
  successors.append(arena_, {to, predecessors.size(), probability});
  predecessors.append(arena_, {from, place});
}

int32_t Function::selectorFor(SymbolId type) {
  auto found = std::ranges::find(caughtTypes, type);
  if (found == caughtTypes.end()) found = caughtTypes.insert(found, type);
  return static_cast<int32_t>(found - caughtTypes.begin() + 1);
}

}  // namespace lathe::mir
