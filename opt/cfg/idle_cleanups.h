// Turns an invoke into a plain call where its landing pad would do nothing but throw the exception
// on. Naive C++ has one for nearly every call, only to end the lifetimes of slots.
#pragma once

#include "mir/edit/graph_editor.h"

namespace lathe::opt {

/// The pads are left without predecessors.
void removeIdleCleanups(mir::GraphEditor& editor);

}  // namespace lathe::opt
