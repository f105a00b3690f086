// The one loop that runs a target's passes on a function, and times, verifies and shows them.
#pragma once

#include <memory>
#include <vector>

#include "isel/backend.h"
#include "jit/pipeline/pipeline_options.h"

namespace lathe::jit {

/// Owns the memory of every pass and reuses it. It serves one thread.
class PassRunner {
 public:
  explicit PassRunner(Arch arch);

  /// The options must stay until the last function has run. Fails for a pass that there is not.
  void begin(const PipelineOptions& options, const opt::ModuleFacts& facts);
  /// Whether it stops before the pass of this name.
  bool stopsBefore(std::string_view pass) const;
  /// Runs the passes that come before a function is kept for inlining, and gives what they left to
  /// do.
  opt::Agenda runEarly(mir::Function& function, const opt::CallGraphView& callGraph);
  /// Runs the stages that the function has not been through, or with `afterEarly` the rest of them.
  /// Its errors name the function.
  void run(mir::Function& function, isel::CompiledFunction& output,
           std::optional<opt::Agenda> afterEarly);
  /// Adds what it has measured to the options' times, and starts again from zero.
  void reportTimes();

 private:
  struct Step {
    const isel::Pass* pass = nullptr;
    bool endsStage = false;
    bool isDisabled = false;
    std::chrono::nanoseconds time{};
  };

  /// A stage's name stands for its last pass.
  const isel::Pass& passNamed(std::string_view name) const;
  void listSteps(const PipelineOptions& options);
  void admit(mir::Function& function);
  void runSteps(std::span<Step> steps, mir::Function& function, isel::CompiledFunction& output,
                opt::Agenda& agenda, const opt::CallGraphView* callGraph);
  void runWatched(Step& step, bool runs, const isel::PassContext& context);
  void verify(const mir::Function& function, std::string_view after);

  std::unique_ptr<isel::Backend> backend_;
  const PipelineOptions* options_ = nullptr;
  isel::PassOptions passOptions_;
  const opt::ModuleFacts* facts_ = nullptr;
  std::vector<Step> steps_;
  bool hasAllSteps_ = false;
  size_t earlyCount_ = 0;
  std::string remarks_;
};

}  // namespace lathe::jit
