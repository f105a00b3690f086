// The names that all functions of a text share: its symbols, and the target's opcodes. Symbols may
// be used before the line that declares them, so all are declared before any is looked up.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "mir/module.h"
#include "mir/text/lexer.h"
#include "mir/text/spelling.h"

namespace lathe::mir::text {

/// What a text says of a symbol. `symbol` has none of its strings and symbols yet.
struct Declaration {
  Token name;
  Symbol symbol;
  std::string section;
  /// Empty for one of its own name.
  std::optional<std::string> comdat;
  /// Lets a call leave its signature out.
  SignatureId signature;
  std::optional<Token> associated;
  std::string callBanReason;
  std::string prefix;
};

struct SizedOpcode {
  Opcode opcode;
  unsigned variant = 0;
};

class ModuleScope {
 public:
  /// `lexer` serves to report errors.
  ModuleScope(Module& module, const Lexer& lexer);

  Module& module() const { return module_; }
  bool hasFlags() const { return version >= kFirstVersionWithFlags; }

  void declare(Declaration declaration);
  /// Adds the declared symbols to the module. One that is named by a number gets that index, if it
  /// can, so that it prints as it was written.
  void addSymbols();

  SymbolId symbolNamed(const Token& name) const;
  /// None if its declaration gave none.
  SignatureId signatureOf(const Token& name) const { return find(name).signature; }
  /// A new constant that holds a string.
  SymbolId addString(const Token& string);
  /// With the zero that ends a plain string.
  std::string bytesOf(const Token& string) const;

  /// As in "G_ADD" or "ADD.4".
  std::optional<SizedOpcode> opcodeNamed(std::string_view word) const;

  /// Of the text's format.
  unsigned version = 1;

 private:
  struct Entry : Declaration {
    SymbolId id;
  };

  /// A symbol's name; or for one that has none, a zero byte and its number.
  std::string keyOf(const Token& name) const;
  const Entry& find(const Token& name) const;

  Module& module_;
  const Lexer& lexer_;
  std::vector<Entry> entries_;
  std::unordered_map<std::string, size_t> entriesByKey_;
  std::unordered_map<std::string_view, Opcode> opcodes_;
};

}  // namespace lathe::mir::text
