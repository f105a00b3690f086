// The `lathe repl` command. docs/repl-reference.md says what it takes.
#pragma once

#include "tools/common/command_line.h"

namespace lathe::tools::repl {

/// Returns at the end of the input, in a process that descends from the one that called.
void run(const Command& command);

}  // namespace lathe::tools::repl
