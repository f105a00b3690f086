// Lists what generic MIR can do with a value of some type. It goes by the rows of opcodes.def, so a
// new opcode of a known shape is tested with no change here.
#pragma once

#include <vector>

#include "mir/opcode.h"
#include "tests/fuzz/data_type.h"

namespace lathe::fuzz {

struct Operation {
  mir::Opcode opcode = mir::COPY;
  /// Of the main input.
  DataType type;
  /// Of the result, or of a select's condition, if that does not follow from `type`.
  DataType other;
  /// A predicate, a mask of classes, a lane, a size or the seed of a shuffle.
  unsigned detail = 0;
};

/// A list for each opcode that takes the type, with each of its forms.
const std::vector<std::vector<Operation>>& operationsOn(DataType type);

/// Targets may round the result differently.
bool isApproximate(mir::Opcode opcode);
bool needsLibrary(const Operation& operation);

}  // namespace lathe::fuzz
