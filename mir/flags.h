// What a generic instruction promises or allows, in LLVM's terms. Dropping a flag of arithmetic is
// always safe. The kinds share `Inst::variant`, and an opcode has at most one of them.
#pragma once

#include <cstdint>

#include "mir/opcode.h"

namespace lathe::mir {

/// Where such a promise is broken, the result is poison: each use may see any value, until a
/// G_FREEZE settles it.
enum IntegerFlag : uint8_t {
  kNoUnsignedWrap = 1 << 1,
  kNoSignedWrap = 1 << 2,
  /// A division or a shift to the right loses no bits.
  kExact = 1 << 3,
};

enum FloatFlag : uint8_t {
  kNoNans = 1 << 1,
  kNoInfinities = 1 << 2,
  kNoSignedZeros = 1 << 3,
  kAllowsReciprocal = 1 << 4,
  kAllowsContraction = 1 << 5,
  kAllowsApproximation = 1 << 6,
  kAllowsReassociation = 1 << 7,
};

/// The lowest three bits hold the `CallKind`.
enum CallFlag : uint8_t {
  kNoInline = 1 << 3,
  kAlwaysInline = 1 << 4,
  /// Whatever the callee's name, nothing is assumed of what it does.
  kNoBuiltin = 1 << 5,
  kNoUnwind = 1 << 6,
  /// It is convergent, or for another reason must not be copied within its function.
  kNoDuplicate = 1 << 7,
};

/// Of a G_BRCOND: nobody gave its probabilities, so they may be guessed again. Text has no word for
/// it.
enum BranchFlag : uint8_t { kIsGuessed = 1 << 1 };

/// Of a G_PTR_ADD: both pointers are into one object.
enum PointerFlag : uint8_t { kInBounds = 1 << 1 };

/// What is known of the memory that a GPU's load or atomic instruction accesses.
enum MemoryFlag : uint8_t {
  /// Nothing has written it since the kernel began.
  kUnclobbered = 1 << 1,
  /// It belongs to this GPU, and does not lie across PCIe.
  kNotRemote = 1 << 2,
  /// Nothing outside this GPU touches it while the kernel runs.
  kNotFineGrained = 1 << 3,
  kNotPrivate = 1 << 4,
  /// The update may drop subnormal numbers.
  kMayFlush = 1 << 5,
  /// Unlike the others it cannot be dropped: the legal s32 that is updated holds two halves.
  kOnHalves = 1 << 6,
};

enum class FlagKind : uint8_t { None, Wrapping, Exactness, Float, Call, Pointer, Memory };

constexpr FlagKind flagKindOf(Opcode opcode) {
  switch (opcode) {
    case G_ADD:
    case G_SUB:
    case G_MUL:
    case G_SHL: return FlagKind::Wrapping;
    case G_SDIV:
    case G_UDIV:
    case G_LSHR:
    case G_ASHR: return FlagKind::Exactness;
    case G_CALL: return FlagKind::Call;
    case G_PTR_ADD: return FlagKind::Pointer;
    default:
      if (opcode == G_LOAD ||
          (opcode >= G_ATOMICRMW_XCHG && opcode <= G_ATOMIC_CMPXCHG_WITH_SUCCESS))
        return FlagKind::Memory;
      return isGeneric(opcode) && infoOf(opcode).has(kFloat) ? FlagKind::Float : FlagKind::None;
  }
}

}  // namespace lathe::mir
