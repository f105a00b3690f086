// What a CPU's name and a list of features, as LLVM spells them, allow and forbid.
#pragma once

#include <string_view>

#include "mir/machine.h"
#include "support/target.h"

namespace lathe::jit {

/// The empty name and "generic" have no features, and "native" is this machine.
struct CpuSpec {
  std::string_view cpu;
  /// Changes such as "+bmi2,-avx".
  std::string_view features;
};

struct Subtarget {
  Features features;
  /// What the list takes away, by name or because it builds on that.
  Features turnedOff;
  mir::RegSet reservedRegisters;
  bool noFloatRegisters = false;
  bool noX87 = false;
};

/// Fails for an unknown CPU, and for a feature that Lathe refuses.
Subtarget subtargetOf(Arch arch, CpuSpec spec);

inline Features featuresOf(Arch arch, std::string_view cpu) {
  return subtargetOf(arch, {cpu}).features;
}

}  // namespace lathe::jit
