// Sees to it that no two indirect jumps lead to the same block. Such an edge cannot be split, so
// the register allocator's moves for it go where the label is, and there is room for only one set.
//
// Jumps that share targets are factored, as GCC and clang do with computed gotos: they all branch
// to one new block, the hub, which makes the only jump. N jumps with N targets then have 2N edges.
// The inputs of the targets' phis cross the hub in variables. Phis that agree on every jump that
// they have in common use the same one, so a dispatch moves a value once and not once a target.
//
// Where the jumps' targets differ, the hub adds paths that the program never takes. A definition
// may then no longer dominate its uses, and SSA form is rebuilt for those values.
#pragma once

#include "mir/build/variables.h"
#include "mir/function.h"

namespace lathe::mir {

/// For a function that is being built, and whose phis have their inputs: factors the jumps for
/// which that adds no path. `variables` must be resolved afterwards.
void factorEqualIndirectJumps(Function& function, Variables& variables);

/// For finished generic code: factors all the rest, and leaves it finished.
void separateIndirectJumps(Function& function);

}  // namespace lathe::mir
