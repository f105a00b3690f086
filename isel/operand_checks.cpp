#include "isel/operand_checks.h"

#include <algorithm>

#include "mir/text.h"
#include "support/error.h"

namespace lathe::isel {

using namespace mir;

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
    case 'r': return is(0, Reg) ? 1 : 0;
    case 's': return is(0, Slot) ? 1 : 0;
    case 'g': return is(0, Symbol) ? 1 : 0;
    case 'i': return is(0, Imm) ? 1 : 0;
    case 'n': return is(0, Imm, Literal) ? 1 : 0;
    case 'k': return is(0, Keyword) ? 1 : 0;
    case 'a': return is(0, Address) && is(1, Reg, Slot) ? 3 : lengthOf('d', rest);
    case 'b': return is(0, Address) && is(1, Reg) ? 3 : 0;
    case 'd': return is(0, Address) && !is(1, None) && is(2, None) ? 3 : 0;
    case 'm': return is(0, Reg, Slot) ? 1 : lengthOf('a', rest);
    case 'p': return either('m', 'i');
    case 'o': return is(0, Reg) && is(1, Keyword) && is(2, Imm) ? 3 : either('r', 'n');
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

bool fitsShape(Inst inst, const OperandShape& shape, size_t successors) {
  if (!fitsAnAlternative(inst, shape.operands) || successors < shape.successors) return false;
  return !shape.isTable || std::ranges::all_of(inst.inputs().subspan(1), [&](Operand entry) {
    return static_cast<uint32_t>(entry.imm()) < successors;
  });
}

}  // namespace

void checkOperands(const Function& function, OperandShape (*shapeOf)(Inst)) {
  for (const Block& block : function.blocks) {
    for (const InstId id : block.insts) {
      const Inst inst = function.insts[id];
      // The annotator checks the operands of the other generic opcodes as it reads them.
      if (isGeneric(inst.opcode) && inst.opcode != COPY) continue;
      if (!fitsShape(inst, shapeOf(inst), block.successors.size())) {
        fail("'", print(function, inst), "' has the wrong size, operands or successors");
      }
    }
  }
}

void refuseBank(const Machine& machine, Reg reg) {
  fail("an instruction has $", machine.registerNames[numberOf(reg)],
       " where it takes a register of the other bank");
}

}  // namespace lathe::isel
