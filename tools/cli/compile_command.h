// The `lathe compile` command.
#pragma once

#include "tools/common/command_line.h"

namespace lathe::tools {

void compileToFile(const Command& command);
void listPasses(const Command& command);

}  // namespace lathe::tools
