#include "isel/x86/inline_asm.h"

#include <map>

#include "isel/x86/machine.h"
#include "support/error.h"

namespace lathe::x86 {

using namespace mir;

namespace {

constexpr auto kHighBytes = std::to_array<std::string_view>({"ah", "ch", "dh", "bh"});

Reg registerNamed(std::string_view name) {
  static const std::map<std::string, Reg, std::less<>> kByName = [] {
    std::map<std::string, Reg, std::less<>> all;
    for (Reg reg = rax; reg <= xmm15; reg = reg + 1) {
      for (const unsigned bytes : {1, 2, 4, 8, 32, 64}) all.emplace(registerName(reg, bytes), reg);
      if (reg <= rbx) all.emplace(kHighBytes[numberOf(reg) - numberOf(rax)], reg);
    }
    return all;
  }();
  const auto found = kByName.find(name);
  return found == kByName.end() ? Reg::None : found->second;
}

struct RegisterCode {
  std::string_view code;
  Bank bank;
  RegSet among;
};

constexpr auto kRegisterCodes = std::to_array<RegisterCode>({
    {"q", Bank::Gpr},
    {"l", Bank::Gpr},
    {"Q", Bank::Gpr, RegSet::range(rax, rbx)},
    {"R", Bank::Gpr, {rax, rcx, rdx, rbx, rsi, rdi}},
    {"a", Bank::Gpr, {rax}},
    {"A", Bank::Gpr, {rax}},
    {"b", Bank::Gpr, {rbx}},
    {"c", Bank::Gpr, {rcx}},
    {"d", Bank::Gpr, {rdx}},
    {"S", Bank::Gpr, {rsi}},
    {"D", Bank::Gpr, {rdi}},
    {"x", Bank::Fpr},
    {"v", Bank::Fpr},
    {"Yz", Bank::Fpr, {xmm0}},
});

struct NumberCode {
  std::string_view code;
  int64_t least;
  int64_t most;
};

constexpr auto kNumberCodes = std::to_array<NumberCode>({
    {"I", 0, 31},
    {"J", 0, 63},
    {"K", INT8_MIN, INT8_MAX},
    {"L", UINT8_MAX, UINT8_MAX},
    {"M", 0, 3},
    {"N", 0, UINT8_MAX},
    {"O", 0, INT8_MAX},
    {"e", INT32_MIN, INT32_MAX},
    {"Z", 0, UINT32_MAX},
});

bool addCode(std::string_view code, AsmChoices& choices) {
  if (const auto* found = std::ranges::find(kRegisterCodes, code, &RegisterCode::code);
      found != kRegisterCodes.end()) {
    if (choices.bank == Bank::None) choices.among = found->among;
    if (choices.bank == Bank::None) choices.bank = found->bank;
  } else if (const auto* range = std::ranges::find(kNumberCodes, code, &NumberCode::code);
             range != kNumberCodes.end()) {
    choices.allowNumbers(range->least, range->most);
  } else if (code == "st" || code == "st(1)" || code == "rsp" || code == "esp" || code == "sp") {
    choices.name = code.ends_with("sp") ? "rsp" : code;
  } else {
    return false;
  }
  return true;
}

std::string_view conditionNamed(std::string_view name) {
  constexpr auto kSynonyms =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"z", "e"},
                                                                    {"nz", "ne"},
                                                                    {"c", "b"},
                                                                    {"nc", "ae"},
                                                                    {"na", "be"},
                                                                    {"nae", "b"},
                                                                    {"nb", "ae"},
                                                                    {"nbe", "a"},
                                                                    {"ng", "le"},
                                                                    {"nge", "l"},
                                                                    {"nl", "ge"},
                                                                    {"nle", "g"}});
  for (const auto& [synonym, keyword] : kSynonyms) {
    if (synonym == name) return keyword;
  }
  return name.size() <= 2 ? name : "";
}

}  // namespace

const AsmSyntax kAsmSyntax = {.registerNamed = registerNamed,
                              .addCode = addCode,
                              .conditionNamed = conditionNamed,
                              .takesAnyOffset = true,
                              .upperParts = kHighBytes};

std::string registerName(Reg reg, unsigned bytes) {
  const std::string_view whole = machine().registerNames[numberOf(reg)];
  if (isXmm(reg)) return concat(bytes == 64 ? 'z' : bytes == 32 ? 'y' : 'x', whole.substr(1));
  if (bytes >= 8) return std::string(whole);
  if (reg >= r8) return concat(whole, bytes == 4 ? 'd' : bytes == 2 ? 'w' : 'b');
  if (bytes > 1) return concat(bytes == 4 ? "e" : "", whole.substr(1));
  return concat(whole.substr(1, reg <= rbx ? 1 : 2), 'l');
}

}  // namespace lathe::x86
