// The state of one wave. Every use of a register or of memory goes through here, and fails if the
// register is not allocated or not yet loaded, or if the address is out of bounds.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tools/simulator/memory.h"
#include "tools/simulator/model.h"
#include "tools/simulator/scoreboard.h"
#include "tools/simulator/statement.h"

namespace lathe::tools::gpu {

inline constexpr unsigned kMostLanes = 64;
/// An operand's value in each lane.
using Lanes = uint64_t[kMostLanes];

/// Walks the lanes of a mask, lowest first.
class LanesIn {
 public:
  explicit LanesIn(uint64_t mask) : mask_(mask) {}

  LanesIn begin() const { return *this; }
  static uint64_t end() { return 0; }
  bool operator==(uint64_t mask) const { return mask_ == mask; }
  unsigned operator*() const { return __builtin_ctzll(mask_); }
  void operator++() { mask_ &= mask_ - 1; }

 private:
  uint64_t mask_;
};

/// What the kernel descriptor gives each wave.
struct Allocation {
  unsigned lanes = 0;
  unsigned sgprs = 0;
  unsigned vgprs = 0;
  unsigned agprs = 0;
  /// For each lane.
  uint32_t scratchBytes = 0;
};

/// The MODE register.
struct Mode {
  uint32_t bits = 0;

  Rounding::Mode rounding(Type type) const {
    return Rounding::Mode(bits >> (type.bits == 32 ? 0 : 2) & 3);
  }
  bool flushesInputs(Type type) const { return !(bits >> (type.bits == 32 ? 4 : 6) & 1); }
  bool flushesResults(Type type) const { return !(bits >> (type.bits == 32 ? 5 : 7) & 1); }
  bool clampsNanToZero() const { return bits >> 8 & 1; }
  bool isIeee() const { return bits >> 9 & 1; }
};

class Wave {
 public:
  enum class State : uint8_t { Running, AtBarrier, Ended };

  /// `scratchAddress` is where this wave's part of the scratch memory is said to be.
  Wave(const Model& model, const Allocation& allocation, Memory& memory, std::string& lds,
       uint64_t scratchAddress);

  unsigned lanes() const { return allocation_.lanes; }
  /// A lane mask in the registers from `first`.
  Operand mask(Register first) const { return Operand::scalar(first, lanes() / 32); }
  uint64_t exec() { return read(mask(Exec)); }

  uint32_t& scalar(unsigned index);
  /// For the launch, which fills registers whether or not the kernel has allocated them.
  uint32_t& initial(unsigned index) { return scalars_[index]; }
  /// The register's value in each lane.
  uint32_t* vector(unsigned index);
  /// For a load, whose result the scoreboard has taken charge of.
  uint32_t* loadTarget(unsigned index);

  /// These handle operands of up to 64 bits whole, and ignore their modifiers.
  uint64_t read(const Operand& operand);
  void write(const Operand& operand, uint64_t value);
  void read(const Operand& operand, Lanes& values);
  void write(const Operand& operand, const Lanes& values, uint64_t laneMask);

  /// Where the FLAT_SCRATCH registers say that the scratch is.
  uint64_t flatScratch();
  char* ldsAt(uint64_t offset, uint64_t size);
  /// `base` is what the program takes for the wave's scratch address, plus any offset for the wave.
  char* scratchAt(uint64_t base, unsigned lane, uint64_t offset, uint64_t size);

  /// A hash of the registers and the program counter.
  uint64_t fingerprint() const;

  const Model& model;
  Memory& memory;
  Scoreboard scoreboard;
  State state = State::Running;
  /// While an instruction runs, the address of the next.
  uint64_t pc = 0;
  uint64_t executed = 0;
  Mode mode;
  bool scc = false;
  /// The vector operands that M0 is added to: a bit for each of three sources, then the result.
  unsigned indexedOperands = 0;

 private:
  void checkAllocated(unsigned index);

  Allocation allocation_;
  std::string& lds_;
  uint64_t scratchAddress_;
  /// Each lane's grows as it is used.
  std::vector<std::string> scratch_;
  uint32_t scalars_[FirstVgpr];
  /// The VGPRs, then the AGPRs.
  std::vector<uint32_t> vectors_;
  /// Before RDNA, VCC and FLAT_SCRATCH take the top of the SGPR allocation once they are used.
  unsigned sgprsUsed_ = 0;
  unsigned sgprsReserved_ = 0;
};

}  // namespace lathe::tools::gpu
