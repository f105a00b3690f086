#include "jit/llvm/import/syntax.h"

#include <algorithm>
#include <array>

#include "jit/llvm/translate/limits.h"

namespace lathe::jit::llvm_mir {
namespace {

constexpr auto kInstructionFlags = std::to_array<std::string_view>(
    {"nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc", "nuw", "nsw", "nusw", "exact",
     "inbounds", "nneg", "disjoint", "samesign", "nofpexcept", "nomerge", "unpredictable",
     "noconvergent"});
constexpr auto kRegisterFlags = std::to_array<std::string_view>(
    {"implicit", "implicit-def", "def", "dead", "killed", "undef", "early-clobber", "renamable"});
/// They follow the operands, and mean nothing to the code.
constexpr auto kAnnotations = std::to_array<std::string_view>(
    {"debug-location", "debug-instr-number", "heap-alloc-marker", "pcsections", "mmra"});
constexpr auto kMarkers = std::to_array<std::string_view>(
    {"DBG_VALUE", "DBG_VALUE_LIST", "DBG_LABEL", "DBG_INSTR_REF", "DBG_PHI", "LIFETIME_START",
     "LIFETIME_END", "FAKE_USE", "PSEUDO_PROBE"});

bool isAmong(const auto& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

/// Where `wanted` first stands outside all brackets, quotes and comments, or else the text's size.
size_t findOutside(Text text, Text wanted) {
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char each = text[at];
    if (depth == 0 && each == wanted[0] && text.substr(at).starts_with(wanted)) return at;
    if (each == '(' || each == '<') ++depth;
    if (each == ')' || each == '>') --depth;
    if (each == '"' || each == '`') at = text.find(each, at + 1);
    if (each == '/' && text.substr(at).starts_with("/*")) at = text.find("*/", at);
    if (at == Text::npos) break;
  }
  return text.size();
}

/// Takes off `text` what is before the separator, and the separator.
Text takeUntil(Text& text, Text separator) {
  const size_t end = findOutside(text, separator);
  const Text taken = text.take_front(end).trim();
  text = text.substr(end + separator.size()).ltrim();
  return taken;
}

Text firstWordOf(Text text) { return text.split(' ').first; }

void parseOperands(Text list, llvm::SmallVectorImpl<Operand>& operands) {
  for (Text text : splitList(list)) {
    if (isAmong(kAnnotations, firstWordOf(text))) continue;
    bool isDef = false;
    while (isAmong(kRegisterFlags, firstWordOf(text))) isDef |= takeWord(text).ends_with("def");
    operands.push_back({text, isDef});
  }
}

Instruction parseInstruction(Text line, TextPosition position) {
  Instruction inst{.position = position};
  Text code = takeUntil(line, "::");
  inst.memory = line;
  if (findOutside(code, "=") != code.size()) parseOperands(takeUntil(code, "="), inst.results);
  do inst.opcode = takeWord(code);
  while (isAmong(kInstructionFlags, inst.opcode));
  parseOperands(code, inst.inputs);
  return inst;
}

Block parseHeading(Text line, TextPosition position) {
  Block block{.position = position, .number = numberAfter("bb.", line)};
  if (!line.consume_back(":")) failExpecting("a ':' after the block's name", line);
  Text attributes = line.substr(findOutside(line, " (")).ltrim();
  if (!attributes.empty()) attributes = argumentOf(attributes, "");
  for (Text attribute : splitList(attributes)) {
    const Text word = takeWord(attribute);
    if (word == "ir-block-address-taken") block.label = attribute;
    if (word == "landing-pad" || word == "ehfunclet-entry") block.isLandingPad = true;
  }
  return block;
}

void parseLine(Text line, TextPosition position, std::vector<Block>& blocks) {
  if (line.starts_with("bb.")) return blocks.push_back(parseHeading(line, position));
  if (blocks.empty()) failExpecting("a block such as 'bb.0:'", line);
  Block& block = blocks.back();
  if (line.consume_front("successors:")) {
    std::vector<uint32_t>& successors = block.successors.emplace();
    for (const Text each : splitList(line)) successors.push_back(numberAfter("%bb.", each));
  } else if (!line.starts_with("liveins:") && !isAmong(kMarkers, firstWordOf(line))) {
    block.instructions.push_back(parseInstruction(line, position));
  }
}

}  // namespace

Text Instruction::result(size_t at) const {
  if (at >= results.size()) fail(opcode.str(), " has too few results");
  return results[at].text;
}

Text Instruction::input(size_t at) const {
  if (at >= inputs.size()) fail(opcode.str(), " has too few inputs");
  return inputs[at].text;
}

int32_t Instruction::immediate(size_t at) const {
  int32_t number = 0;
  if (input(at).getAsInteger(10, number)) failExpecting("a 32-bit number", input(at));
  return number;
}

void Instruction::expectCounts(size_t resultCount, size_t inputCount) const {
  if (results.size() == resultCount && inputs.size() == inputCount) return;
  fail(opcode.str(), " takes ", inputCount, inputCount == 1 ? " input" : " inputs", " and has ",
       resultCount, resultCount == 1 ? " result" : " results");
}

std::vector<Block> parseBody(const TextBlock& body) {
  std::vector<Block> blocks;
  Text rest = body.text;
  for (unsigned number = body.start.line; !rest.empty(); ++number) {
    Text line;
    std::tie(line, rest) = rest.split('\n');
    const auto indent = static_cast<unsigned>(line.size() - line.ltrim().size());
    const TextPosition position{number, body.start.column + indent};
    const Text code = takeUntil(line, ";");
    if (!code.empty()) atPosition(position, [&] { parseLine(code, position, blocks); });
  }
  return blocks;
}

llvm::SmallVector<Text, 8> splitList(Text list) {
  llvm::SmallVector<Text, 8> items;
  for (list = list.trim(); !list.empty();) items.push_back(takeUntil(list, ","));
  return items;
}

Text takeWord(Text& text) { return takeUntil(text, " "); }

Text argumentOf(Text text, Text name) {
  Text rest = text;
  if (!rest.consume_front(name) || !rest.consume_front("(") || !rest.consume_back(")")) {
    failExpecting(concat(name.str(), "(...)"), text);
  }
  return rest;
}

uint32_t numberAfter(Text prefix, Text text) {
  Text rest = text;
  uint32_t number = 0;
  if (!rest.consume_front(prefix) || rest.consumeInteger(10, number) || number > INT32_MAX ||
      (!rest.empty() && !Text(".:( ").contains(rest[0]))) {
    failExpecting(concat("'", prefix.str(), "' and a number"), text);
  }
  return number;
}

std::string unquoted(Text name) {
  if (!name.consume_front("\"")) return name.str();
  name.consume_back("\"");
  std::string bytes;
  for (size_t at = 0; at < name.size(); ++at) {
    auto byte = static_cast<uint8_t>(name[at]);
    if (name.substr(at).starts_with("\\\\")) {
      ++at;
    } else if (byte == '\\' && !name.substr(at + 1, 2).getAsInteger(16, byte)) {
      at += 2;
    }
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

mir::Type parseType(Text text) {
  using mir::Type;
  Text rest = text;
  unsigned lanes = 1;
  unsigned bits = 0;
  const bool isShaped =
      !rest.consume_front("<") ||
      (!rest.consumeInteger(10, lanes) && rest.consume_front(" x ") && rest.consume_back(">"));
  if (isShaped && lanes != 0 && lanes <= Type::kMaxLanes) {
    if (rest == "p0") return Type::vector(lanes, mir::p0);
    if (rest.consume_front("s") && !rest.getAsInteger(10, bits) && bits != 0 &&
        translate::isWithinLimits(lanes, bits)) {
      return Type::vector(lanes, Type::scalar(bits));
    }
  }
  fail("the type '", text.str(), "' is not supported");
}

void failExpecting(std::string_view what, Text found) {
  constexpr size_t kMostQuoted = 80;
  fail("expected ", what, ", found '", found.take_front(kMostQuoted).str(), "'");
}

}  // namespace lathe::jit::llvm_mir
