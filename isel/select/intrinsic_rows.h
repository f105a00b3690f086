// The intrinsics of a CPU port, which its intrinsics.def lists. Text may misuse one, so its
// operands are checked against its row before it is selected.
#pragma once

#include <algorithm>
#include <string_view>

#include "isel/select/selector.h"
#include "mir/text/text.h"
#include "support/error.h"

namespace lathe::isel {

/// A letter for each operand: P is p0, and 1, B, H, S and W are s1, s8, s16, s32 and s64.
struct IntrinsicRow {
  std::string_view results;
  std::string_view inputs;
  SelectionRules::Select select;
};

inline bool hasTypes(const Selector& s, std::span<const mir::Operand> operands,
                     std::string_view letters) {
  constexpr std::string_view kLetters = "P1BHSW";
  constexpr std::array kTypes = {mir::p0, mir::s1, mir::s8, mir::s16, mir::s32, mir::s64};
  return std::ranges::equal(operands, letters, [&](mir::Operand operand, char letter) {
    return s.typeOf(operand.value()) == kTypes[kLetters.find(letter)];
  });
}

/// The intrinsics after these rows are those of vectors, which the legalizer has checked.
template <const auto& kRows, SelectionRules::Select kOnVectors>
void selectIntrinsic(Selector& s, mir::Inst inst) {
  if (inst.input(0).intrinsic().index() >= kRows.size()) return kOnVectors(s, inst);
  const IntrinsicRow& row = kRows[inst.input(0).intrinsic().index()];
  if (!hasTypes(s, inst.defs(), row.results) ||
      !hasTypes(s, inst.inputs().subspan(1), row.inputs)) {
    fail("'", print(s.function(), inst), "' has the wrong operands for its intrinsic");
  }
  row.select(s, inst);
}

}  // namespace lathe::isel
