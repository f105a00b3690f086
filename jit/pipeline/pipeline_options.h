// How to run a target's passes, and what to learn from running them.
#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include <lathe/options.h>

#include "isel/emit/object_options.h"
#include "mir/stage.h"
#include "regalloc/allocator_limits.h"

namespace lathe::mir {
class Function;
}

namespace lathe::jit {

/// Time spent in each stage, indexed by mir::Stage. That of several threads adds up.
using StageTimes = std::array<std::chrono::nanoseconds, mir::kStageNames.size()>;

/// Runs `work`, and adds its time to a stage's if there are `times`.
void timed(StageTimes* times, mir::Stage stage, auto work) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = times ? Clock::now() : Clock::time_point();
  work();
  if (times) (*times)[static_cast<size_t>(stage)] += Clock::now() - start;
}

struct PassTime {
  std::string_view name;
  mir::Stage stage = mir::Stage::Translate;
  std::chrono::nanoseconds time{};
};

/// Watches functions go through the pipeline, for tools that show a person what it does.
class Observer {
 public:
  virtual ~Observer() = default;

  /// Called when a function arrives, with the name of its stage, and after each stage that it then
  /// goes through. `remarks` is what the pass said of its choices.
  virtual void observe(const mir::Function& function, std::string_view pass,
                       const std::string& remarks) = 0;

  /// It is called after the other passes too.
  bool seesEveryPass = false;
};

struct PipelineOptions {
  OptLevel level = OptLevel::O2;
  /// Runs the verifier before the first pass and after each, and the allocator's checker.
  bool verify = false;
  /// The code is for this process, where no other object can override its definitions.
  bool forJit = false;
  /// By default a JIT emulates thread-local storage, and an object file leaves it to the linker.
  std::optional<bool> emulatesThreadLocals;
  /// For a JIT that may override definitions after all, as a dynamic linker may.
  bool allowsOverriding = false;
  /// The host was promised every symbol that is not internal, and may look it up.
  bool keepsLinkOnce = false;
  /// A pass or a stage.
  std::string stopAfter = "emit";
  /// Only optional ones.
  std::vector<std::string> disabledPasses;
  /// How many may compile at once, the caller's included. The object does not depend on it.
  unsigned threads = 1;
  /// Where to add the time of each stage, if anywhere.
  StageTimes* times = nullptr;
  /// With `times`, where to add that of each pass up to the last that is to run.
  std::vector<PassTime>* passTimes = nullptr;
  Observer* observer = nullptr;
  /// For the text of inline asm, which is refused without one.
  const isel::Assembler* assembler = nullptr;
  regalloc::AllocatorLimits allocatorLimits;
  isel::SectionOptions sections;

  bool stopsEarly() const { return stopAfter != nameOf(mir::Stage::Emit); }
};

}  // namespace lathe::jit
