// A function's text in pieces that say what they are, so that a terminal or a page can colour them.
// A value has one identity in the listings of all stages, though its number changes and it ends up
// as a register.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "mir/function.h"

namespace lathe::tools {

struct Span {
  enum class Kind : uint8_t { Plain, Opcode, Label, Value };

  std::string text;
  Kind kind = Kind::Plain;
  mir::Bank bank = mir::Bank::None;
  /// None for a register or slot whose contents are not known.
  mir::Value value;
};

using Listing = std::vector<Span>;

/// Lists one function after each of its stages, in order.
class Lister {
 public:
  Listing list(const mir::Function& function);

 private:
  /// The values in registers and slots, by the bits of their operands.
  using Contents = std::unordered_map<uint64_t, mir::Value>;

  /// A copy between banks stands for its source.
  mir::Value identityOf(mir::Value value) const;
  void noteValues(const mir::Function& function);
  void fill(const mir::Operand& operand, mir::Value value);
  void remember(Contents& contents, std::span<const mir::Operand> operands);
  Contents traceForwards(const mir::Function& function, const mir::Block& block, Contents contents);
  void traceBackwards(const mir::Function& function, const mir::Block& block);
  std::vector<Span> placesIn(const mir::Function& function, mir::Inst inst) const;

  std::unordered_map<uint32_t, mir::Value> copySources_;
  /// The allocator writes a register over each operand that named a value.
  std::unordered_map<const mir::Operand*, mir::Value> operandValues_;
};

/// Marks the labels and mnemonics in a disassembly.
Listing listAssembly(std::string_view text);

}  // namespace lathe::tools
