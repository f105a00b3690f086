// Where a calling convention puts one argument, and the stack area that holds those without a
// register.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "mir/machine.h"
#include "mir/signature.h"
#include "support/bits.h"
#include "support/error.h"

namespace lathe::isel {

struct ArgumentPlace {
  /// None for the stack.
  mir::Reg reg = mir::Reg::None;
  uint32_t stackOffset = 0;
  /// How many bytes from there on are its own.
  uint32_t stackSize = 0;
};

/// Its place depends on the parameters that follow it.
inline bool isJoined(const mir::Parameter& parameter) {
  using Role = mir::Parameter::Role;
  return parameter.role == Role::Joined || parameter.role == Role::JoinedAligned;
}

/// A register that is set aside for the one parameter with some role.
class ReservedRegister {
 public:
  ArgumentPlace take(mir::Reg reg, std::string_view role) {
    if (std::exchange(isTaken_, true)) fail("a signature has more than one ", role, " parameter");
    return {reg};
  }

 private:
  bool isTaken_ = false;
};

/// The first of `candidates` that is not yet `taken`, which it then is. None if all are.
inline mir::Reg takeFirstFree(std::span<const mir::Reg> candidates, mir::RegSet& taken) {
  for (const mir::Reg reg : candidates) {
    if (taken.contains(reg)) continue;
    taken.insert(reg);
    return reg;
  }
  return mir::Reg::None;
}

/// LLVM's rules for the conventions that keep no registers give no thought to anything else.
inline void requireSimple(const mir::Parameter& parameter) {
  using Role = mir::Parameter::Role;
  if (parameter.role != Role::Plain && parameter.role != Role::StructReturn)
    fail("preserve_nonecc and ghccc take only plain arguments of one register each");
}

class ArgumentStack {
 public:
  ArgumentPlace push(uint32_t size, Align align) {
    constexpr uint64_t kLimit = uint64_t{1} << 29;
    const uint64_t offset = align.roundUp(end_);
    if (offset + size > kLimit) fail("a call's arguments take more than 512 MiB of stack");
    end_ = static_cast<uint32_t>(offset + size);
    return {mir::Reg::None, static_cast<uint32_t>(offset), size};
  }

  /// In whole words.
  uint32_t bytes() const { return static_cast<uint32_t>(Align(8).roundUp(end_)); }

 private:
  uint32_t end_ = 0;
};

}  // namespace lathe::isel
