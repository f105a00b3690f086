// What is left to do in a function. A pass that cleans up runs only if an earlier one has put its
// chore here, so it can stand in the table several times and mostly cost nothing.
#pragma once

#include "support/bit_set.h"

namespace lathe::opt {

enum class Chore : uint8_t {
  AlwaysInline,
  Inline,
  SplitAggregates,
  Simplify,
  /// To simplify as well, but no pass waits for it. So it can wait for whoever inlines the
  /// function.
  Tidy,
  SimplifyCfg,
};
using Agenda = BitSet<Chore, 8>;

}  // namespace lathe::opt
