#include "tools/common/input_format.h"

#include <algorithm>
#include <array>

#include "support/error.h"
#include "tools/common/text.h"

namespace lathe::tools {
namespace {

using namespace std::string_view_literals;

constexpr std::array kBitcodeMagic = {"BC\xc0\xde"sv, "\xde\xc0\x17\x0b"sv};
constexpr std::array kUtf16Marks = {"\xff\xfe"sv, "\xfe\xff"sv};
/// Words that C and C++ files start with, and no IR or MIR does.
constexpr auto kCWords = std::to_array<std::string_view>(
    {"auto",     "bool",   "char",   "class",   "const",    "constexpr", "double",
     "enum",     "extern", "float",  "inline",  "int",      "long",      "namespace",
     "short",    "signed", "static", "struct",  "template", "typedef",   "union",
     "unsigned", "using",  "void",   "volatile"});
constexpr std::string_view kBlanks = " \t\r\n";

bool startsWithAny(std::string_view text, const auto& prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return text.starts_with(prefix); });
}

std::string_view from(std::string_view text, size_t position) {
  return text.substr(std::min(position, text.size()));
}

std::string_view skipBlanksAndComments(std::string_view text) {
  while (true) {
    text = from(text, text.find_first_not_of(kBlanks));
    if (text.starts_with(';')) {
      text = from(text, text.find_first_of("\r\n"));
    } else if (const size_t end = text.starts_with("/*") ? text.find("*/") : std::string_view::npos;
               end != std::string_view::npos) {
      text = from(text, end + 2);
    } else {
      return text;
    }
  }
}

/// Without a byte-order mark, UTF-16 shows in the zero half of each of its first characters.
bool isUtf16(std::string_view bytes) {
  if (startsWithAny(bytes, kUtf16Marks)) return true;
  return bytes.size() >= 4 && (bytes[0] == 0) != (bytes[1] == 0) &&
         (bytes[0] == 0) == (bytes[2] == 0) && (bytes[1] == 0) == (bytes[3] == 0);
}

std::string_view firstWordOf(std::string_view text) { return text.substr(0, endOfName(text, 0)); }

bool isC(std::string_view text) {
  const std::string_view word = firstWordOf(text);
  return text.starts_with('#') || text.starts_with("//") || word.ends_with("_t") ||
         std::ranges::find(kCWords, word) != kCWords.end();
}

bool hasGenericOpcode(std::string_view line) {
  if (line.find("G_") == std::string_view::npos) return false;
  const std::string code = withoutStringsAndComments(line);
  for (size_t at = code.find("G_"); at != std::string::npos; at = code.find("G_", at)) {
    const bool startsWord = at == 0 || " \t={"sv.find(code[at - 1]) != std::string_view::npos;
    at = std::min(code.find_first_of(" \t", at), code.size());
    const bool isLabel = code[at - 1] == ':';
    if (startsWord && !isLabel) return true;
  }
  return false;
}

/// LLVM's own tests start with YAML's comments.
bool isYaml(std::string_view text) {
  while (text.starts_with('#')) {
    text = from(text, text.find('\n'));
    text = from(text, text.find_first_not_of(kBlanks));
  }
  return text.starts_with("---");
}

/// MIR without its opening lines still has generic opcodes, which IR has not.
bool isMir(std::string_view text) {
  const std::string_view word = firstWordOf(text);
  if (word == "mir") return true;
  if (word == "target") {
    const std::string_view rest = skipBlanksAndComments(text.substr(word.size()));
    return !rest.starts_with("triple") && !rest.starts_with("datalayout");
  }
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    if (hasGenericOpcode(line)) return true;
    text = from(text, line.size() + 1);
  }
  return false;
}

}  // namespace

std::string_view withoutByteOrderMark(std::string_view text) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  return text.starts_with(kMark) ? text.substr(kMark.size()) : text;
}

InputFormat formatOf(std::string_view contents) {
  if (startsWithAny(contents, kBitcodeMagic)) return InputFormat::Bitcode;
  if (isUtf16(contents)) fail("the file is UTF-16; save it as UTF-8");
  if (contents.starts_with("\177ELF")) fail("this is an ELF file, not MIR or LLVM IR");
  if (contents.find('\0') != std::string_view::npos) {
    fail("this is a binary file, but not LLVM bitcode");
  }
  const std::string_view text = skipBlanksAndComments(withoutByteOrderMark(contents));
  if (text.empty())
    fail("the file is empty", contents.empty() ? "" : " but for blanks and comments");
  if (isYaml(text)) return InputFormat::LlvmMir;
  if (isC(text)) {
    fail("this looks like C or C++ source; make LLVM IR of it with 'clang -S -emit-llvm'");
  }
  if (text.find('\033') != std::string_view::npos &&
      withoutStringsAndComments(text).find('\033') != std::string::npos) {
    fail("the text holds a terminal's colour codes; write it again without colour");
  }
  return isMir(text) ? InputFormat::Mir : InputFormat::IrText;
}

}  // namespace lathe::tools
