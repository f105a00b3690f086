// Where the REPL's lines come from: a terminal with editing, history and completion, or a pipe.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace lathe::tools::repl {

class LineSource {
 public:
  enum class Event : uint8_t { Line, Interrupt, End };

  virtual ~LineSource() = default;

  /// Sets `line`, without its end. `isContinued` asks for the prompt of an unfinished entry.
  virtual Event read(std::string& line, bool isContinued) = 0;
};

/// Gives words that may follow `before`. Those that do not start with `word` are left out later.
using Completer =
    std::function<std::vector<std::string>(std::string_view before, std::string_view word)>;

std::unique_ptr<LineSource> linesFromPipe();
std::unique_ptr<LineSource> linesFromTerminal(Completer completer, bool hasColour);

}  // namespace lathe::tools::repl
