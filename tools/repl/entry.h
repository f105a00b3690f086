// Gathers lines into entries: a command, a call, or one definition or declaration of any length.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lathe::tools::repl {

struct Entry {
  enum class Kind : uint8_t {
    Command,
    /// An expression, or an assignment.
    Call,
    /// Of a function or a global, or a declaration.
    Definition,
    /// A named type or a comdat of LLVM IR, which later entries may use.
    Preamble,
    /// A line of a pasted module that has no bearing on the code, such as its metadata.
    Aside,
  };

  Kind kind = Kind::Aside;
  std::string text;
  unsigned firstLine = 0;
};

class EntryReader {
 public:
  /// Gives the entries that end with this line. One that is left unfinished ends before a line that
  /// plainly starts another, so that a missing brace costs no more than its function.
  std::vector<Entry> add(std::string line);
  bool isUnfinished() const { return !entry_.text.empty(); }
  /// Gives the entry as far as it has come.
  Entry take();

 private:
  bool endsWith(std::string_view code);

  Entry entry_;
  bool isFunction_ = false;
  bool hasParameters_ = false;
  int depth_ = 0;
  unsigned lineCount_ = 0;
};

}  // namespace lathe::tools::repl
