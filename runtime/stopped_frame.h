// The registers of a JIT frame that has been stopped at a stack map or a patch point, and the
// routine that stops it: it saves them all, calls C++, and goes on with whatever they then hold.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace lathe::runtime {

struct SavedRegisters {
  /// By DWARF's numbers. The stack pointer is the one before the call.
  std::array<uint64_t, 32> general;
  /// Where the frame goes on.
  uint64_t pc;
  uint64_t padding;
  /// 32 bytes for each on x86-64, and 16 on AArch64.
  std::array<uint8_t, 512> vectors;

  uint8_t* bytesOf(unsigned dwarfNumber);
  uint64_t& stackPointer();
  /// Of both banks.
  void setResult(uint64_t bits);
};

/// The routine reads these two fields.
struct Stop {
  void (*handle)(Stop&, SavedRegisters&) = nullptr;
  uint64_t savesUpperHalves = 0;
};

/// Code for this machine that, when it is called, stops its caller. It changes only the registers
/// that a patch point may.
std::vector<uint8_t> codeThatStops(Stop& stop);

}  // namespace lathe::runtime
