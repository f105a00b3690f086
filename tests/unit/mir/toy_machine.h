// A small target, so that text and the verifier can be tested on selected code with no real port.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "mir/text/text.h"
#include "support/error.h"

namespace lathe::mir {

inline const Machine& toyMachine() {
  static constexpr std::array<std::string_view, 6> kRegisters = {"r0", "r1", "r2",
                                                                 "f0", "f1", "sp"};
  static constexpr std::array<std::string_view, 2> kKeywords = {"lt", "eq"};
  static constexpr std::array<ClobberSet, 1> kClobbers = {{{"call", {Reg{0}, Reg{3}}}}};
  static constexpr std::array<OpcodeInfo, 7> kRows = {{
      {"MOV"},
      {"ADD", Shape::Selected, kWritesFlags},
      {"ADC", Shape::Selected, kReadsFlags | kWritesFlags},
      {"CALL", Shape::Selected, kPinned},
      {"JMP", Shape::Selected, kPinned | kTerminator},
      {"JCC", Shape::Selected, kPinned | kTerminator},
      {"RET", Shape::Selected, kPinned | kTerminator},
  }};
  static constexpr Machine kMachine = {
      .registerNames = kRegisters,
      .banks = {{{}, {RegSet::range(Reg{0}, Reg{2})}, {RegSet::range(Reg{3}, Reg{4})}}},
      .clobberSets = kClobbers,
      .keywords = kKeywords,
      .instructions = kRows};
  return kMachine;
}

/// "LINE:COLUMN: message" of the text's error, or nothing if it has none.
inline std::string errorIn(std::string_view text) {
  const Result<Program> program = guarded([&] { return parse(text, toyMachine()); });
  if (program) return {};
  const TextPosition position = program.error().position().value_or(TextPosition());
  return concat(position.line, ':', position.column, ": ", program.error().message());
}

}  // namespace lathe::mir
