// The physical registers that LLVM's generic MIR names, by their place in the calling convention.
#pragma once

#include <cstdint>

#include "jit/llvm/import/syntax.h"
#include "support/target.h"

namespace lathe::jit::llvm_mir {

/// In the order in which a signature lists them.
enum class Role : uint8_t {
  General,
  Vector,
  X87,
  StructReturn,
  Nest,
  /// x86's al, before a variadic call.
  VectorCount,
  StackPointer,
  /// A call lists it, but no value travels in it.
  Bookkeeping,
};

/// Arguments and results take the registers in different orders.
enum class Direction : uint8_t { Argument, Result };

struct Register {
  Role role = Role::General;
  /// The convention hands out the registers of a role in this order.
  unsigned index = 0;

  auto operator<=>(const Register&) const = default;
};

struct SizedRegister {
  Register whole;
  unsigned bits = 64;
};

/// Fails for a register that has no such use in the C convention.
SizedRegister registerNamed(Arch arch, Direction direction, Text name);

}  // namespace lathe::jit::llvm_mir
