// How the vector memory instructions find each lane's bytes, in all five of their address spaces.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "tools/simulator/wave.h"

namespace lathe::tools::gpu {

enum class Space : uint8_t { Lds, Flat, Global, Scratch, Buffer };

inline constexpr uint64_t kDescriptorIsSwizzled = uint64_t{1} << 63;
/// As a driver makes it: it adds the lane's number, and interleaves the words of so many lanes.
std::array<uint32_t, 4> scratchDescriptorFor(unsigned lanes);

/// By the first word of a mnemonic.
std::optional<Space> spaceNamed(std::string_view word);

struct Addressing {
  Space space = Space::Global;
  /// Each lane's address or offset.
  Operand vector;
  /// A base or an offset for all lanes.
  Operand scalar;
  Operand descriptor;
  int64_t offset = 0;
  bool hasIndex = false;
  Counting counting;

  /// Takes the addressing operands and modifiers out of `statement`, and leaves the data operands.
  /// A `result` is the first operand, but for a buffer instruction, where that is always the data.
  static Addressing takeFrom(Statement& statement, Space space, bool hasResult, const Model& model);
};

/// One execution's addresses. It has read its registers by the time that it is made.
class Locator {
 public:
  Locator(const Addressing& addressing, Wave& wave);

  /// How the access shows in the wave's counters.
  Counting counting() const;
  /// Null beyond the range of a buffer descriptor, where reads give zero and writes are dropped.
  char* at(unsigned lane, uint64_t displacement, uint64_t size, Access access) const;
  /// The same, for an access that must also be aligned and outside scratch if it is wide.
  char* atomicAt(unsigned lane, uint64_t size) const;

 private:
  char* ldsAt(uint32_t address, uint64_t size) const;
  char* flatAt(unsigned lane, uint64_t address, uint64_t size, Access access) const;
  char* bufferAt(unsigned lane, uint64_t offset, uint64_t size, Access access) const;

  const Addressing& addressing_;
  Wave& wave_;
  Lanes vector_;
  uint64_t scalar_;
  uint32_t descriptor_[4] = {};
};

}  // namespace lathe::tools::gpu
