// Which of AArch64's register banks hold which types. The fpr bank is the vector registers.
#pragma once

#include <array>

#include "regbank/bank_rules.h"

namespace lathe::aarch64 {

inline constexpr std::array<regbank::TypeRule, 4> kTypeBanks = {{
    {mir::s64, regbank::Fit::Whole, regbank::Fit::Whole, mir::Bank::Gpr},
    {mir::s32, regbank::Fit::Whole, regbank::Fit::Whole, mir::Bank::Gpr},
    {mir::s16, regbank::Fit::Whole, regbank::Fit::Whole, mir::Bank::Gpr},
    {mir::s128, regbank::Fit::Halves, regbank::Fit::Whole, mir::Bank::Fpr},
}};

inline constexpr regbank::BankRules kBankRules = {kTypeBanks, mir::Bank::Gpr};

}  // namespace lathe::aarch64
