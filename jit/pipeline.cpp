#include "jit/pipeline.h"

#include "isel/aarch64/backend.h"
#include "isel/aarch64/machine.h"
#include "isel/amdgpu/backend.h"
#include "isel/amdgpu/machine.h"
#include "isel/restrictions.h"
#include "isel/x86/backend.h"
#include "isel/x86/machine.h"
#include "mir/limits.h"
#include "mir/verifier.h"
#include "support/error.h"

namespace lathe::jit {
namespace {

using Clock = std::chrono::steady_clock;
using mir::Stage;

struct Port {
  const mir::Machine& (*machine)();
  std::unique_ptr<isel::Backend> (*makeBackend)();
};

/// Indexed by Arch.
constexpr std::array kPorts = {
    Port{x86::machine, x86::makeBackend},
    Port{aarch64::machine, aarch64::makeBackend},
    Port{aarch64::appleMachine, aarch64::makeBackend},
};

const Port& portFor(Arch arch) { return kPorts[static_cast<size_t>(arch)]; }

void verifyAfterStage(const mir::Function& function) {
  try {
    mir::verify(function);
  } catch (const Error& error) {
    throw error.within(concat("after ", nameOf(function.stage)));
  }
}

}  // namespace

const mir::Machine& machineFor(Arch arch) {
  return isGpu(arch) ? amdgpu::machine(arch) : portFor(arch).machine();
}

struct Pipeline::State {
  void runStages(mir::Function& function);

  std::unique_ptr<isel::Backend> backend;
  isel::ObjectBuilder object;
  PipelineOptions options;
};

void Pipeline::State::runStages(mir::Function& function) {
  mir::checkSizeOf(function);
  // What arrives half way is from text, and has yet to pass the checks that only a stage can make.
  const bool verifies = options.verify || function.stage != Stage::Translate;
  if (!options.optimize) function.attributes.optimize = false;
  if (function.machine().isGpu()) function.debug.reset();
  if (options.verify) verifyAfterStage(function);
  if (function.stage == Stage::Translate) isel::checkCallBans(function);
  Observer* const observer = options.observer;
  if (observer != nullptr) observer->observe(function);
  const isel::BackendOptions backendOptions = {
      verifies, options.forJit && !options.allowsOverriding,
      observer != nullptr ? &observer->bankExplanation : nullptr, options.allowance};
  while (function.stage < options.stopAfter) {
    const auto stage = static_cast<Stage>(static_cast<size_t>(function.stage) + 1);
    const Clock::time_point start = options.times != nullptr ? Clock::now() : Clock::time_point();
    backend->run(stage, function, backendOptions, object);
    if (options.times != nullptr)
      (*options.times)[static_cast<size_t>(stage)] += Clock::now() - start;
    function.stage = stage;
    if (verifies && stage != Stage::Emit) verifyAfterStage(function);
    if (observer != nullptr) observer->observe(function);
  }
}

Pipeline::Pipeline(Arch arch) : state_(std::make_unique<State>()) {
  state_->backend = isGpu(arch) ? amdgpu::makeBackend() : portFor(arch).makeBackend();
}

Pipeline::~Pipeline() = default;

void Pipeline::begin(mir::Module& module, const PipelineOptions& options) {
  state_->options = options;
  state_->object.begin(module,
                       {options.forJit, options.emulatesThreadLocals.value_or(options.forJit),
                        options.assembler, options.sections});
}

void Pipeline::compile(mir::Function& function) {
  try {
    state_->runStages(function);
  } catch (const Error& error) {
    throw error.within(
        concat("in function '", function.module().symbol(function.symbol).name, "'"));
  }
}

runtime::Object Pipeline::finish() { return state_->object.finish(); }

}  // namespace lathe::jit
