// What bank selection needs to know of a target: which banks can hold each legal type, and which
// to take when nothing speaks for either.
#pragma once

#include <cstdint>
#include <span>

#include "mir/instruction.h"

namespace lathe::regbank {

/// How a bank holds a type.
enum class Fit : uint8_t {
  No,
  Whole,
  /// In two registers. A value that ends up there is replaced by its halves.
  Halves,
};

struct TypeRule {
  mir::Type type;
  Fit gpr = Fit::Whole;
  Fit fpr = Fit::No;
  /// The bank taken without evidence, or on a tie. It holds the type whole.
  mir::Bank preferred = mir::Bank::Gpr;

  constexpr Fit fitIn(mir::Bank bank) const { return bank == mir::Bank::Gpr ? gpr : fpr; }
  constexpr bool isAmbiguous() const { return gpr != Fit::No && fpr != Fit::No; }
  constexpr bool isSplittable() const { return gpr == Fit::Halves || fpr == Fit::Halves; }
};

struct BankRules {
  /// A type without a row lives in the gpr bank alone, or a vector in the fpr bank. The rows are
  /// searched in order.
  std::span<const TypeRule> types;
  /// Where atomic loads and stores need their value, if it fits there whole.
  mir::Bank atomicBank = mir::Bank::Gpr;
  /// For a target on which a bank cannot do every load and store of a type that it holds.
  bool (*canAccess)(mir::Bank, mir::Type, mir::Access) = nullptr;

  constexpr TypeRule ruleFor(mir::Type type) const {
    for (const TypeRule& rule : types) {
      if (rule.type == type) return rule;
    }
    return type.isVector() ? TypeRule{type, Fit::No, Fit::Whole, mir::Bank::Fpr} : TypeRule{type};
  }
};

}  // namespace lathe::regbank
