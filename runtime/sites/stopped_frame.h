// The registers of a JIT frame that has been stopped at a stack map or a patch point, and the
// routine that stops it: it saves them all, calls C++, and goes on with whatever they then hold.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace lathe::runtime {

struct SavedRegisters {
  /// By DWARF's numbers. The stack pointer is the one before the call.
  std::array<uint64_t, 32> general;
  /// Where the frame goes on, on AArch64. On x86-64 that is the word below the stack pointer.
  uint64_t pc;
  /// For the routine itself.
  uint64_t scratch;
  /// 32 bytes for each on x86-64, and 16 on AArch64.
  std::array<uint8_t, 512> vectors;

  uint8_t* bytesOf(unsigned dwarfNumber);
  /// For a frame whose saved registers have been restored, and that has this canonical address.
  void returnToCaller(uint64_t frameAddress);
  /// Of both banks.
  void setResult(uint64_t bits);
};

/// What a site's stub and the routine read.
struct Stop {
  using Handle = void (*)(Stop&, SavedRegisters&);

  explicit Stop(Handle handle);

  /// Where the stub jumps.
  std::atomic<const void*> target = nullptr;
  Handle handle;
  uint64_t savesUpperHalves;
};

/// The target that stops the site's frame. It changes only the registers that a patch point may.
const void* stopRoutine();

}  // namespace lathe::runtime
