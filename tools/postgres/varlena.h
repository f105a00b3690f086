// Quick ways for the commonest operators on values of variable length. They read a value where it
// lies, which PostgreSQL's own functions first copy. Each gives `kTooHard` for what it leaves to
// those: compressed or very large values, NaNs and infinities.
#pragma once

#include "tools/postgres/server.h"

namespace lathe::postgres {

inline constexpr int64_t kTooHard = INT64_MIN;

/// The sign tells the order.
int64_t compareNumerics(Datum lhs, Datum rhs);
/// These three give the very bytes that PostgreSQL would, in its current memory context.
int64_t addNumerics(Datum lhs, Datum rhs);
int64_t subtractNumerics(Datum lhs, Datum rhs);
int64_t multiplyNumerics(Datum lhs, Datum rhs);

/// These two give 0 for equal strings, in a deterministic collation. The second ignores trailing
/// blanks, as `character` does.
int64_t distinguishTexts(Datum lhs, Datum rhs);
int64_t distinguishPaddedTexts(Datum lhs, Datum rhs);

}  // namespace lathe::postgres
