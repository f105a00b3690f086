// Inline assembly: its text, or a callback that gives its bytes, and what its constraints ask of
// each operand. Constraints are written as in LLVM IR, such as "=r,0,ri,~{rdx}".
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "mir/instruction.h"

namespace lathe::mir {

/// What the codes of one constraint allow, taken together.
struct AsmChoices {
  /// None if no register will do.
  Bank bank = Bank::None;
  /// Empty for any of the bank.
  RegSet among;
  bool memory = false;
  bool symbol = false;
  /// The numbers that need no register. If no register will do, the assembler judges any other.
  int64_t least = 1;
  int64_t most = 0;
  bool number = false;
  /// For a flag output, its condition among the machine's keywords.
  std::optional<uint8_t> condition;
  /// A register that is never allocated, such as the x87's. The operand has no value.
  std::string name;

  void allowNumbers(int64_t from, int64_t to) {
    number = true;
    least = from;
    most = to;
  }
};

struct AsmOperand : AsmChoices {
  bool isOutput = false;
  bool isEarly = false;
  /// Its value is the address of what the text sees.
  bool isIndirect = false;
  /// For an input, the output whose register it shares.
  std::optional<uint8_t> tiedTo;

  bool isResult() const { return isOutput && !isIndirect && name.empty(); }
  bool isArgument() const { return (!isOutput || isIndirect) && name.empty(); }
  /// Of its value.
  Bank valueBank() const { return isIndirect || bank == Bank::None ? Bank::Gpr : bank; }
};

/// Where the allocator has put an operand.
struct AsmPlace {
  enum class Kind : uint8_t { Nowhere, Register, Memory, Number, Symbol };

  Kind kind = Kind::Nowhere;
  /// For memory, the base.
  Reg reg = Reg::None;
  /// Of a value in a register.
  unsigned bytes = 0;
  /// For memory or a symbol, the offset.
  int64_t number = 0;
  SymbolId symbol;
};

struct InlineAsm {
  /// Fails for constraints that the machine does not know.
  InlineAsm(const Machine& machine, std::string text, std::string constraints);

  const AsmOperand& result(size_t index) const { return operands[results[index]]; }
  const AsmOperand& argument(size_t index) const { return operands[arguments[index]]; }

  std::string text;
  std::string constraints;
  bool isIntel = false;
  /// If it is set, it stands for the text. It gets a place for each operand.
  std::function<std::vector<uint8_t>(std::span<const AsmPlace>)> emit;

  /// In the order that the text numbers them.
  std::vector<AsmOperand> operands;
  /// Which of those are the instruction's results, and which its inputs.
  std::vector<uint8_t> results;
  std::vector<uint8_t> arguments;
  RegSet clobbers;
};

/// How a port reads constraints.
struct AsmSyntax {
  /// Any of a register's names; Reg::None if it is none that Lathe knows.
  Reg (*registerNamed)(std::string_view name) = nullptr;
  /// Adds what a code of the port's own allows. False if it has no such code.
  bool (*addCode)(std::string_view code, AsmChoices& choices) = nullptr;
  /// The machine's keyword for what follows "@cc".
  std::string_view (*conditionNamed)(std::string_view name) = nullptr;
  /// A memory operand has room for any offset from its base.
  bool takesAnyOffset = false;
  /// Encodes a move. Only with this may an operand name a register that is never allocated.
  void (*appendMove)(Reg to, Reg from, std::vector<uint8_t>& code) = nullptr;
  /// Names for a register's upper bits. They may be clobbered, but no value is ever there.
  std::span<const std::string_view> upperParts;
};

}  // namespace lathe::mir
