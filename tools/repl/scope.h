// What the REPL knows by name: what has been defined or declared, and the prototypes of the C
// library's best-known functions. It supplies the declarations that a typed entry leaves out.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "mir/signature.h"
#include "tools/repl/host.h"

namespace lathe::tools::repl {

/// A whole module, which is kept so that it can be compiled again for any target.
struct Unit {
  Source source;
  /// A typed entry shares even its internal symbols, since each entry is a module of its own.
  bool isTyped = true;
  /// How many lines stand before those that were typed.
  unsigned addedLines = 0;
};

struct Name {
  bool isFunction = true;
  std::optional<mir::Signature> signature;
  /// Null if it is only declared.
  std::shared_ptr<const Unit> unit;
  /// Empty if it can run here.
  std::string obstacle;
  unsigned addressSpace = 0;
  bool isThreadLocal = false;
  /// Of a global that holds one number or pointer.
  std::optional<mir::Parameter> contents;
  /// It was made by an assignment, so its name stands for its value even where an address would do.
  bool isVariable = false;
};

class Scope {
 public:
  using Names = std::map<std::string, Name, std::less<>>;

  explicit Scope(const Host& host);

  /// The user's own first, then the C library's. Null if there is neither.
  const Name* find(std::string_view name) const;
  /// Whether it is found here, or among the host's libraries.
  bool exists(const std::string& name) const {
    return find(name) != nullptr || host_.provides(name);
  }
  /// Adds what `text` uses of earlier entries and of this process.
  Unit complete(std::string text, InputFormat format) const;
  void addPreamble(const std::string& text);

  Names names;
  Names library;

 private:
  std::string declarationsFor(std::string_view text, InputFormat format) const;
  std::string preambleFor(std::string_view text) const;

  const Host& host_;
  /// By the name that each defines.
  std::map<std::string, std::string> preambles_;
};

/// As in "@f" or "@\"odd name\"".
std::string spellingOf(std::string_view name);
/// As in "i32 @add(i32, i32)".
std::string prototypeOf(std::string_view name, const mir::Signature& signature);

}  // namespace lathe::tools::repl
