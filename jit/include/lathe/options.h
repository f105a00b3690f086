// How Lathe compiles.
#pragma once

#include <cstdint>

namespace lathe {

enum class OptLevel : uint8_t {
  /// The same pipeline with its optional steps off. A function marked `optnone` always gets this.
  O0,
  O2,
};

struct Options {
  OptLevel optLevel = OptLevel::O2;
  /// Checks the input, and Lathe's own work after every stage. This takes several times as long as
  /// compiling. Without it, the input must be valid.
  bool verify = false;
};

}  // namespace lathe
