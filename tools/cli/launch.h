// The `lathe launch` command.
#pragma once

#include "tools/common/arguments.h"

namespace lathe::tools::gpu {

/// `arguments` are those after the word `launch`.
void launch(Arguments arguments);

}  // namespace lathe::tools::gpu
