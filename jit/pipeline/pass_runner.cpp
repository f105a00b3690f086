#include "jit/pipeline/pass_runner.h"

#include <algorithm>

#include "jit/pipeline/ports.h"
#include "mir/limits.h"
#include "mir/verifier/verifier.h"
#include "support/error.h"

namespace lathe::jit {

using isel::Pass;
using mir::Stage;
using Clock = std::chrono::steady_clock;

PassRunner::PassRunner(Arch arch) : backend_(makeBackend(arch)) {}

const Pass& PassRunner::passNamed(std::string_view name) const {
  const auto found = std::ranges::find(backend_->passes(), name, &Pass::name);
  if (found != backend_->passes().end()) return *found;
  const Pass* lastOfStage = nullptr;
  for (const Pass& pass : backend_->passes()) {
    if (nameOf(pass.stage) == name) lastOfStage = &pass;
  }
  if (lastOfStage != nullptr) return *lastOfStage;
  std::string names(nameOf(Stage::Translate));
  for (const Pass& pass : backend_->passes()) names += concat(", ", pass.name);
  fail("unknown pass '", name, "': the passes are ", names);
}

void PassRunner::begin(const PipelineOptions& options) {
  options_ = &options;
  const bool emulates = options.emulatesThreadLocals.value_or(options.forJit);
  passOptions_ = {.forJit = options.forJit,
                  .bindsLocally = options.forJit && !options.allowsOverriding,
                  .emulatesThreadLocals = emulates,
                  .linksThreadLocals = !options.forJit && !emulates,
                  .assembler = options.assembler,
                  .remarks = options.observer != nullptr ? &remarks_ : nullptr,
                  .allocatorLimits = options.allocatorLimits};
  for (const std::string& name : options.disabledPasses) {
    if (name == nameOf(Stage::Translate) || passNamed(name).need == Pass::Need::Required)
      fail("the pass '", name, "' is required");
  }
  steps_.clear();
  if (options.stopAfter == nameOf(Stage::Translate)) return;
  for (const Pass& pass : std::span(backend_->passes().data(), &passNamed(options.stopAfter) + 1)) {
    const auto isThis = [&](const std::string& name) { return &passNamed(name) == &pass; };
    const bool endsStage = &pass == &backend_->passes().back() || (&pass + 1)->stage != pass.stage;
    steps_.push_back({&pass, endsStage, std::ranges::any_of(options.disabledPasses, isThis)});
  }
}

void PassRunner::run(mir::Function& function, isel::CompiledFunction& output) {
  output.symbol = function.symbol;
  try {
    runSteps(function, output);
  } catch (const Error& error) {
    throw error.within(concat("in function '", function.symbolOf(function.symbol).name, "'"));
  }
}

void PassRunner::runSteps(mir::Function& function, isel::CompiledFunction& output) {
  mir::checkSizeOf(function);
  // What arrives half way is from text, and has yet to pass the checks that only a port can make.
  passOptions_.verify = options_->verify || function.stage >= Stage::Legalize;
  if (!options_->optimize) function.attributes.optimize = false;
  if (function.machine().isGpu()) function.debug.reset();
  if (passOptions_.verify) verify(function, nameOf(function.stage));
  Observer* const observer = options_->observer;
  if (observer != nullptr) observer->observe(function, nameOf(function.stage), {});

  const bool isWatched = passOptions_.verify || observer != nullptr || options_->times != nullptr;
  const isel::PassContext context = {function, output, passOptions_};
  const Stage arrival = function.stage;
  for (Step& step : steps_) {
    const Pass& pass = *step.pass;
    if (pass.stage <= arrival) continue;
    const bool runs =
        !step.isDisabled && (pass.need == Pass::Need::Required || function.attributes.optimize);
    if (isWatched) {
      runWatched(step, runs, context);
    } else if (runs) {
      pass.run(context);
    }
    if (step.endsStage) function.stage = pass.stage;
  }
}

void PassRunner::runWatched(Step& step, bool runs, const isel::PassContext& context) {
  const Pass& pass = *step.pass;
  remarks_.clear();
  if (runs) {
    const Clock::time_point start = Clock::now();
    pass.run(context);
    step.time += Clock::now() - start;
  }
  if (step.endsStage) context.function.stage = pass.stage;
  if (runs && passOptions_.verify && context.function.stage != Stage::Emit)
    verify(context.function, pass.name);
  Observer* const observer = options_->observer;
  if (observer == nullptr) return;
  if (observer->seesEveryPass ? runs : step.endsStage)
    observer->observe(context.function, observer->seesEveryPass ? pass.name : nameOf(pass.stage),
                      remarks_);
}

void PassRunner::verify(const mir::Function& function, std::string_view after) {
  try {
    mir::verify(function);
  } catch (const Error& error) {
    throw error.within(concat("after ", after));
  }
  backend_->verify(function);
}

void PassRunner::reportTimes() {
  if (options_->times == nullptr) return;
  std::vector<PassTime>* const passTimes = options_->passTimes;
  for (size_t at = 0; at < steps_.size(); ++at) {
    const Pass& pass = *steps_[at].pass;
    const std::chrono::nanoseconds time = std::exchange(steps_[at].time, {});
    (*options_->times)[static_cast<size_t>(pass.stage)] += time;
    if (passTimes == nullptr) continue;
    if (at == passTimes->size()) passTimes->push_back({pass.name, pass.stage});
    (*passTimes)[at].time += time;
  }
}

}  // namespace lathe::jit
