// How x86-64 encodes what the code stream weaves in: short and long jumps, and padding.
#pragma once

#include <optional>

#include "isel/emit/code_stream.h"
#include "isel/x86/machine.h"

namespace lathe::x86 {

class CodeStream final : public isel::CodeStream {
 public:
  CodeStream();

  /// Always, if there is no condition; else one of the sixteen plain ones.
  void jump(uint32_t offset, mir::BlockId target,
            std::optional<Condition> condition = std::nullopt);

 private:
  bool shortenJumps() override;
  uint8_t* writeMark(const Mark& mark, uint8_t* out) const override;
};

}  // namespace lathe::x86
