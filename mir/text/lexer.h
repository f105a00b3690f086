// Cuts MIR text into tokens on demand, and reports errors at their line and column. A Lexer is a
// small value: a copy looks ahead, or marks a place to come back to.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/error.h"

namespace lathe::mir::text {

struct Token {
  enum class Kind : uint8_t {
    End,
    /// One or more line ends, with the comments among them. None follows a ',' or a '('.
    Newline,
    Word,
    Number,
    String,     ///< "text"
    RawString,  ///< c"text"
    Local,      ///< %name
    Global,     ///< @name or @"name"
    Register,   ///< $name
    Punctuation,
  };

  Kind kind = Kind::End;
  /// As written. It points into the whole text, and so tells where the token stands.
  std::string_view text;

  /// Without the sigil.
  std::string_view name() const { return text.substr(1); }
};
void appendTo(std::string& text, const Token& token);

class Lexer {
 public:
  /// Skips a byte-order mark. Fails for a text that is empty or not in UTF-8.
  explicit Lexer(std::string_view text);

  const Token& peek() const { return token_; }
  Token peekSecond() const;
  Token take();

  bool at(Token::Kind kind) const { return token_.kind == kind; }
  /// Whether this word or punctuation comes next.
  bool at(std::string_view text) const { return token_.text == text; }
  bool accept(std::string_view text);
  /// Takes a word of one of spelling.h's tables.
  auto acceptOneOf(const auto& words) {
    const auto found = words.find(token_.text);
    if (found) take();
    return found;
  }
  void expect(std::string_view text);
  /// `what` describes the token, for the error.
  Token expect(Token::Kind kind, std::string_view what);

  /// A closing brace ends a line too.
  bool atLineEnd() const { return at(Token::Kind::Newline) || at(Token::Kind::End) || at("}"); }
  void expectLineEnd();
  void skipNewline();
  /// Takes all that stands before the next blank, whatever tokens it makes.
  std::string_view takeUpToBlank();

  /// Calls `parseItem` for each item of a list with commas between them.
  void parseList(auto parseItem) {
    do {
      parseItem();
    } while (accept(","));
  }
  /// The same for a list in parentheses, which may be empty.
  void parseParenthesized(auto parseItem) {
    expect("(");
    if (!at(")")) parseList(parseItem);
    if (!accept(")")) failExpecting("',' or ')'");
  }

  /// The bytes between the quotes of a string or a quoted name.
  std::string unquote(const Token& token) const;

  template <typename... Pieces>
  [[noreturn]] void failAt(const Token& token, const Pieces&... pieces) const {
    throw Error(concat(pieces...), positionOf(token));
  }
  [[noreturn]] void failExpecting(std::string_view what) const;

 private:
  TextPosition positionOf(const Token& token) const;
  char byteAt(size_t at) const { return at < text_.size() ? text_[at] : '\0'; }
  size_t startOf(const Token& token) const { return token.text.data() - text_.data(); }
  size_t skipBlanks(size_t at, bool andLineEnds) const;
  size_t endOfName(size_t at) const;
  size_t endOfNumber(size_t at) const;
  size_t endOfString(size_t quote) const;
  Token scan(size_t start) const;

  std::string_view text_;
  Token token_;
};

}  // namespace lathe::mir::text
