// Functions that are compiled and run together. Each is `void f(own, common, out)`: it reads the
// inputs of its own run and those that all runs share, and writes what it computed to `out`.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace lathe::fuzz {

struct TestFunction {
  struct Part {
    std::string text;
    /// What can take its place when a failure is reduced.
    std::optional<std::string> simpler;
  };

  std::string name;
  /// What follows the parameters in IR.
  std::string attributes;
  std::vector<Part> body;
  std::string callees;
  /// For each run; a multiple of 16.
  unsigned outputBytes = 0;
  /// It calls a library or has a jump table, which no GPU does.
  bool needsCpu = false;
};

struct Inputs {
  /// `common` points to the start, and `own` lies `stride` bytes further on for each run.
  std::string bytes;
  unsigned runs = 0;
  unsigned stride = 0;
};

enum class Language : uint8_t { Ir, Mir, C };

/// What calls the functions.
enum class Caller : uint8_t {
  Cpu,
  /// They are kernels, and each run is a lane, so that `own` differs within a wave.
  Lanes,
  /// Each run is a work-group, so that the scalar unit does all that it can.
  Groups,
};

struct Batch {
  std::string text(Caller caller) const;

  Language language = Language::Ir;
  Inputs inputs;
  std::vector<TestFunction> functions;
};

/// What `out` holds before a run, so that a store which writes too much is seen.
inline constexpr char kUnwritten = 0x5a;

}  // namespace lathe::fuzz
