// Runs generic MIR on scalars of up to 128 bits, as an oracle for code that builds or rewrites it.
// An undefined value reads as 0, and G_FADD is a stand-in that only has to be repeatable.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "mir/function.h"
#include "support/error.h"

namespace lathe::mir::test {

__extension__ using Word = unsigned __int128;
__extension__ using SignedWord = __int128;

inline Word cut(Word number, unsigned bits) { return number << (128 - bits) >> (128 - bits); }
inline SignedWord asSigned(Word number, unsigned bits) {
  return static_cast<SignedWord>(number << (128 - bits)) >> (128 - bits);
}

inline Value constantOfWord(Function& function, Type type, Word number) {
  return function.constant(
      type, std::array{static_cast<uint64_t>(number), static_cast<uint64_t>(number >> 64)});
}

class Interpreter {
 public:
  explicit Interpreter(const Function& function) : function_(function) {
    values_.assign(function.values.size());
  }

  /// Gives the first result, or 0. Fails on undefined behaviour.
  Word run(std::initializer_list<Word> arguments) {
    branchesTaken = 0;
    for (BlockId block = Function::kEntry;; ++branchesTaken) {
      for (const InstId id : function_.blocks[block].insts) execute(function_.insts[id], arguments);
      const Inst last = function_.terminatorOf(block);
      if (last.opcode == G_RETURN) return last.inputs().empty() ? 0 : get(last.use(0));
      block = follow(function_.blocks[block].successors[successorOf(last)]);
    }
  }

  /// A pointer is an index into this.
  std::array<uint8_t, 256> memory{};
  unsigned branchesTaken = 0;

 private:
  unsigned bitsOf(Value value) const { return function_.typeOf(value).bits(); }
  void set(Value value, Word number) { values_[value] = cut(number, bitsOf(value)); }
  Word get(Value value) const {
    if (!function_.isConstant(value)) return values_[value];
    return cut(Word{function_.constantWord(value, 1)} << 64 | function_.constantWord(value, 0),
               bitsOf(value));
  }

  size_t successorOf(Inst last) const {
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
      std::memcpy(&memory.at(get(inst.use(1))), &stored, bitsOf(inst.use(0)) / 8);
      return;
    }
    for (size_t at = 0; at < inst.defCount; ++at) {
      set(inst.def(at), inst.opcode == G_PARAMETERS ? arguments[at] : resultOf(inst, at));
    }
  }

  Word resultOf(Inst inst, size_t at) const {
    const unsigned bits = bitsOf(inst.def());
    const auto use = [&](size_t input) { return get(inst.use(input)); };
    Word result = 0;
    switch (inst.opcode) {
      case G_ICMP: return holds(inst.input(0).predicate(), use(1), use(2), bitsOf(inst.use(1)));
      case G_SELECT: return use(0) != 0 ? use(1) : use(2);
      case G_SEXT: return asSigned(use(0), bitsOf(inst.use(0)));
      case G_UNMERGE_VALUES: return use(0) >> (at * bits);
      case G_MERGE_VALUES:
        for (size_t part = 0; part < inst.inputs().size(); ++part) {
          result |= use(part) << (part * bitsOf(inst.use(0)));
        }
        return result;
      case G_LOAD: std::memcpy(&result, &memory.at(use(0)), bits / 8); return result;
      default:
        return inst.inputs().size() == 1 ? use(0) : binary(inst.opcode, use(0), use(1), bits);
    }
  }

  static bool holds(Predicate predicate, Word lhs, Word rhs, unsigned bits) {
    if (lhs == rhs) return holdsFor(predicate, outcome::kEqual);
    const bool isLess = isSigned(predicate) ? asSigned(lhs, bits) < asSigned(rhs, bits) : lhs < rhs;
    return holdsFor(predicate, isLess ? outcome::kLess : outcome::kGreater);
  }

  static Word binary(Opcode opcode, Word lhs, Word rhs, unsigned bits) {
    const SignedWord left = asSigned(lhs, bits);
    const SignedWord right = asSigned(rhs, bits);
    const auto count = [&] { return rhs < bits ? rhs : (fail("shifted too far"), 0); };
    const auto divisor = [&] { return rhs != 0 ? rhs : (fail("divided by zero"), 0); };
    const auto signedDivisor = [&] {
      if (right == -1 && lhs == Word{1} << (bits - 1)) fail("the quotient overflows");
      return asSigned(divisor(), bits);
    };
    switch (opcode) {
      case G_PTR_ADD:
      case G_ADD: return lhs + rhs;
      case G_FADD: return lhs * 3 + rhs;
      case G_SUB: return lhs - rhs;
      case G_MUL: return lhs * rhs;
      case G_AND: return lhs & rhs;
      case G_OR: return lhs | rhs;
      case G_XOR: return lhs ^ rhs;
      case G_SHL: return lhs << count();
      case G_LSHR: return lhs >> count();
      case G_ASHR: return left >> count();
      case G_UDIV: return lhs / divisor();
      case G_UREM: return lhs % divisor();
      case G_SDIV: return left / signedDivisor();
      case G_SREM: return left % signedDivisor();
      case G_SMIN: return left < right ? lhs : rhs;
      case G_SMAX: return left > right ? lhs : rhs;
      case G_UMIN: return std::min(lhs, rhs);
      case G_UMAX: return std::max(lhs, rhs);
      default: fail("cannot interpret ", infoOf(opcode).name);
    }
  }

  const Function& function_;
  Table<Value, Word> values_;
};

}  // namespace lathe::mir::test
