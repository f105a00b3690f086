// Writes the table that tells a personality which landing pad each call has, and what that handles:
// the "language-specific data area" of the Itanium C++ ABI, which C and Rust use too.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "isel/compiled_function.h"
#include "mir/function.h"
#include "support/vector.h"

namespace lathe::isel {

/// Keeps its memory from one function to the next. Offsets count from the start of the function.
class ExceptionTable {
 public:
  void begin();
  /// In the order of the code. An exception passes through every call that is not added.
  void addCall(uint32_t start, uint32_t end, uint32_t pad, std::span<const mir::Operand> clauses);
  CompiledFunction::Handlers finish(const mir::Function& function, uint32_t codeSize);

 private:
  void putRange(uint32_t end, uint32_t pad, uint32_t action);
  uint32_t actionFor(std::span<const mir::Operand> clauses);
  int32_t addFilter(std::span<const mir::Operand> selectors);
  uint32_t chain(int32_t selector, uint32_t next);

  uint32_t covered_ = 0;
  std::vector<uint8_t> ranges_;
  std::vector<uint8_t> actions_;
  std::vector<uint8_t> filters_;
  Vector<int32_t> selectors_;
  /// An action is its record's offset plus one, and 0 is none. The key is what the record holds.
  std::map<std::pair<int32_t, uint32_t>, uint32_t> knownActions_;
};

}  // namespace lathe::isel
