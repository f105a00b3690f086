// Records what becomes of functions on their way through the pipeline, for a person to look at.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/common/compilation.h"
#include "tools/view/listing.h"

namespace lathe::tools {

struct History {
  struct Step {
    std::string_view pass;
    /// After `emit`, the machine code.
    Listing listing;
    /// What the pass said of its choices, unless it is `regbank`.
    std::string remarks;

    bool isLast() const { return pass == nameOf(mir::Stage::Emit); }
  };

  SymbolId symbol;
  /// As MIR text writes it.
  std::string name;
  std::vector<Step> steps;
  std::string bankExplanation;
};

struct HistoryOptions {
  /// The one function to record.
  std::optional<std::string_view> only;
  /// A step for each pass, and not only for each stage.
  bool showsPasses = false;
};

/// Compiles `input`.
std::vector<History> recordHistories(Input& input, jit::CompileOptions options,
                                     HistoryOptions wanted);

}  // namespace lathe::tools
