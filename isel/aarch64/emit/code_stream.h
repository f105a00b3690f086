// How AArch64 encodes what the code stream weaves in. A conditional branch that does not reach its
// target becomes the opposite one around a plain branch.
#pragma once

#include "isel/aarch64/emit/branch.h"
#include "isel/emit/code_stream.h"
#include "support/vector.h"

namespace lathe::aarch64 {

class CodeStream final : public isel::CodeStream {
 public:
  CodeStream();

  void jump(uint32_t offset, mir::BlockId target);
  void branch(uint32_t offset, mir::BlockId target, Branch test);
  /// Starts a table in read-only memory, whose entries are their blocks' distances from `origin`.
  void startTable(uint32_t origin, SymbolId table);

 private:
  bool shortenJumps() override;
  uint8_t* writeMark(const Mark& mark, uint8_t* out) const override;
  void writeTables() override;

  Vector<SymbolId> tableSymbols_;
};

}  // namespace lathe::aarch64
