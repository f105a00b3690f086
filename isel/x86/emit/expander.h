// Spells out the rows that stand for a loop or for several other rows, and hands the rest to the
// encoder as they are.
#pragma once

#include "isel/select/operands.h"
#include "isel/x86/emit/encoder.h"

namespace lathe::x86 {

class Expander {
 public:
  Expander(const Frame& frame, Encoder& encoder) : frame_(frame), encoder_(encoder) {}

  void expand(mir::Inst inst);
  /// Lowers rsp to the address in `target`, and reads each page on the way.
  void probeDownTo(mir::Reg target);

 private:
  void put(mir::Opcode opcode, unsigned bytes, std::initializer_list<mir::Operand> defs,
           std::initializer_list<isel::Operands> inputs);
  void putJumpBack(Condition condition, uint32_t target);
  void loadGuard(mir::Reg to, mir::Operand guard);
  void expandCanary(mir::Inst inst);
  void expandAllocate(mir::Inst inst);
  void expandFetch(mir::Inst inst, mir::Opcode operation);
  void expandPairUpdate(mir::Inst inst);

  const Frame& frame_;
  Encoder& encoder_;
};

}  // namespace lathe::x86
