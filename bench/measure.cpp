#include "bench/measure.h"

#include <algorithm>

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "bench/peak_memory.h"
#include "runtime/object/architecture.h"
#include "support/error.h"
#include "tools/common/files.h"
#include "tools/common/input.h"
#include "tools/common/process.h"

namespace lathe::bench {
namespace {

using Clock = std::chrono::steady_clock;

class Measurer {
 public:
  Measurer(const llvm::Module& module, Arch arch, const Settings& settings, Measurement& result)
      : module_(module),
        arch_(arch),
        rounds_(settings.rounds),
        maturity_(settings.maturity),
        level_(settings.level),
        result_(result) {
    for (const BackendKind kind : kBackendKinds)
      backends_[kind] = makeBackend(kind, arch, maturity_, level_);
  }

  Status tryLathe() {
    return guarded([&] { backends_[kLathe]->compile(*freshModule(), nullptr); });
  }

  void timeCompiling() {
    for (unsigned round = 0; round < rounds_; ++round) {
      for (const BackendKind kind : kBackendKinds) {
        const std::unique_ptr<llvm::Module> module = freshModule();
        const Clock::time_point start = Clock::now();
        objects_[kind] = backends_[kind]->compile(*module, nullptr);
        const Seconds time = Clock::now() - start;
        Figures& figures = result_.figures[kind];
        figures.compileTime = std::min(figures.compileTime, time);
        figures.codeBytes = codeBytesIn(objects_[kind]);
      }
    }
  }

  void timeStages() {
    Profile& least = result_.profile;
    for (unsigned round = 0; round < rounds_; ++round) {
      Profile profile;
      backends_[kLathe]->compile(*freshModule(), &profile);
      if (round == 0) least = profile;
      for (size_t at = 0; at < profile.stages.size(); ++at)
        least.stages[at] = std::min(least.stages[at], profile.stages[at]);
      for (size_t at = 0; at < profile.passes.size(); ++at)
        least.passes[at].time = std::min(least.passes[at].time, profile.passes[at].time);
    }
  }

  void timeThreads(unsigned threads) {
    const std::array compilers = {makeLathe(arch_, level_, 1), makeLathe(arch_, level_, threads)};
    std::array least = {Seconds::max(), Seconds::max()};
    for (unsigned round = 0; round < rounds_; ++round) {
      for (size_t at = 0; at < compilers.size(); ++at) {
        const std::unique_ptr<llvm::Module> module = freshModule();
        const Clock::time_point start = Clock::now();
        const std::string object = compilers[at]->compile(*module, nullptr);
        least[at] = std::min<Seconds>(least[at], Clock::now() - start);
        if (object != objects_[kLathe]) fail("the object depends on the number of threads");
      }
    }
    result_.threadTimes = least;
  }

  /// With new back ends, since the used ones already hold their memory.
  void measureMemory() {
    for (const BackendKind kind : kBackendKinds) {
      const std::unique_ptr<llvm::Module> module = freshModule();
      result_.figures[kind].peakBytes = peakBytesOf(
          [&] { makeBackend(kind, arch_, maturity_, level_)->compile(*module, nullptr); });
    }
  }

  void timeRunning() {
    const tools::ScratchFolder folder;
    PerBackend<std::string> programs;
    for (const BackendKind kind : kBackendKinds) {
      programs[kind] = folder.pathOf(kBackendNames[kind]);
      const std::string object = programs[kind] + ".o";
      tools::writeFile(object, objects_[kind]);
      tools::runToSuccess(
          {LATHE_CLANG, "--driver-mode=g++", object, "-o", programs[kind], "-latomic"});
    }
    const tools::ProcessResult expected = tools::runProcess({programs[kLlvmO2]});
    result_.outcome = Outcome::Ran;
    for (unsigned round = 0; round < rounds_; ++round) {
      for (const BackendKind kind : kBackendKinds) {
        const tools::ProcessResult run = tools::runProcess({programs[kind]});
        if (run.status != expected.status || run.output != expected.output) {
          result_.outcome = Outcome::OutputsDiffer;
          result_.reason =
              concat("the ", kBackendNames[kind], " build's output or exit status (", run.status,
                     ") is not that of ", kBackendNames[kLlvmO2], "'s first run");
          return;
        }
        std::optional<Seconds>& least = result_.figures[kind].runTime;
        least = std::min<Seconds>(least.value_or(Seconds::max()), run.cpuTime);
      }
    }
  }

 private:
  /// LLVM's code generator changes the IR that it compiles.
  std::unique_ptr<llvm::Module> freshModule() const { return llvm::CloneModule(module_); }

  const llvm::Module& module_;
  Arch arch_;
  unsigned rounds_;
  Maturity maturity_;
  OptLevel level_;
  Measurement& result_;
  PerBackend<std::unique_ptr<Backend>> backends_;
  PerBackend<std::string> objects_;
};

}  // namespace

Measurement measure(std::string name, const std::string& irPath, const Settings& settings) {
  const tools::Input input(irPath, settings.target);
  if (!input.ir()) fail("this is MIR, which LLVM cannot compile for comparison");
  const llvm::Module& module = *input.ir();
  Measurement result = {.name = std::move(name), .instructions = module.getInstructionCount()};
  if (result.instructions == 0) fail("the module has no code to measure");

  Measurer measurer(module, input.arch(), settings, result);
  if (const Status accepted = measurer.tryLathe(); !accepted) {
    result.outcome = Outcome::Refused;
    result.reason = accepted.error().message();
    return result;
  }
  measurer.timeCompiling();
  measurer.timeStages();
  measurer.measureMemory();
  if (settings.threads > 1) measurer.timeThreads(settings.threads);
  const llvm::Function* entry = module.getFunction("main");
  const bool mayRun = !settings.compileOnly && input.arch() == runtime::hostArch();
  if (mayRun && entry && !entry->isDeclaration()) measurer.timeRunning();
  return result;
}

}  // namespace lathe::bench
