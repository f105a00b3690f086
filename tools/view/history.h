// Records what becomes of functions on their way through the pipeline, for a person to look at.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/compilation.h"
#include "tools/view/listing.h"

namespace lathe::tools {

struct History {
  struct Step {
    mir::Stage stage;
    /// After `emit`, the machine code.
    Listing listing;
  };

  SymbolId symbol;
  /// As MIR text writes it.
  std::string name;
  std::vector<Step> steps;
  std::string bankExplanation;
};

/// Compiles `input`, and gives the history of the function named `only`, or else of each function.
std::vector<History> recordHistories(Input& input, jit::CompileOptions options,
                                     std::optional<std::string_view> only = std::nullopt);

}  // namespace lathe::tools
