#include "mir/text/lexer.h"

#include <algorithm>
#include <charconv>

#include "mir/text/spelling.h"

namespace lathe::mir::text {
namespace {

using enum Token::Kind;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
constexpr size_t kLongestQuotedToken = 60;

bool isLineEnd(char c) { return c == '\n' || c == '\r'; }
bool continuesCharacter(char c) { return (c & 0xc0) == 0x80; }

bool looksLikeUtf16(std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) return true;
  return text.size() >= 4 && (text[0] == '\0') != (text[1] == '\0') &&
         (text[0] == '\0') == (text[2] == '\0') && (text[1] == '\0') == (text[3] == '\0');
}

}  // namespace

void appendTo(std::string& text, const Token& token) {
  if (token.kind == End) {
    text += "the end of the file";
  } else if (token.kind == Newline) {
    text += "the end of the line";
  } else {
    const bool isLong = token.text.size() > kLongestQuotedToken;
    text += concat('\'', token.text.substr(0, kLongestQuotedToken), isLong ? "...'" : "'");
  }
}

Lexer::Lexer(std::string_view text) : text_(text) {
  if (text_.starts_with(kByteOrderMark)) text_.remove_prefix(kByteOrderMark.size());
  const Token start{End, text_.substr(0, 0)};
  if (looksLikeUtf16(text_)) failAt(start, "the file is in UTF-16; save it as UTF-8");
  if (text_.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    failAt(start, "the file is empty");
  }
  token_ = scan(skipBlanks(0, true));
}

Token Lexer::peekSecond() const {
  Lexer ahead = *this;
  ahead.take();
  return ahead.peek();
}

Token Lexer::take() {
  const Token taken = token_;
  const bool lineGoesOn = at(Newline) || at(",") || at("(");
  token_ = scan(skipBlanks(startOf(taken) + taken.text.size(), lineGoesOn));
  return taken;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) failExpecting(concat('\'', text, '\''));
}

Token Lexer::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind)) failExpecting(what);
  return take();
}

void Lexer::expectLineEnd() {
  if (!atLineEnd()) failExpecting("the end of the line");
  skipNewline();
}

void Lexer::skipNewline() {
  if (at(Newline)) take();
}

std::string_view Lexer::takeUpToBlank() {
  const std::string_view rest = text_.substr(startOf(token_));
  token_ = {Word, rest.substr(0, rest.find_first_of(" \t\r\n;"))};
  return take().text;
}

std::string Lexer::unquote(const Token& token) const {
  std::string_view rest = token.text.substr(token.text.find('"') + 1);
  rest.remove_suffix(1);
  std::string bytes;
  for (size_t at = 0; at < rest.size(); ++at) {
    if (rest[at] != '\\') {
      bytes += rest[at];
    } else if (const size_t letter = std::string_view("nrt\\\"").find(rest[at + 1]);
               letter != std::string_view::npos) {
      bytes += "\n\r\t\\\""[letter];
      at += 1;
    } else {
      const std::string_view digits = rest.substr(at + 1, 2);
      const char* first = digits.data();
      unsigned char byte = 0;
      if (std::from_chars(first, first + digits.size(), byte, 16).ptr - first != 2) {
        failAt({String, rest.substr(at)},
               R"(expected n, r, t, \, " or two hexadecimal digits after '\')");
      }
      bytes += static_cast<char>(byte);
      at += 2;
    }
  }
  return bytes;
}

void Lexer::failExpecting(std::string_view what) const {
  failAt(token_, "expected ", what, ", found ", token_);
}

TextPosition Lexer::positionOf(const Token& token) const {
  TextPosition position{1, 1};
  for (size_t at = 0; at < startOf(token); ++at) {
    if (text_[at] == '\n' || (text_[at] == '\r' && byteAt(at + 1) != '\n')) {
      position = {position.line + 1, 1};
    } else if (!continuesCharacter(text_[at])) {
      ++position.column;
    }
  }
  return position;
}

size_t Lexer::skipBlanks(size_t at, bool andLineEnds) const {
  while (at < text_.size()) {
    const char c = text_[at];
    if (c == ' ' || c == '\t' || c == '\f' || (andLineEnds && isLineEnd(c))) {
      ++at;
    } else if (c == ';') {
      while (at < text_.size() && !isLineEnd(text_[at])) ++at;
    } else if (text_.substr(at).starts_with(kNoBreakSpace)) {
      at += kNoBreakSpace.size();
    } else {
      break;
    }
  }
  return at;
}

size_t Lexer::endOfName(size_t at) const {
  while (isNameByte(byteAt(at)) && !text_.substr(at).starts_with(kNoBreakSpace)) ++at;
  return at;
}

size_t Lexer::endOfNumber(size_t at) const {
  const size_t end = endOfName(at);
  const bool hasSignedExponent = (text_[end - 1] | 0x20) == 'e' &&
                                 (byteAt(end) == '-' || byteAt(end) == '+') &&
                                 !text_.substr(at).starts_with("0x");
  return hasSignedExponent ? endOfName(end + 1) : end;
}

size_t Lexer::endOfString(size_t quote) const {
  for (size_t at = quote + 1; at < text_.size() && !isLineEnd(text_[at]); ++at) {
    if (text_[at] == '"') return at + 1;
    if (text_[at] == '\\' && !isLineEnd(byteAt(at + 1))) ++at;
  }
  failAt({String, text_.substr(quote)}, "the string does not end on its line");
}

Token Lexer::scan(size_t start) const {
  const auto token = [&](Token::Kind kind, size_t end) {
    return Token{kind, text_.substr(start, end - start)};
  };
  if (start == text_.size()) return token(End, start);
  const std::string_view rest = text_.substr(start);
  const char first = rest[0];
  if (isLineEnd(first)) return token(Newline, start + 1);
  if (first == '"') return token(String, endOfString(start));
  if (rest.starts_with("c\"")) return token(RawString, endOfString(start + 1));
  if (rest.starts_with("@\"")) return token(Global, endOfString(start + 1));
  if (first == '%' || first == '@' || first == '$') {
    const Token named = token(first == '%'   ? Local
                              : first == '@' ? Global
                                             : Register,
                              endOfName(start + 1));
    if (named.name().empty()) failAt(named, "expected a name after ", named);
    return named;
  }

  const size_t magnitude = first == '-' ? start + 1 : start;
  if (isDigit(byteAt(magnitude))) return token(Number, endOfNumber(magnitude));
  const size_t end = endOfName(magnitude);
  const std::string_view word = text_.substr(magnitude, end - magnitude);
  if (word == "inf" || word == "nan") return token(Number, end);
  if (isNameByte(first)) return token(Word, end);
  if (rest.starts_with("::")) return token(Punctuation, start + 2);
  if (first > ' ' && first <= '~') return token(Punctuation, start + 1);
  failAt(token(Punctuation, start + 1), "unexpected control character ", Quoted{rest.substr(0, 1)});
}

}  // namespace lathe::mir::text
