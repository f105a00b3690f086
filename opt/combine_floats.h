// The last steps for floats. They would hide an operation from the other passes.
#pragma once

#include "mir/edit/graph_editor.h"

namespace lathe::opt {

/// Makes a G_FMA of each sum and product that both allow contraction.
void fuseProducts(mir::Function& function, mir::GraphEditor& editor);

/// Makes a call of `sqrt` an instruction. The call stays for a negative input, to set `errno`.
void expandSquareRoots(mir::Function& function, mir::GraphEditor& editor);

}  // namespace lathe::opt
