// Parses one instruction. Generic ones may leave out types and take literals for values; those of
// selected code spell out every operand.
#pragma once

#include <vector>

#include "mir/text/function_scope.h"

namespace lathe::mir::text {

/// An instruction while it is read.
struct WrittenInst {
  Token name;
  SizedOpcode opcode;
  std::vector<WrittenOperand> results;
  std::vector<WrittenOperand> inputs;
  /// The predecessors that a phi names, or the targets of a branch.
  std::vector<WrittenBlock> blocks;
};

/// These read what follows the opcode. The first also gives the results their types.
void parseGenericInputs(FunctionScope& scope, WrittenInst& inst);
void parseSelectedInputs(FunctionScope& scope, WrittenInst& inst);

}  // namespace lathe::mir::text
