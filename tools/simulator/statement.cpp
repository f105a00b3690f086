#include "tools/simulator/statement.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "support/bits.h"
#include "support/error.h"
#include "tools/simulator/memory.h"

namespace lathe::tools::gpu {
namespace {

struct NamedOperand {
  std::string_view name;
  Operand operand;
};

constexpr Operand constant(uint64_t value) { return {.kind = Operand::Integer, .value = value}; }

constexpr NamedOperand kNamedOperands[] = {
    {"off", {}},
    {"null", {}},
    {"vcc_lo", {Operand::Scalar, Vcc}},
    {"vcc_hi", {Operand::Scalar, Vcc + 1}},
    {"vcc", {Operand::Scalar, Vcc, 2}},
    {"exec_lo", {Operand::Scalar, Exec}},
    {"exec_hi", {Operand::Scalar, Exec + 1}},
    {"exec", {Operand::Scalar, Exec, 2}},
    {"flat_scratch_lo", {Operand::Scalar, FlatScratch}},
    {"flat_scratch_hi", {Operand::Scalar, FlatScratch + 1}},
    {"flat_scratch", {Operand::Scalar, FlatScratch, 2}},
    {"m0", {Operand::Scalar, M0}},
    {"ttmp7", {Operand::Scalar, Ttmp7}},
    {"ttmp8", {Operand::Scalar, Ttmp8}},
    {"ttmp9", {Operand::Scalar, Ttmp9}},
    {"src_scc", {Operand::Scc}},
    {"src_vccz", {Operand::VccIsZero}},
    {"src_execz", {Operand::ExecIsZero}},
    // As on the GPU, a 32-bit read of these gets the useless low half.
    {"src_shared_base", constant(kLdsAperture)},
    {"src_shared_limit", constant(kLdsAperture + UINT32_MAX)},
    {"src_private_base", constant(kScratchAperture)},
    {"src_private_limit", constant(kScratchAperture + UINT32_MAX)},
};

bool strip(std::string_view& text, std::string_view prefix, std::string_view suffix = "") {
  if (text.size() < prefix.size() + suffix.size()) return false;
  if (!text.starts_with(prefix) || !text.ends_with(suffix)) return false;
  text = text.substr(prefix.size(), text.size() - prefix.size() - suffix.size());
  return true;
}

int64_t numberIn(std::string_view text) {
  std::string_view digits = text;
  const bool isNegative = strip(digits, "-");
  const int base = strip(digits, "0x") ? 16 : 10;
  uint64_t number = 0;
  if (digits.empty() ||
      std::from_chars(digits.begin(), digits.end(), number, base).ptr != digits.end()) {
    fail("the simulator cannot read '", text, "'");
  }
  return static_cast<int64_t>(isNegative ? -number : number);
}

bool isNumber(std::string_view text) {
  strip(text, "-");
  return !text.empty() && std::isdigit(text[0]);
}

Operand parseConstant(std::string_view text) {
  if (text.find('.') == std::string_view::npos) {
    return {.kind = text.starts_with("0x") ? Operand::Literal : Operand::Integer,
            .value = static_cast<uint64_t>(numberIn(text))};
  }
  double real = 0;
  std::from_chars(text.begin(), text.end(), real);
  return {.kind = Operand::Real, .value = toBits(real, kF64)};
}

std::optional<Operand> parseRegister(std::string_view text) {
  if (text.size() < 2 || (text[1] != '[' && !std::isdigit(text[1]))) return {};
  const size_t file = std::string_view("sva").find(text[0]);
  if (file == std::string_view::npos) return {};
  text.remove_prefix(1);
  Operand operand = {file == 0 ? Operand::Scalar : Operand::Vector};
  if (strip(text, "", ".h")) operand.shift = 16;
  strip(text, "", ".l");
  strip(text, "[", "]");
  const std::vector<std::string_view> ends = wordsOf(text, ':');
  operand.index = numberIn(ends.front()) + (file == 0 ? 0 : file == 1 ? FirstVgpr : FirstAgpr);
  operand.count = numberIn(ends.back()) - numberIn(ends.front()) + 1;
  return operand;
}

std::optional<Operand> parseOperand(std::string_view text) {
  if (isNumber(text)) return parseConstant(text);
  if (strip(text, "lit(", ")")) return parseConstant(text);
  const auto marked = [&](bool Operand::* flag) {
    std::optional<Operand> operand = parseOperand(text);
    if (operand) (*operand).*flag = true;
    return operand;
  };
  if (strip(text, "-") || strip(text, "neg(", ")")) return marked(&Operand::isNegated);
  if (strip(text, "|", "|")) return marked(&Operand::isAbsolute);
  if (strip(text, "sext(", ")")) return marked(&Operand::isSignExtended);
  if (const std::optional<Operand> operand = parseRegister(text)) return operand;
  for (const NamedOperand& named : kNamedOperands) {
    if (named.name == text) return named.operand;
  }
  return {};
}

/// Splits at the spaces and commas that are outside brackets.
std::vector<std::string_view> tokensOf(std::string_view text) {
  std::vector<std::string_view> tokens;
  int depth = 0;
  size_t start = 0;
  for (size_t at = 0; at <= text.size(); ++at) {
    const char letter = at < text.size() ? text[at] : ' ';
    depth += (letter == '(' || letter == '[') - (letter == ')' || letter == ']');
    if (depth > 0 || (letter != ',' && !std::isspace(letter))) continue;
    if (at > start) tokens.push_back(text.substr(start, at - start));
    start = at + 1;
  }
  return tokens;
}

}  // namespace

std::string registerName(unsigned index) {
  if (index >= FirstAgpr) return concat('a', index - FirstAgpr);
  if (index >= FirstVgpr) return concat('v', index - FirstVgpr);
  for (const auto& [name, operand] : kNamedOperands) {
    if (operand.kind == Operand::Scalar && operand.index == index) return std::string(name);
  }
  return concat('s', index);
}

Operand Operand::as(Type type) const {
  Operand result = *this;
  if (kind == Real) {
    // A 16-bit integer input sees the constant as a float, not as a half.
    const Type format = type.bits == 64 ? kF64 : type == kF16 ? kF16 : kF32;
    result.value = toBits(toReal(value, kF64), format);
  } else if (kind == Literal && type.bits == 64 && value <= UINT32_MAX) {
    if (type.kind == Type::Float) result.value = value << 32;
    if (type.kind == Type::Signed) result.value = signExtend(value, 32);
  }
  if (kind == Real || kind == Literal) result.kind = Integer;
  return result;
}

Statement::Statement(std::string_view text, uint32_t word) : immediate_(word) {
  // The disassembler accepts some operands that the GPU does not, and says so in a comment.
  if (text.find("/*") != std::string_view::npos) fail("an operand is invalid");
  if (text.find("; Warning") != std::string_view::npos) fail("a tuple of SGPRs is misaligned");
  const std::vector<std::string_view> tokens = tokensOf(text);
  if (tokens.empty()) fail("unknown instruction");
  std::string_view name = tokens.front();
  for (const std::string_view suffix : {"_dpp", "_sdwa", "_e32", "_e64"}) strip(name, "", suffix);
  mnemonic = name;
  for (size_t index = 1; index < tokens.size(); ++index) {
    const std::string_view token = tokens[index];
    if (const std::optional<Operand> operand = parseOperand(token)) {
      operands.push_back(*operand);
      continue;
    }
    for (const std::string_view unknownRegister : {"ttmp", "xnack_mask", "src_"}) {
      if (token.find(unknownRegister) != std::string_view::npos)
        fail("the simulator does not have '", token, "'");
    }
    const size_t end = std::min(token.find_first_of(":("), token.size());
    std::string_view value = token.substr(end);
    if (!strip(value, ":[", "]") && !strip(value, ":")) strip(value, "(", ")");
    modifiers_.emplace(token.substr(0, end), value);
  }
}

const Operand& Statement::operand(size_t index) const {
  if (index < operands.size()) return operands[index];
  finish();
  fail("the simulator does not know this form of the instruction");
}

std::optional<std::string> Statement::take(std::string_view name) {
  const auto found = modifiers_.find(name);
  if (found == modifiers_.end()) return {};
  return std::move(modifiers_.extract(found).mapped());
}

std::optional<int64_t> Statement::takeNumber(std::string_view name) {
  const std::optional<std::string> value = take(name);
  return value ? std::optional(numberIn(*value)) : std::nullopt;
}

std::vector<unsigned> Statement::takeList(std::string_view name) {
  std::vector<unsigned> list;
  if (const std::optional<std::string> value = take(name)) {
    for (const std::string_view item : wordsOf(*value, ',')) list.push_back(numberIn(item));
  }
  return list;
}

std::optional<unsigned> Statement::takeBits(std::string_view name) {
  const std::vector<unsigned> list = takeList(name);
  if (list.empty()) return {};
  unsigned bits = 0;
  for (size_t index = 0; index < list.size(); ++index) bits |= list[index] << index;
  return bits;
}

void Statement::finish() const {
  if (!modifiers_.empty())
    fail("the simulator does not know '", modifiers_.begin()->first, "' here");
}

std::vector<std::string_view> wordsOf(std::string_view text, char separator) {
  std::vector<std::string_view> words;
  for (size_t end = 0; end != std::string_view::npos;
       text.remove_prefix(std::min(end + 1, text.size()))) {
    end = text.find(separator);
    words.push_back(text.substr(0, end));
  }
  return words;
}

}  // namespace lathe::tools::gpu
