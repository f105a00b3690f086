// How AArch64 encodes what the code stream weaves in. A conditional branch that does not reach its
// target becomes the opposite one around a plain branch.
#pragma once

#include "isel/aarch64/emit/branch.h"
#include "isel/emit/code_stream.h"

namespace lathe::aarch64 {

class CodeStream final : public isel::CodeStream {
 public:
  CodeStream();

  void jump(uint32_t offset, mir::BlockId target);
  void branch(uint32_t offset, mir::BlockId target, Branch test);

 private:
  bool shortenJumps() override;
  uint8_t* writeMark(const Mark& mark, uint8_t* out) const override;
};

}  // namespace lathe::aarch64
