// What the `lathe` command was asked to do. A Command that parses is complete and consistent.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <lathe/options.h>

#include "support/target.h"
#include "tools/common/arguments.h"

namespace lathe::tools {

enum class Action : uint8_t { Help, Version, ListPasses, Run, Compile, Repl };
enum class OutputKind : uint8_t { Object, Assembly, Mir, Html, Nothing };

struct Command {
  Action action = Action::Help;
  std::vector<std::string> inputs;
  std::vector<std::string> programArguments;
  std::string output;
  OutputKind outputKind = OutputKind::Object;
  std::string stopAfter = "emit";
  std::vector<std::string> disabledPasses;
  unsigned threads = 1;
  std::optional<Arch> target;
  /// The target as it was written, if it also names a system.
  std::string triple;
  std::string cpu;
  /// The command that runs the program, if this process does not.
  std::string executor;
  /// Shared libraries in which the program finds what it does not define.
  std::vector<std::string> libraries;
  OptLevel level = OptLevel::O2;
  bool verify = false;
  bool reportsTime = false;
  /// The times and the page have each pass, and not only each stage.
  bool showsPasses = false;
  bool explainsBanks = false;
};

Command parseCommandLine(Arguments arguments);
std::string helpText();

}  // namespace lathe::tools
