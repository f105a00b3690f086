// The conditions of G_ICMP and G_FCMP. Each is the set of outcomes for which it holds, so inverting
// one or swapping its operands is arithmetic on bits.
#pragma once

#include <cstdint>

namespace lathe::mir {

namespace outcome {
inline constexpr uint8_t kEqual = 1;
inline constexpr uint8_t kGreater = 2;
inline constexpr uint8_t kLess = 4;
inline constexpr uint8_t kUnordered = 8;
}  // namespace outcome

enum class Predicate : uint8_t {
  // clang-format off
  FFalse, FOeq, FOgt, FOge, FOlt, FOle, FOne, FOrd, FUno, FUeq, FUgt, FUge, FUlt, FUle, FUne, FTrue,
  Eq = 16 + 1, Ugt, Uge, Ult, Ule, Ne,
  Sgt = 32 + 2, Sge, Slt, Sle,
  // clang-format on
};

constexpr bool isFloat(Predicate predicate) { return predicate <= Predicate::FTrue; }
constexpr bool isSigned(Predicate predicate) { return predicate >= Predicate::Sgt; }
constexpr bool isEquality(Predicate predicate) {
  return predicate == Predicate::Eq || predicate == Predicate::Ne;
}
constexpr bool holdsFor(Predicate predicate, uint8_t outcome) {
  return (static_cast<uint8_t>(predicate) & outcome) != 0;
}

/// Holds exactly when `predicate` does not.
constexpr Predicate inverted(Predicate predicate) {
  return static_cast<Predicate>(static_cast<uint8_t>(predicate) ^ (isFloat(predicate) ? 15 : 7));
}

/// Gives the same answer with the operands swapped.
constexpr Predicate swapped(Predicate predicate) {
  if (holdsFor(predicate, outcome::kGreater) == holdsFor(predicate, outcome::kLess))
    return predicate;
  return static_cast<Predicate>(static_cast<uint8_t>(predicate) ^
                                (outcome::kGreater | outcome::kLess));
}

/// The same order on unsigned numbers, for an integer predicate.
constexpr Predicate asUnsigned(Predicate predicate) {
  return static_cast<Predicate>((static_cast<uint8_t>(predicate) & 7) | 16);
}

}  // namespace lathe::mir
