// Runs generic MIR on scalars of up to 128 bits, as an oracle for code that builds or rewrites it.
// An undefined value reads as 0, and G_FADD is a stand-in that only has to be repeatable.
#pragma once

#include <array>
#include <cstring>
#include <vector>

#include "mir/function.h"
#include "support/error.h"
#include "tests/unit/interpreter/lane.h"

namespace lathe::mir::test {

using Word = lathe::test::Bits;

inline Word cut(Word number, unsigned bits) { return number << (128 - bits) >> (128 - bits); }

inline Value constantOfWord(Function& function, Type type, Word number) {
  return function.constant(
      type, std::array{static_cast<uint64_t>(number), static_cast<uint64_t>(number >> 64)});
}

class Interpreter {
 public:
  explicit Interpreter(const Function& function) : function_(function) {
    values_.assign(function.values.size());
    for (const StackSlot& slot : function.slots) {
      slotAddresses_.add(memory.size() + slotBytes_.size());
      slotBytes_.resize(slotBytes_.size() + slot.size);
    }
  }

  /// Gives the first result, or 0. Fails on undefined behaviour.
  Word run(std::initializer_list<Word> arguments) {
    branchesTaken = 0;
    for (BlockId block = Function::kEntry;; ++branchesTaken) {
      for (const InstId id : function_.blocks[block].insts) execute(function_.insts[id], arguments);
      const Inst last = function_.terminatorOf(block);
      if (last.opcode == G_RETURN) return last.inputs().empty() ? 0 : get(last.use(0));
      block = follow(function_.blocks[block].successors[successorOf(block, last)]);
    }
  }

  /// A pointer is an index into this, or else into the slots that follow it.
  std::array<uint8_t, 256> memory{};
  unsigned branchesTaken = 0;

 private:
  unsigned bitsOf(Value value) const { return function_.typeOf(value).bits(); }
  void set(Value value, Word number) { values_[value] = cut(number, bitsOf(value)); }
  Word get(Value value) const {
    const Opcode opcode = function_.values[value].opcode;
    if (opcode == G_GLOBAL_VALUE) return function_.defOf(value).input(0).symbol().index();
    if (opcode == G_FRAME_INDEX) return slotAddresses_[function_.defOf(value).input(0).slot()];
    if (!function_.isConstant(value)) return values_[value];
    return cut(Word{function_.constantWord(value, 1)} << 64 | function_.constantWord(value, 0),
               bitsOf(value));
  }

  uint8_t* byteAt(Word pointer) {
    return pointer < memory.size() ? &memory[pointer] : &slotBytes_.at(pointer - memory.size());
  }

  size_t successorOf(BlockId block, Inst last) const {
    if (last.opcode == G_BRINDIRECT) {
      const List<Edge>& edges = function_.blocks[block].successors;
      for (size_t at = 0; at < edges.size(); ++at) {
        if (function_.blocks[edges[at].block].label.index() == get(last.use(0))) return at;
      }
    }
    if (last.opcode == G_BR) return 0;
    if (last.opcode == G_BRCOND) return get(last.use(0)) != 0 ? 0 : 1;
    if (last.opcode != G_BRJT || get(last.use(0)) >= last.inputs().size() - 1) fail("no way on");
    return last.input(1 + get(last.use(0))).imm();
  }

  BlockId follow(Edge edge) {
    const std::span<const InstId> phis = function_.phisOf(edge.block);
    std::vector<Word> incoming;
    for (const InstId id : phis) incoming.push_back(get(function_.insts[id].use(edge.peer)));
    for (size_t at = 0; at < phis.size(); ++at) set(function_.insts[phis[at]].def(), incoming[at]);
    return edge.block;
  }

  void execute(Inst inst, std::span<const Word> arguments) {
    if (inst.opcode == G_PHI || infoOf(inst.opcode).has(kTerminator)) return;
    if (inst.opcode == G_STORE) {
      const Word stored = get(inst.use(0));
      std::memcpy(byteAt(get(inst.use(1))), &stored, bitsOf(inst.use(0)) / 8);
      return;
    }
    for (size_t at = 0; at < inst.defCount; ++at) {
      set(inst.def(at), inst.opcode == G_PARAMETERS ? arguments[at] : resultOf(inst, at));
    }
  }

  Word resultOf(Inst inst, size_t at) {
    const unsigned bits = bitsOf(inst.def());
    const auto use = [&](size_t input) { return get(inst.use(input)); };
    Word result = 0;
    switch (inst.opcode) {
      case G_FADD: return use(0) * 3 + use(1);
      case G_UNMERGE_VALUES: return use(0) >> (at * bits);
      case G_MERGE_VALUES:
        for (size_t part = 0; part < inst.inputs().size(); ++part) {
          result |= use(part) << (part * bitsOf(inst.use(0)));
        }
        return result;
      case G_LOAD: std::memcpy(&result, byteAt(use(0)), bits / 8); return result;
      case G_ANYEXT:
      case G_BITCAST: return use(0);
      default: return evaluate(inst);
    }
  }

  Word evaluate(Inst inst) const {
    lathe::test::Step step = {inst.opcode, bitsOf(inst.def())};
    size_t count = 0;
    for (const Operand input : inst.inputs()) {
      if (input.is(OperandKind::Predicate)) step.predicate = input.predicate();
      if (!input.isValue()) continue;
      if (count == 0) step.inputWidth = bitsOf(input.value());
      step.in[count++] = get(input.value());
    }
    const lathe::test::Answer answer = lathe::test::evaluate(step);
    if (!answer) fail("the result is unspecified");
    return answer->value;
  }

  const Function& function_;
  Table<Value, Word> values_;
  Table<SlotId, size_t> slotAddresses_;
  std::vector<uint8_t> slotBytes_;
};

}  // namespace lathe::mir::test
