// Gives instructions their meaning. Each family reads a statement once, and returns what a wave
// does whenever it gets there, or nothing if the mnemonic is another family's.
#pragma once

#include <functional>

#include "tools/simulator/model.h"
#include "tools/simulator/statement.h"
#include "tools/simulator/wave.h"

namespace lathe::tools::gpu {

using Action = std::function<void(Wave&)>;

Action controlAction(Statement& statement, const Model& model);
Action scalarAction(Statement& statement, const Model& model);
/// The vector unit's rows for floats, as the scalar unit runs them.
Action scalarFloatAction(Statement& statement, const Model& model);
Action matrixAction(Statement& statement, const Model& model);
Action vectorAction(Statement& statement, const Model& model);
/// For the two halves of a dual-issue instruction.
Action dualAction(Statement& first, Statement& second, const Model& model);
Action crossLaneAction(Statement& statement, const Model& model);
Action transferAction(Statement& statement, const Model& model);
Action atomicAction(Statement& statement, const Model& model);

}  // namespace lathe::tools::gpu
