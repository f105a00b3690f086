#include "mir/inline_asm.h"

#include <algorithm>
#include <charconv>

#include "support/error.h"

namespace lathe::mir {
namespace {

/// As in GCC, where an operand that is read and written counts twice.
constexpr size_t kMostOperands = 60;

bool consume(std::string_view& text, char prefix) {
  const bool isThere = text.starts_with(prefix);
  if (isThere) text.remove_prefix(1);
  return isThere;
}

/// A letter, a number, a name in braces, or two letters after '^'.
std::string_view takeCode(std::string_view& codes) {
  size_t length = 1;
  if (consume(codes, '^')) {
    length = 2;
  } else if (codes.starts_with('{')) {
    length = std::min(codes.find('}'), codes.size() - 1) + 1;
  } else if (codes[0] >= '0' && codes[0] <= '9') {
    length = codes.find_first_not_of("0123456789");
  }
  const std::string_view code = codes.substr(0, length);
  codes.remove_prefix(code.size());
  return code;
}

std::string_view withoutBraces(std::string_view code) {
  if (!code.starts_with('{') || !code.ends_with('}')) fail("'", code, "' is not a name in braces");
  return code.substr(1, code.size() - 2);
}

bool addNamed(const Machine& machine, std::string_view name, AsmChoices& choices) {
  if (name.starts_with("@cc")) {
    const auto found =
        std::ranges::find(machine.keywords, machine.asmSyntax->conditionNamed(name.substr(3)));
    choices.condition = found - machine.keywords.begin();
    return found != machine.keywords.end();
  }
  if (std::ranges::count(machine.asmSyntax->upperParts, name) != 0) return false;
  const Reg reg = machine.asmSyntax->registerNamed(name);
  for (const Bank bank : {Bank::Gpr, Bank::Fpr}) {
    if (reg == Reg::None || !machine.bank(bank).allocatable.contains(reg)) continue;
    choices.bank = bank;
    choices.among.insert(reg);
    return true;
  }
  return machine.asmSyntax->addCode(name, choices);
}

bool addCode(const Machine& machine, std::string_view code, AsmChoices& choices) {
  if (code.starts_with('{')) return addNamed(machine, withoutBraces(code), choices);
  const auto isOneOf = [&](std::string_view letters) {
    return code.size() == 1 && letters.find(code[0]) != std::string_view::npos;
  };
  if (isOneOf("rgXp") && choices.bank == Bank::None) choices.bank = Bank::Gpr;
  if (isOneOf("moV<>gX")) choices.memory = true;
  if (isOneOf("isgX")) choices.symbol = true;
  if (isOneOf("ingX")) choices.allowNumbers(INT64_MIN, INT64_MAX);
  return isOneOf("rgXpmoV<>isn") || machine.asmSyntax->addCode(code, choices);
}

AsmOperand readOperand(const Machine& machine, std::string_view codes,
                       std::span<const AsmOperand> earlier) {
  AsmOperand operand;
  operand.isOutput = consume(codes, '=');
  operand.isIndirect = consume(codes, '*');
  operand.isEarly = consume(codes, '&');
  consume(codes, '%');
  if (codes.empty()) fail("a constraint is empty");
  while (!codes.empty()) {
    const std::string_view code = takeCode(codes);
    size_t output = 0;
    if (std::from_chars(code.data(), code.data() + code.size(), output).ec == std::errc()) {
      const auto isRival = [&](const AsmOperand& each) { return each.tiedTo == output; };
      if (operand.isOutput || operand.isIndirect || output >= earlier.size() ||
          !earlier[output].isOutput || earlier[output].isIndirect || earlier[output].condition ||
          std::ranges::any_of(earlier, isRival)) {
        fail("'", code, "' does not tie one input to an earlier output in a register");
      }
      static_cast<AsmChoices&>(operand) = {.bank = earlier[output].bank,
                                           .name = earlier[output].name};
      operand.tiedTo = output;
      return operand;
    }
    if (!addCode(machine, code, operand)) fail("the constraint '", code, "' is not supported");
  }
  if (operand.isIndirect && !operand.memory) fail("an indirect operand must allow memory");
  if (operand.condition && !operand.isResult()) fail("only an output can be a condition");
  const bool mayBeConstant = !operand.isOutput && (operand.number || operand.symbol);
  if (!operand.isIndirect && operand.bank == Bank::None && !mayBeConstant && !operand.condition &&
      operand.name.empty()) {
    fail("an operand in memory must be indirect, as in '*m'");
  }
  return operand;
}

}  // namespace

InlineAsm::InlineAsm(const Machine& machine, std::string text, std::string constraints)
    : text(std::move(text)), constraints(std::move(constraints)) {
  if (machine.asmSyntax == nullptr) fail("inline asm is not supported on ", nameOf(machine.arch));
  for (std::string_view rest = this->constraints; !rest.empty();) {
    std::string_view codes = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(rest.size(), codes.size() + 1));
    if (consume(codes, '~')) {
      // What Lathe has no name for, it keeps nothing in.
      const Reg reg = machine.asmSyntax->registerNamed(withoutBraces(codes));
      if (reg != Reg::None) clobbers.insert(reg);
      continue;
    }
    if (operands.size() == kMostOperands)
      fail("inline asm has more than ", kMostOperands, " operands");
    const AsmOperand operand = readOperand(machine, codes, operands);
    if (operand.isResult()) results.push_back(operands.size());
    if (operand.isArgument()) arguments.push_back(operands.size());
    operands.push_back(operand);
  }
}

}  // namespace lathe::mir
