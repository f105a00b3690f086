// Splits the body of one of LLVM's machine functions into blocks, instructions and operands. An
// operand stays text, since only its instruction knows what it must be. Markers are dropped.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include "jit/llvm/import/documents.h"
#include "mir/type.h"

namespace lathe::jit::llvm_mir {

using Text = llvm::StringRef;

struct Operand {
  /// Without flags such as `implicit`.
  Text text;
  /// It is written, though it stands after the opcode.
  bool isDef = false;

  bool isPhysical() const { return text.starts_with("$"); }
};

struct Instruction {
  TextPosition position;
  Text opcode;
  llvm::SmallVector<Operand, 1> results;
  llvm::SmallVector<Operand, 3> inputs;
  /// What follows "::".
  Text memory;

  // Each of these fails if there is no such operand.
  Text result(size_t at = 0) const;
  Text input(size_t at) const;
  int32_t immediate(size_t at) const;
  void expectCounts(size_t resultCount, size_t inputCount) const;
};

struct Block {
  TextPosition position;
  uint32_t number = 0;
  /// The IR block whose address is this one's, as in "%ir-block.3", or empty.
  Text label;
  bool isLandingPad = false;
  /// None if the block does not list them.
  std::optional<std::vector<uint32_t>> successors;
  std::vector<Instruction> instructions;
};

/// The result points into `body`.
std::vector<Block> parseBody(const TextBlock& body);

/// Splits at the commas that are outside all brackets, quotes and comments.
llvm::SmallVector<Text, 8> splitList(Text list);
/// Takes the first word off `text`. Brackets and quotes keep a word together.
Text takeWord(Text& text);
/// What is between the brackets of "name(...)".
Text argumentOf(Text text, Text name);
/// The N of "%stack.N.name", where `prefix` is "%stack.".
uint32_t numberAfter(Text prefix, Text text);
/// A name without its quotes and escapes, if it has any.
std::string unquoted(Text name);
mir::Type parseType(Text text);
[[noreturn]] void failExpecting(std::string_view what, Text found);

/// Runs `work`, and gives a position to any error that lacks one.
void atPosition(TextPosition position, const auto& work) {
  try {
    work();
  } catch (const Error& error) {
    throw Error(error.message(), error.position().value_or(position));
  }
}

}  // namespace lathe::jit::llvm_mir
