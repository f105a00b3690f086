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

namespace {

/// What arrives half way is from text, and has yet to pass the checks that only a port can make.
bool verifies(const PipelineOptions& options, const mir::Function& function) {
  return options.verify || function.stage >= Stage::Legalize;
}

void naming(const mir::Function& function, auto work) {
  try {
    work();
  } catch (const Error& error) {
    throw error.within(concat("in function '", function.symbolOf(function.symbol).name, "'"));
  }
}

/// Whether it is the pass of that name, or a later run of it, as "simplify-2" is of "simplify".
bool isRunOf(const Pass& pass, const Pass& named) {
  const std::string_view name = pass.name;
  return &pass == &named || (name.starts_with(named.name) && name.size() == named.name.size() + 2 &&
                             name.back() >= '0' && name.back() <= '9');
}

}  // namespace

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

void PassRunner::begin(const PipelineOptions& options, const opt::ModuleFacts& facts) {
  options_ = &options;
  facts_ = &facts;
  const bool emulates = options.emulatesThreadLocals.value_or(options.forJit);
  passOptions_ = {.forJit = options.forJit,
                  .bindsLocally = options.forJit && !options.allowsOverriding,
                  .emulatesThreadLocals = emulates,
                  .linksThreadLocals = !options.forJit && !emulates,
                  .assembler = options.assembler,
                  .remarks = options.observer != nullptr ? &remarks_ : nullptr,
                  .allocatorLimits = options.allocatorLimits};
  // A JIT compiles one small module after another with the same passes.
  const bool isWhole = options.disabledPasses.empty() && !options.stopsEarly();
  if (!std::exchange(hasAllSteps_, false) || !isWhole || options.times != nullptr)
    listSteps(options);
  hasAllSteps_ = isWhole;
}

void PassRunner::listSteps(const PipelineOptions& options) {
  for (const std::string& name : options.disabledPasses) {
    if (name == nameOf(Stage::Translate) || passNamed(name).need == Pass::Need::Required)
      fail("the pass '", name, "' is required");
  }
  steps_.clear();
  earlyCount_ = 0;
  if (options.stopAfter == nameOf(Stage::Translate)) return;
  for (const Pass& pass : std::span(backend_->passes().data(), &passNamed(options.stopAfter) + 1)) {
    const auto isThis = [&](const std::string& name) { return isRunOf(pass, passNamed(name)); };
    const bool endsStage = &pass == &backend_->passes().back() || (&pass + 1)->stage != pass.stage;
    steps_.push_back({&pass, endsStage, std::ranges::any_of(options.disabledPasses, isThis)});
    if (pass.isEarly) ++earlyCount_;
  }
}

bool PassRunner::stopsBefore(std::string_view pass) const {
  return std::cmp_less_equal(steps_.size(), &passNamed(pass) - backend_->passes().data());
}

opt::Agenda PassRunner::runEarly(mir::Function& function, const opt::CallGraphView& callGraph) {
  opt::Agenda agenda = opt::firstAgendaFor(function);
  isel::CompiledFunction unused;
  naming(function, [&] {
    admit(function);
    runSteps(std::span(steps_).first(earlyCount_), function, unused, agenda, &callGraph);
  });
  return agenda;
}

void PassRunner::run(mir::Function& function, isel::CompiledFunction& output,
                     std::optional<opt::Agenda> afterEarly) {
  output.symbol = function.symbol;
  opt::Agenda agenda = afterEarly.value_or(opt::firstAgendaFor(function));
  naming(function, [&] {
    if (!afterEarly) admit(function);
    runSteps(std::span(steps_).subspan(afterEarly ? earlyCount_ : 0), function, output, agenda,
             nullptr);
  });
}

void PassRunner::admit(mir::Function& function) {
  mir::checkSizeOf(function);
  if (options_->level == OptLevel::O0) function.attributes.optimize = false;
  if (function.machine().isGpu()) function.debug.reset();
  if (verifies(*options_, function)) verify(function, nameOf(function.stage));
  if (options_->observer != nullptr)
    options_->observer->observe(function, nameOf(function.stage), {});
}

void PassRunner::runSteps(std::span<Step> steps, mir::Function& function,
                          isel::CompiledFunction& output, opt::Agenda& agenda,
                          const opt::CallGraphView* callGraph) {
  passOptions_.verify = verifies(*options_, function);
  const bool isWatched =
      passOptions_.verify || options_->observer != nullptr || options_->times != nullptr;
  const auto [level, need] =
      !function.attributes.optimize     ? std::pair(opt::Level::O0, Pass::Need::Required)
      : options_->level == OptLevel::O1 ? std::pair(opt::Level::O1, Pass::Need::Optional)
                                        : std::pair(opt::Level::O2, Pass::Need::Optimizing);
  const opt::Context optimizer = {function, level, *facts_, callGraph, agenda};
  const isel::PassContext context = {function, output, passOptions_, optimizer};
  const Stage arrival = function.stage;
  for (Step& step : steps) {
    const Pass& pass = *step.pass;
    if (pass.stage <= arrival) continue;
    const bool runs =
        !step.isDisabled && pass.need <= need && (!pass.isDue || pass.isDue(optimizer));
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
