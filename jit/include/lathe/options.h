// How Lathe compiles. Later releases may add fields at the end, with defaults that change nothing.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace llvm {
class ObjectCache;
}

namespace lathe {

enum class OptLevel : uint8_t {
  /// The same pipeline with its optional steps off. A function marked `optnone` always gets this.
  O0,
  /// The whole back end, without the optimiser.
  O1,
  O2,
};

/// For a `Jit`.
struct JitOptions {
  OptLevel optLevel = OptLevel::O2;
  /// Checks Lathe's own work after every stage. The input is always checked.
  bool verify = false;
  /// Names the functions in /tmp/perf-PID.map, as LATHE_PERF_MAP=1 in the environment does.
  bool perfMap = false;
  /// Gives gdb the functions' names and frames.
  bool debugger = true;
  /// Lets exceptions and `backtrace` pass through the code.
  bool unwindTables = true;
  /// How many threads may compile one module's functions, the caller's included. The others are
  /// started for that module and end with it. The code is the same for any number.
  unsigned threads = 1;
};

/// For ORC.
struct Options {
  OptLevel optLevel = OptLevel::O2;
  /// Checks the input, and Lathe's own work after every stage. This takes several times as long as
  /// compiling. Without it, the input must be valid.
  bool verify = false;
  /// Is asked before each module is compiled, and told after. It must outlive the compiler.
  llvm::ObjectCache* objectCache = nullptr;
  /// If this is set, LLVM compiles a module that Lathe refuses. It is called first, on the
  /// compiling thread, with the module's identifier and Lathe's reason.
  std::function<void(std::string_view module, std::string_view reason)> fallback = nullptr;
  /// As `JitOptions::threads`.
  unsigned threads = 1;
};

}  // namespace lathe
