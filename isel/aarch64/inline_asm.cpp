#include "isel/aarch64/inline_asm.h"

#include <charconv>

#include "isel/aarch64/machine.h"

namespace lathe::aarch64 {

using namespace mir;

namespace {

Reg registerNamed(std::string_view name) {
  if (name == "sp" || name == "fp" || name == "lr")
    return name == "sp" ? sp : name == "fp" ? fp : lr;
  unsigned number = 0;
  const char* const end = name.data() + name.size();
  if (name.size() < 2 || std::from_chars(name.data() + 1, end, number).ptr != end || number > 31)
    return Reg::None;
  if (std::string_view("vqdshbz").find(name[0]) != std::string_view::npos) return v0 + number;
  return std::string_view("xwr").find(name[0]) != std::string_view::npos ? x0 + number : Reg::None;
}

/// Never allocated, but free to hold an operand for the length of one statement.
constexpr RegSet kBorrowable = {x16, x17, x0 + 18, lr};

bool addCode(std::string_view code, AsmChoices& choices) {
  if (code == "w" || code == "x" || code == "y") {
    if (choices.bank != Bank::None) return true;
    choices.bank = Bank::Fpr;
    if (code != "w") choices.among = RegSet::range(v0, code == "x" ? v15 : v0 + 7);
  } else if (code == "Q") {
    choices.memory = true;
  } else if (code == "S") {
    choices.symbol = true;
  } else if (code == "I" || code == "J") {
    code == "I" ? choices.allowNumbers(0, 4095) : choices.allowNumbers(-4095, 0);
  } else if (code.size() == 1 &&
             std::string_view("KLMNZz").find(code[0]) != std::string_view::npos) {
    choices.number = true;
  } else if (code == "sp") {
    choices.name = code;
  } else if (const Reg reg = registerNamed(code); reg != Reg::None && kBorrowable.contains(reg)) {
    choices.bank = Bank::Gpr;
    choices.among.insert(reg);
  } else {
    return false;
  }
  return true;
}

std::string_view conditionNamed(std::string_view name) {
  return name == "cc" ? "lo" : name == "cs" ? "hs" : name.size() == 2 ? name : "";
}

void appendMove(Reg to, Reg from, std::vector<uint8_t>& code) {
  const uint32_t word = 0xaa00'03e0 | numberOf(from) << 16 | numberOf(to);
  for (unsigned shift = 0; shift < 32; shift += 8) code.push_back(word >> shift & 0xff);
}

}  // namespace

const AsmSyntax kAsmSyntax = {registerNamed, addCode, conditionNamed, /*takesAnyOffset=*/false,
                              appendMove};

}  // namespace lathe::aarch64
