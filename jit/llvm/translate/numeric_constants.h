// Evaluates constant expressions that have no address in them. LLVM folds most of these as it makes
// them, but not those that need the data layout, such as a cast between vectors.
#pragma once

#include <optional>

#include <llvm/ADT/APInt.h>

namespace llvm {
class Constant;
class DataLayout;
}  // namespace llvm

namespace lathe::jit::translate {

/// All the bits of a scalar or a vector, with its first lane lowest. None if it is not a number.
std::optional<llvm::APInt> evaluateNumber(const llvm::Constant& constant,
                                          const llvm::DataLayout& dataLayout);

}  // namespace lathe::jit::translate
