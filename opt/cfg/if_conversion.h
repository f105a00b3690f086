// If-conversion. A branch whose sides only compute a little, and meet again, becomes selects. Two
// branches in a row that together test a range become one.
#pragma once

#include "mir/edit/graph_editor.h"

namespace lathe::opt {

/// For a block that ends in a G_BRCOND. The block then ends in a jump to where the sides met.
bool convertToSelects(mir::GraphEditor& editor, mir::BlockId head);
bool joinRangeTests(mir::GraphEditor& editor, mir::BlockId head);

}  // namespace lathe::opt
