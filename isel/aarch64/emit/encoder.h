// Encodes the AArch64 rows that have an asmjit id through its assembler, which nothing else sees.
// Their operands are registers, numbers, keywords and addresses that the instruction can hold.
#pragma once

#include <initializer_list>
#include <memory>
#include <span>

#include "isel/aarch64/machine.h"
#include "isel/emit/wrong_bank.h"
#include "mir/function.h"

namespace lathe::aarch64 {

/// These two give the register back, or fail. Its five bits would name one of either bank.
inline mir::Reg asGeneral(mir::Reg reg) {
  if (isVector(reg)) isel::refuseBank(machine(), reg);
  return reg;
}
inline mir::Reg asVector(mir::Reg reg) {
  if (!isVector(reg)) isel::refuseBank(machine(), reg);
  return reg;
}

class Encoder {
 public:
  Encoder();
  ~Encoder();

  void begin(const mir::Function& function);
  uint32_t offset() const;
  std::span<const uint8_t> bytes() const;

  void encode(mir::Opcode opcode, unsigned bytes, std::span<const mir::Operand> operands);
  void put(mir::Opcode opcode, unsigned bytes, std::initializer_list<mir::Operand> operands) {
    encode(opcode, bytes, operands);
  }
  /// For what asmjit lacks, or cannot leave to a relocation.
  void putWord(uint32_t word);
  void putBytes(std::span<const uint8_t> bytes);

 private:
  class Assembly;
  std::unique_ptr<Assembly> assembly_;
};

}  // namespace lathe::aarch64
