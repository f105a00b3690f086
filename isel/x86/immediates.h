// The immediates of SSE instructions, which scalars and vectors share.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "mir/opcode.h"
#include "mir/predicate.h"

namespace lathe::x86 {

/// For `pshufd` and its kin: the lane that each of four lanes takes.
constexpr int picking(int first, int second, int third, int fourth) {
  return first | second << 2 | third << 4 | fourth << 6;
}

/// For `cmpss` and its kin, if the predicate has one.
constexpr std::optional<int> floatComparisonFor(mir::Predicate predicate) {
  using enum mir::Predicate;
  constexpr std::array kPredicates = {FOeq, FOlt, FOle, FUno, FUne, FUge, FUgt, FOrd};
  const auto* found = std::ranges::find(kPredicates, predicate);
  if (found == kPredicates.end()) return std::nullopt;
  return found - kPredicates.begin();
}

/// For `roundss` and its kin: 0 to 3 name a direction, 4 takes the current one, and 8 raises no
/// inexact exception.
constexpr std::optional<int> roundingModeFor(mir::Opcode opcode) {
  switch (opcode) {
    case mir::G_INTRINSIC_ROUNDEVEN: return 8;
    case mir::G_FFLOOR: return 9;
    case mir::G_FCEIL: return 10;
    case mir::G_INTRINSIC_TRUNC: return 11;
    case mir::G_FRINT: return 4;
    case mir::G_FNEARBYINT: return 12;
    default: return std::nullopt;
  }
}

}  // namespace lathe::x86
