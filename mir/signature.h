// What a function takes and returns. This is the one place where MIR tells integers from floats,
// since a calling convention passes them differently.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "mir/type.h"
#include "support/bits.h"

namespace lathe::mir {

enum class CallingConvention : uint8_t {
  C,
  Fast,
  /// Launched on a GPU, and never called. Its arguments are in memory.
  Kernel,
  /// These three pass values as C does, and the callee preserves more registers.
  Cold,
  PreserveMost,
  PreserveAll,
  /// Only for a patch point: values are in any registers, and the others are kept.
  AnyRegister,
  /// A compute shader: started by a graphics driver, with its arguments in registers.
  Shader,
  /// What a shader calls. It is handed nothing but its arguments, and keeps more scalar registers.
  ShaderCallee,
  /// As C, but x86-64 has more registers for results, and another for sret.
  Swift,
  /// As C, but the callee pops its stack arguments, so that any tail call can be a jump.
  Tail,
  /// These two keep next to nothing, and pass values in the registers that C would keep.
  PreserveNone,
  Ghc,
};

constexpr bool isOnlyForCpus(CallingConvention convention) {
  return convention >= CallingConvention::Swift;
}
constexpr bool keepsNoRegisters(CallingConvention convention) {
  return convention == CallingConvention::PreserveNone || convention == CallingConvention::Ghc;
}

constexpr bool isEntryPoint(CallingConvention convention) {
  return convention == CallingConvention::Kernel || convention == CallingConvention::Shader;
}

/// How the giver widens a narrow integer to 32 bits.
enum class Extension : uint8_t { None, Zero, Sign };

struct Parameter {
  enum class Role : uint8_t {
    Plain,
    /// A pointer to `size` bytes, of which the callee gets its own copy on the stack.
    ByValue,
    /// The pointer to where the result goes.
    StructReturn,
    /// The low half of a 128-bit integer that the legalizer split. The high half is next, and the
    /// convention places the two together.
    PairStart,
    /// An element of an array, other than its last. AAPCS64 never divides an array between
    /// registers and the stack.
    Joined,
    /// The same, of an array that is aligned to 16 bytes on the stack.
    JoinedAligned,
    /// The static chain of a nested function, which has a register of its own.
    Nest,
    /// It goes on the stack though registers are left, as the legal form of an x86_fp80 does.
    Stacked,
    /// The only element of an array. If it takes several registers, they are joined.
    Sole,
    /// A narrow integer in an aggregate. Where stack arguments are packed, it still takes 32 bits.
    Promoted,
    /// It is the same in all of a GPU's lanes, and travels in scalar registers.
    Uniform,
    /// These two have registers of their own, which C would keep. An error also comes back in its
    /// register, as the last result.
    SwiftSelf,
    SwiftError,
  };

  Type type;
  /// Of the elements, in a vector.
  bool isFloat = false;
  Extension extension = Extension::None;
  Role role = Role::Plain;
  /// These two are for Role::ByValue.
  Align align;
  uint32_t size = 0;
  /// It is a vector of one lane, which `type` cannot say, and travels as vectors do.
  bool isOneLane = false;
  /// For results that travel in memory, where this one lies unless that is at the next multiple of
  /// `naturalAlign`. The members of a nested or packed structure may need it.
  std::optional<uint32_t> offset;

  bool isVector() const { return isOneLane || type.isVector(); }

  Align naturalAlign() const {
    const unsigned bytes = std::bit_ceil(type.bytes());
    return Align(isVector() || bytes < 16 ? bytes : 16);
  }
  bool operator==(const Parameter&) const = default;
};

struct Signature {
  /// At a variadic call, these include the extra arguments.
  std::vector<Parameter> parameters;
  std::vector<Parameter> results;
  /// For a variadic function, how many parameters come before the "...".
  std::optional<uint32_t> fixedCount;
  CallingConvention convention = CallingConvention::C;

  bool isVariadic() const { return fixedCount.has_value(); }
  bool returnsSwiftError() const {
    return !results.empty() && results.back().role == Parameter::Role::SwiftError;
  }
  bool operator==(const Signature&) const = default;
};

}  // namespace lathe::mir
