#include "tools/repl/console.h"

#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include "tools/common/text.h"

namespace lathe::tools::repl {
namespace {

/// Parameters of the terminal's "select graphic rendition" sequence.
constexpr std::string_view kBold = "1";
constexpr std::string_view kFaint = "2";
constexpr std::string_view kBoldRed = "1;31";
constexpr std::string_view kBoldCyan = "1;36";
constexpr std::array<std::string_view, 4> kBankColours = {"", "34", "33", "32"};

std::string painted(bool hasColour, std::string_view style, std::string_view text) {
  return hasColour && !style.empty() ? concat("\033[", style, 'm', text, "\033[0m")
                                     : std::string(text);
}

std::string_view styleOf(const Span& span) {
  switch (span.kind) {
    case Span::Kind::Plain: break;
    case Span::Kind::Opcode: return kBold;
    case Span::Kind::Label: return kBoldCyan;
    case Span::Kind::Value:
      return kBankColours[static_cast<size_t>(span.bank) % kBankColours.size()];
  }
  return "";
}

void write(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
}

/// Keeps the line's tabs, so that the mark is under its column however wide they are.
std::string markUnder(std::string_view line, unsigned column) {
  std::string mark;
  for (const char byte : line) {
    if (mark.size() + 1 >= column) break;
    if ((byte & 0xc0) != 0x80) mark += byte == '\t' ? '\t' : ' ';
  }
  return mark + '^';
}

}  // namespace

bool takesColour(int descriptor) {
  const char* const refusal = std::getenv("NO_COLOR");
  const char* const terminal = std::getenv("TERM");
  return isatty(descriptor) != 0 && (refusal == nullptr || *refusal == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void print(std::string_view text) { write(stdout, text); }

void print(const Listing& listing) {
  const bool hasColour = takesColour(STDOUT_FILENO);
  std::string text;
  for (const Span& span : listing) text += painted(hasColour, styleOf(span), span.text);
  print(text);
}

void printHeading(std::string_view text) {
  print(painted(takesColour(STDOUT_FILENO), kBoldCyan, text) + '\n');
}

void printRemark(std::string_view text) {
  print(painted(takesColour(STDOUT_FILENO), kFaint, text) + '\n');
}

void printNote(std::string_view text) {
  write(stderr, concat(painted(takesColour(STDERR_FILENO), kBold, "note:"), ' ', text, '\n'));
}

void printError(const Error& error, std::string_view file, std::string_view text,
                unsigned firstLine) {
  std::string place(file);
  std::string quotation;
  const std::vector<std::string_view> lines = linesOf(text);
  if (std::optional<TextPosition> position = error.position()) {
    // An entry that ends too early leaves its reader among the declarations that follow it.
    if (!lines.empty() && position->line > lines.size()) {
      position = {static_cast<unsigned>(lines.size()),
                  static_cast<unsigned>(lines.back().size() + 1)};
    }
    if (!file.empty()) place += concat(':', firstLine - 1 + position->line, ':', position->column);
    if (!lines.empty()) {
      const std::string_view line = lines[position->line - 1];
      quotation = concat("  ", line, "\n  ", markUnder(line, position->column), '\n');
    }
  } else if (!file.empty() && !lines.empty()) {
    place += concat(':', firstLine);
  }
  write(stderr, concat(place, place.empty() ? "" : ": ",
                       painted(takesColour(STDERR_FILENO), kBoldRed, "error:"), ' ',
                       error.message(), '\n', quotation));
}

}  // namespace lathe::tools::repl
