// Runs a program in another process, perhaps on another architecture, through ORC's remote
// executor protocol. JITLink links the objects here, and sends the result over a pair of pipes.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/object/object.h"

namespace lathe::tools {

class Executor {
 public:
  /// Splits `command` into words as a shell would, and starts it with `filedescs=IN,OUT` added.
  explicit Executor(const std::string& command);
  ~Executor();

  /// The target that the executor says it is.
  Arch arch() const;
  /// Links the objects against the executor's libraries, and those named.
  void load(std::vector<runtime::Object> objects, const std::vector<std::string>& libraries);
  /// Calls `main`, and gives the executor's exit status as a shell would.
  int run(const std::vector<std::string>& words);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lathe::tools
