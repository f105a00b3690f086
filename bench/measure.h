// Measures one module with every back end. They take turns in each round, so that a change in the
// machine's load falls on all alike, and each time is the least of the rounds.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "bench/backend.h"

namespace lathe::bench {

using Seconds = std::chrono::duration<double>;

struct Settings {
  unsigned rounds = 5;
  /// Lathe is also timed on so many, if that is more than one.
  unsigned threads = 2;
  bool compileOnly = false;
  Maturity maturity = Maturity::Final;
  /// Lathe's.
  OptLevel level = OptLevel::O2;
  /// None for the module's own, or else this machine's.
  std::optional<Arch> target;
};

struct Figures {
  Seconds compileTime = Seconds::max();
  /// CPU time. None for a module that was only compiled.
  std::optional<Seconds> runTime;
  uint64_t codeBytes = 0;
  /// How far compiling raises the resident memory, beyond the IR and the compiler's own code.
  uint64_t peakBytes = 0;
};

enum class Outcome : uint8_t {
  /// Every build printed the same and ended with the same status.
  Ran,
  Compiled,
  Refused,
  OutputsDiffer,
};

struct Measurement {
  std::string name;
  uint64_t instructions = 0;
  Outcome outcome = Outcome::Compiled;
  /// Why there are no figures, if there are none.
  std::string reason;
  PerBackend<Figures> figures;
  /// Lathe's. They come from rounds of their own, so that reading the clock is in no other figure.
  Profile profile;
  /// Lathe's compile time on one thread and on `Settings::threads`, turn about.
  std::optional<std::array<Seconds, 2>> threadTimes;

  bool hasFigures() const { return outcome == Outcome::Ran || outcome == Outcome::Compiled; }
};

Measurement measure(std::string name, const std::string& irPath, const Settings& settings);

}  // namespace lathe::bench
