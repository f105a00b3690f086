// Holds machine instructions to their rows, since an encoder takes their operands on trust.

#include <algorithm>

#include "mir/verifier/checks.h"

namespace lathe::mir::verifier {
namespace {

/// How many operands from the first on the letter stands for; 0 if they do not fit it.
size_t lengthOf(char letter, std::span<const Operand> rest) {
  using enum OperandKind;
  if (rest.empty()) return 0;
  const auto is = [&](size_t at, auto... kinds) {
    return at < rest.size() && (rest[at].is(kinds) || ...);
  };
  const auto either = [&](char first, char second) {
    return std::max(lengthOf(first, rest), lengthOf(second, rest));
  };
  switch (letter) {
    case 'r': return is(0, Value, Reg) ? 1 : 0;
    case 's': return is(0, Slot) ? 1 : 0;
    case 'g': return is(0, Symbol) ? 1 : 0;
    case 'i': return is(0, Imm) ? 1 : 0;
    case 'n': return is(0, Imm, Literal) ? 1 : 0;
    case 'k': return is(0, Keyword) ? 1 : 0;
    case 'a': return is(0, Address) && is(1, Value, Reg, Slot) ? 3 : lengthOf('d', rest);
    case 'b': return is(0, Address) && is(1, Value, Reg) ? 3 : 0;
    case 'd': return is(0, Address) && !is(1, None) && is(2, None) ? 3 : 0;
    case 'm': return is(0, Value, Reg, Slot) ? 1 : lengthOf('a', rest);
    case 'p': return either('m', 'i');
    case 'o': return is(0, Value, Reg) && is(1, Keyword) && is(2, Imm) ? 3 : either('r', 'n');
    default: return 1;
  }
}

bool fitLetters(std::span<const Operand> operands, std::string_view letters) {
  while (!letters.empty()) {
    const char suffix = letters.size() > 1 ? letters[1] : ' ';
    const bool isOptional = suffix == '?' || suffix == '*';
    size_t length = 0;
    do {
      length = lengthOf(letters[0], operands);
      operands = operands.subspan(length);
    } while (suffix == '*' && length != 0);
    if (length == 0 && !isOptional) return false;
    letters.remove_prefix(isOptional ? 2 : 1);
  }
  return operands.empty();
}

bool fitsAnAlternative(Inst inst, std::string_view alternatives) {
  const std::string_view first = alternatives.substr(0, alternatives.find('|'));
  const size_t middle = first.find('=');
  if (fitLetters(inst.defs(), first.substr(0, middle)) &&
      fitLetters(inst.inputs(), first.substr(middle + 1))) {
    return true;
  }
  return first != alternatives && fitsAnAlternative(inst, alternatives.substr(first.size() + 1));
}

bool fitsShape(Inst inst, std::string_view shape, size_t successors) {
  const size_t colon = shape.find(':');
  if (!fitsAnAlternative(inst, shape.substr(0, colon))) return false;
  if (colon == std::string_view::npos) return true;
  if (!shape.ends_with(":table")) return successors >= static_cast<size_t>(shape.back() - '0');
  return successors != 0 && std::ranges::all_of(inst.inputs().subspan(1), [&](Operand entry) {
           return static_cast<uint32_t>(entry.imm()) < successors;
         });
}

constexpr unsigned kRegisterBits = 64;

/// Finds out from the rows how many low bits of a general register can be set.
class ActiveBits {
 public:
  /// Definitions come before their uses, so however long a chain is, nothing recurses far.
  explicit ActiveBits(const Function& function) : function_(function) {
    known_.assign(function.values.size());
    for (const Block& block : function.blocks) {
      for (const InstId id : block.insts) {
        for (const Operand def : function.insts[id].defs()) {
          if (def.isValue()) known_[def.value()] = of(def.value());
        }
      }
    }
  }

  unsigned of(Value value) const {
    if (known_[value]) return *known_[value];
    const Inst def = function_.defOf(value);
    if (def.opcode == COPY) return ofInput(def, 0);
    if (isGeneric(def.opcode)) return kRegisterBits;
    const unsigned word = def.bytes() == 4 ? 32 : kRegisterBits;
    const auto input = [&](size_t at) { return std::min(word, ofInput(def, at)); };
    switch (function_.machine().operandShapes[def.opcode - kFirstMachineOpcode].upperBits) {
      case UpperBits::Junk: return kRegisterBits;
      case UpperBits::Sized: return 8 * def.bytes();
      case UpperBits::Int32: return 32;
      case UpperBits::Word: return word;
      case UpperBits::Field: return std::min<unsigned>(word, def.operands().back().imm());
      case UpperBits::PlacedField:
        return std::min<unsigned>(
            word, def.operands().end()[-2].imm() + int64_t{def.operands().back().imm()});
      case UpperBits::First: return input(0);
      case UpperBits::Narrowest:
        return def.bytes() < 4 ? kRegisterBits : std::min(input(0), input(1));
      case UpperBits::Widest: return std::max(input(0), input(def.inputs().size() > 1 ? 1 : 0));
      case UpperBits::Stepped: return std::min(word, std::max(input(0), input(1) + 1));
    }
    return kRegisterBits;
  }

 private:
  unsigned ofInput(Inst inst, size_t at) const {
    using enum OperandKind;
    const std::span<const Operand> rest = inst.inputs().subspan(at);
    const bool isShifted = rest.size() > 2 && rest[1].is(Keyword) && rest[2].is(Imm);
    switch (isShifted ? None : rest[0].kind()) {
      case Value: return of(rest[0].value());
      case Reg: return rest[0].reg() == function_.machine().zeroRegister ? 0 : kRegisterBits;
      case Imm: return std::bit_width(static_cast<uint64_t>(rest[0].imm()));
      case Literal: return std::bit_width(function_.literals[rest[0].literal()][0]);
      default: return kRegisterBits;
    }
  }

  const Function& function_;
  Table<Value, std::optional<uint8_t>> known_;
};

}  // namespace

void checkRow(const Site& site) {
  const Machine& machine = site.function.machine();
  if (machine.operandShapes.empty()) return;
  const Inst inst = site.inst();
  const size_t successors = site.block ? site.function.blocks[site.block].successors.size() : 0;
  const bool hasShape =
      inst.opcode == COPY ||
      fitsShape(inst, machine.operandShapes[inst.opcode - kFirstMachineOpcode].operands,
                successors);
  site.require(hasShape && machine.fitsRow(inst), "it has the wrong size, operands or successors");
}

void checkZeroExtensions(const Function& function) {
  if (function.machine().operandShapes.empty()) return;
  if (function.assumedZeroExtended.empty()) return;
  const ActiveBits activeBits(function);
  for (const Value value : function.assumedZeroExtended) {
    const ValueInfo& info = function.values[value];
    // It was never selected: nothing needs it, or it is a cast of another that is listed.
    if (isGeneric(info.opcode) && info.opcode != COPY) continue;
    Site{function, BlockId(), info.def}.require(
        activeBits.of(value) <= info.type.bits(),
        "selection took its result to be zero-extended, which its row does not promise");
  }
}

}  // namespace lathe::mir::verifier
