// What a generic instruction does besides giving its results: its opcode's row, refined by its
// operands. A pass asks this before it removes an instruction or moves one past another.
#pragma once

#include "mir/function.h"

namespace lathe::mir {

struct Effects {
  bool readsMemory = false;
  /// Also set for what only orders accesses, such as a fence or a volatile load.
  bool writesMemory = false;
  /// It must not run on a path where it did not. A trap is no result that a program may count on,
  /// so it can still be removed.
  bool mayTrap = false;
  /// It stays though nothing uses its results.
  bool isPinned = false;

  /// It may run anywhere that has its inputs.
  bool isSpeculatable() const { return !readsMemory && !writesMemory && !mayTrap && !isPinned; }
  bool operator==(const Effects&) const = default;
};

/// Whether a division's divisor could be zero, or for a signed one, minus one.
[[gnu::pure]] inline bool mayTrapDividing(const Function& function, Inst division) {
  const int64_t divisor = function.constantOf(division.use(1)).value_or(0);
  return divisor == 0 ||
         (divisor == -1 && (division.opcode == G_SDIV || division.opcode == G_SREM));
}

/// Inlined, so that a caller pays only for the fields that it reads.
[[gnu::always_inline]] inline Effects effectsOf(const Function& function, Inst inst) {
  const OpcodeInfo& info = infoOf(inst.opcode);
  const bool isOrdered = inst.opcode == G_LOAD && !inst.access().isPlain();
  const bool divides = info.has(kMayTrap) && info.shape == Shape::Binary;
  return {.readsMemory = info.has(kReadsMemory),
          .writesMemory = info.has(kWritesMemory) || isOrdered,
          .mayTrap = divides ? mayTrapDividing(function, inst) : info.has(kMayTrap),
          .isPinned = info.has(kPinned) || isOrdered};
}

}  // namespace lathe::mir
