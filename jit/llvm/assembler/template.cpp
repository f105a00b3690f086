#include "jit/llvm/assembler/template.h"

#include <charconv>

#include "isel/aarch64/machine.h"
#include "isel/emit/assembler.h"
#include "isel/x86/inline_asm.h"
#include "isel/x86/machine.h"
#include "support/error.h"

namespace lathe::jit {
namespace {

using mir::AsmPlace;
using Kind = AsmPlace::Kind;

/// One mention of an operand.
struct Mention {
  const mir::Module& module;
  const mir::AsmOperand& operand;
  AsmPlace place;
  /// 0 for none.
  char modifier;

  bool isOneOf(std::string_view modifiers) const {
    return modifiers.find(modifier) != std::string_view::npos;
  }
  /// What goes with this modifier, if it is among those.
  std::optional<unsigned> pick(std::string_view modifiers,
                               std::initializer_list<unsigned> sizes) const {
    return isOneOf(modifiers) ? std::optional(sizes.begin()[modifiers.find(modifier)])
                              : std::nullopt;
  }
  [[noreturn]] void refuse() const {
    fail("the modifier '", modifier, "' does not suit its operand");
  }

  std::string constant() const {
    if (place.kind == Kind::Number) {
      return concat(modifier == 'n' ? static_cast<int64_t>(-static_cast<uint64_t>(place.number))
                                    : place.number);
    }
    const std::string name = isel::assemblyNameOf(module, place.symbol);
    const bool isPlain = std::ranges::all_of(
        name, [](unsigned char each) { return std::isalnum(each) || each == '_' || each == '.'; });
    return concat(isPlain ? name : concat('"', name, '"'),
                  place.number == 0 ? "" : concat('+', place.number));
  }
};

std::string x86Register(const Mention& mention, std::string_view prefix) {
  const mir::Reg reg = mention.place.reg;
  if (mention.modifier == 'h' && reg <= x86::rbx)
    return concat(prefix, x86::registerName(reg, 1)[0], 'h');
  const std::optional<unsigned> bytes = x86::isXmm(reg)
                                            ? mention.pick("xtg", {16, 32, 64})
                                            : mention.pick("bwkqaAV", {1, 2, 4, 8, 8, 8, 8});
  if (!bytes && mention.modifier != 0 && !mention.isOneOf("Pcqk")) mention.refuse();
  return concat(mention.modifier == 'V' ? "" : prefix,
                x86::registerName(reg, bytes.value_or(mention.place.bytes)));
}

std::string x86Operand(const Mention& mention, bool isIntel) {
  const AsmPlace& place = mention.place;
  const std::string_view prefix = isIntel ? "" : "%";
  const auto memoryAt = [&](int64_t offset) {
    const std::string base = x86::registerName(place.reg, 8);
    return isIntel ? concat('[', base, " + ", offset, ']') : concat(offset, "(%", base, ')');
  };
  switch (place.kind) {
    case Kind::Nowhere: return concat(prefix, mention.operand.name);
    case Kind::Memory: return memoryAt(place.number + (mention.modifier == 'H' ? 8 : 0));
    case Kind::Register:
      if (mention.modifier == 'a') return memoryAt(0);
      return concat(mention.modifier == 'A' && !isIntel ? "*" : "", x86Register(mention, prefix));
    default:
      if (mention.modifier == 'a' && place.kind == Kind::Symbol) {
        return isIntel ? concat("[rip + ", mention.constant(), ']') : mention.constant() + "(%rip)";
      }
      return concat(isIntel || mention.isOneOf("cnaPpl") ? "" : "$", mention.constant());
  }
}

std::string aarch64Operand(const Mention& mention) {
  const AsmPlace& place = mention.place;
  const unsigned number = aarch64::codeOf(place.reg);
  if (place.kind == Kind::Nowhere) return mention.operand.name;
  if (place.kind == Kind::Memory || (place.kind == Kind::Register && mention.modifier == 'a')) {
    return concat("[x", number, ']');
  }
  if (place.kind != Kind::Register) {
    const bool isZero = place.kind == Kind::Number && place.number == 0 && mention.isOneOf("wx");
    return isZero ? concat(mention.modifier, "zr") : mention.constant();
  }
  const bool isVector = aarch64::isVector(place.reg);
  if (mention.modifier == 0) return concat(isVector ? 'v' : 'x', number);
  if (!mention.isOneOf(isVector ? "bhsdq" : "wx")) mention.refuse();
  return concat(mention.modifier, number);
}

class Filler {
 public:
  Filler(const mir::Module& module, const mir::InlineAsm& assembly,
         std::span<const AsmPlace> places)
      : module_(module), assembly_(assembly), places_(places), rest_(assembly.text) {}

  /// "$(a$|b$)" has a text for each dialect, and "$$" is a dollar sign, or in Intel's nothing.
  std::string fill() {
    std::string text;
    std::optional<unsigned> dialect;
    while (!rest_.empty()) {
      std::string next(1, take());
      if (next == "$" && !rest_.empty()) {
        if (accept('(') || accept(')')) {
          dialect = dialect ? std::nullopt : std::optional(0U);
          continue;
        }
        if (accept('|')) {
          dialect ? void(++*dialect) : text.push_back('|');
          continue;
        }
        if (!accept('$')) {
          next = mention();
        } else if (assembly_.isIntel) {
          next.clear();
        }
      }
      if (!dialect || *dialect == (assembly_.isIntel ? 1 : 0)) text += next;
    }
    return text;
  }

 private:
  char take() { return std::exchange(rest_, rest_.substr(1))[0]; }
  bool accept(char wanted) { return rest_.starts_with(wanted) && take() == wanted; }
  bool isX86() const { return module_.machine().arch == Arch::X86_64; }

  std::string mention() {
    const bool isBraced = accept('{');
    const size_t length =
        std::min(isBraced ? rest_.find('}') : rest_.find_first_not_of("0123456789"), rest_.size());
    const std::string_view whole = rest_.substr(0, length);
    rest_.remove_prefix(length);
    if (isBraced && !accept('}')) fail("'${' lacks its '}'");
    // Each statement is assembled alone, so for a local label one number is as unique as any.
    if (whole == ":uid") return "0";
    if (whole == ":comment") return isX86() ? "#" : "//";
    if (whole == ":private") return ".L";

    size_t index = places_.size();
    const char* const first = std::to_address(whole.begin());
    const std::string_view suffix(std::from_chars(first, first + length, index).ptr,
                                  first + length);
    const bool endsWell = suffix.empty() || (suffix.size() == 2 && suffix[0] == ':');
    if (index >= places_.size() || !endsWell) fail("'$", whole, "' names no operand");
    const Mention found = {module_, assembly_.operands[index], places_[index],
                           suffix.empty() ? '\0' : suffix[1]};
    if (found.operand.condition) fail("a condition cannot stand in the text");
    return isX86() ? x86Operand(found, assembly_.isIntel) : aarch64Operand(found);
  }

  const mir::Module& module_;
  const mir::InlineAsm& assembly_;
  std::span<const AsmPlace> places_;
  std::string_view rest_;
};

}  // namespace

std::string filledIn(const mir::Module& module, const mir::InlineAsm& assembly,
                     std::span<const AsmPlace> places) {
  return Filler(module, assembly, places).fill();
}

}  // namespace lathe::jit
