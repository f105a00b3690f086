// The `lathe run` command.
#pragma once

#include <functional>

#include "tools/common/command_line.h"

namespace lathe::tools {

/// Calls `main` and gives its status.
using Program = std::function<int()>;

/// Does everything but run the program, whose exceptions are no errors of Lathe's. A process
/// calls it once.
Program loadProgram(Command command);

}  // namespace lathe::tools
