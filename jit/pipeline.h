// The runner that takes each function of a module through its target's stages, timing and checking
// them as asked, and gathers the code and data in an Object.
#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "isel/object_options.h"
#include "mir/function.h"
#include "regalloc/allowance.h"
#include "runtime/object.h"

namespace lathe::jit {

/// Time spent in each stage, indexed by mir::Stage.
using StageTimes = std::array<std::chrono::nanoseconds, mir::kStageNames.size()>;

/// Watches functions go through the pipeline, for tools that show a person what it does.
class Observer {
 public:
  virtual ~Observer() = default;

  /// Called when a function arrives, and after each stage that it then goes through.
  virtual void observe(const mir::Function& function) = 0;

  /// The reasons for the choices of `regbank`, when that stage has just run.
  std::string bankExplanation;
};

struct PipelineOptions {
  /// False turns the optional steps off in every function.
  bool optimize = true;
  /// Runs the verifier before the first stage and after each, and the allocator's checker.
  bool verify = false;
  /// The code is for this process, where no other object can override its definitions.
  bool forJit = false;
  /// By default a JIT emulates thread-local storage, and an object file leaves it to the linker.
  std::optional<bool> emulatesThreadLocals;
  /// For a JIT that may override definitions after all, as a dynamic linker may.
  bool allowsOverriding = false;
  mir::Stage stopAfter = mir::Stage::Emit;
  /// Where to add the time of each stage, if anywhere. Whoever makes the MIR adds `translate`'s.
  StageTimes* times = nullptr;
  Observer* observer = nullptr;
  /// For the text of inline asm, which is refused without one.
  const isel::Assembler* assembler = nullptr;
  regalloc::Allowance allowance;
  isel::SectionOptions sections;
};

const mir::Machine& machineFor(Arch arch);

/// Owns the memory of every stage and reuses it. It serves one thread, and one module at a time.
class Pipeline {
 public:
  explicit Pipeline(Arch arch);
  ~Pipeline();

  /// Starts a module, and forgets any that failed half way.
  void begin(mir::Module& module, const PipelineOptions& options);
  /// Runs the stages that the function has not been through. Its errors name the function.
  void compile(mir::Function& function);
  /// Adds the module's data to its code. Only for a pipeline that ran up to `emit`.
  runtime::Object finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lathe::jit
