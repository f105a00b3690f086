// Turns a typed expression such as `x = add(2, twice(3)) + 1` into a MIR function, and its results
// into text.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/repl/scope.h"

namespace lathe::tools::repl {

/// The function that makes the call. It takes a pointer to where the results go.
inline constexpr const char* kCallerName = "typed call";

struct Call {
  /// Defines that function, and declares nothing.
  std::string mir;
  std::vector<mir::Parameter> results;
  /// The variable that is yet to be made for the one result, if any.
  std::string newVariable;

  size_t resultBytes() const;
  /// Empty if there are no results.
  std::string resultText(std::span<const uint8_t> bytes) const;
};

/// Its errors carry their position in `text`.
Call parseCall(std::string_view text, const Scope& scope);

/// A name as the user may write it: `f`, `@f` or `@"f"`.
std::string parseName(std::string_view text);

}  // namespace lathe::tools::repl
