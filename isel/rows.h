// A port numbers the rows of its instruction table from 0, and its opcodes after the generic ones.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "mir/machine.h"

namespace lathe::isel {

constexpr mir::Opcode opcodeOfRow(auto row) {
  return static_cast<mir::Opcode>(mir::kFirstMachineOpcode + static_cast<uint16_t>(row));
}

template <typename Row>
constexpr Row rowOfOpcode(mir::Opcode opcode) {
  return static_cast<Row>(opcode - mir::kFirstMachineOpcode);
}

/// A port's vector instructions, whose opcodes start at `first`, and the intrinsics that name them
/// at `firstIntrinsic`. A row has the `generic` opcode that it is, and says whether it `hasLanes`
/// so wide.
template <typename Row, size_t kSize>
class VectorTable {
 public:
  constexpr VectorTable(const std::array<Row, kSize>& rows, mir::Opcode first,
                        unsigned firstIntrinsic)
      : rows_(rows), first_(first), firstIntrinsic_(firstIntrinsic) {
    for (auto& byWidth : byGeneric_) byWidth.fill(mir::kNoOpcode);
    for (size_t at = 0; at < kSize; ++at) {
      for (unsigned bits = 8; bits <= 64; bits *= 2) {
        if (rows[at].generic == mir::kNoOpcode || !rows[at].hasLanes(bits)) continue;
        byGeneric_[rows[at].generic][std::countr_zero(bits / 8)] =
            static_cast<mir::Opcode>(first + at);
      }
    }
  }

  constexpr bool contains(mir::Opcode opcode) const { return opcode >= first_; }
  constexpr const Row& operator[](mir::Opcode opcode) const { return rows_[opcode - first_]; }
  constexpr mir::IntrinsicId intrinsicOf(mir::Opcode opcode) const {
    return mir::IntrinsicId(opcode - first_ + firstIntrinsic_);
  }
  constexpr mir::Opcode opcodeOf(mir::IntrinsicId intrinsic) const {
    return static_cast<mir::Opcode>(first_ + intrinsic.index() - firstIntrinsic_);
  }
  /// The row that is a generic opcode on such lanes, or `kNoOpcode`.
  constexpr mir::Opcode find(mir::Opcode generic, unsigned laneBits) const {
    return byGeneric_[generic][std::countr_zero(laneBits / 8)];
  }

 private:
  const std::array<Row, kSize>& rows_;
  mir::Opcode first_;
  unsigned firstIntrinsic_;
  std::array<std::array<mir::Opcode, 4>, mir::kFirstMachineOpcode> byGeneric_{};
};

}  // namespace lathe::isel
