#include "bench/gpu/measure.h"

#include <algorithm>

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "bench/kernels/harness/harness.h"
#include "support/error.h"
#include "tools/common/files.h"
#include "tools/common/input.h"
#include "tools/common/process.h"

namespace lathe::bench::gpu {
namespace {

using Clock = std::chrono::steady_clock;
using Time = std::chrono::nanoseconds;

/// Gives the objects.
PerBackend<std::string> timeCompiling(const tools::Input& input, unsigned rounds,
                                      Figures& figures) {
  PerBackend<std::unique_ptr<Backend>> backends;
  for (const BackendKind kind : kBackendKinds) backends[kind] = makeBackend(kind, input.arch());
  figures.compileTimes.fill(Time::max());
  figures.stageTimes.fill(Time::max());
  const auto lower = [](Time& least, Time time) { least = std::min(least, time); };

  PerBackend<std::string> objects;
  for (unsigned round = 0; round < rounds; ++round) {
    for (const BackendKind kind : kBackendKinds) {
      // LLVM's code generator changes the IR that it compiles.
      const std::unique_ptr<llvm::Module> copy = llvm::CloneModule(*input.ir());
      const Clock::time_point start = Clock::now();
      objects[kind] = backends[kind]->compile(*copy, nullptr);
      lower(figures.compileTimes[kind], Clock::now() - start);
    }
  }
  for (unsigned round = 0; round < rounds; ++round) {
    Profile profile;
    backends[kLathe]->compile(*llvm::CloneModule(*input.ir()), &profile);
    for (size_t stage = 0; stage < profile.stages.size(); ++stage)
      lower(figures.stageTimes[stage], profile.stages[stage]);
  }
  return objects;
}

Cost costOf(std::string_view codeObject, BackendKind maker, const std::vector<uint32_t>& expected) {
  const Result<kernels::Run> run = guarded([&] { return kernels::runOnSimulator(codeObject); });
  const std::string fault =
      run ? kernels::differenceOf(run->words, expected) : run.error().message();
  if (!fault.empty()) fail("in the ", kBackendNames[maker], " build, ", fault);
  return {runtime::hsa::readCodeObject(codeObject).kernel("run").vgprs,
          run->statistics.instructions};
}

}  // namespace

Figures measure(const std::filesystem::path& source, Arch gpu,
                const std::vector<uint32_t>& expected, unsigned rounds) {
  const tools::ScratchFolder folder;
  const std::string ir = folder.pathOf("kernel.ll");
  tools::writeFile(ir, kernels::irOf(source, nameOf(gpu), "-O2"));

  Figures figures;
  const PerBackend<std::string> objects = timeCompiling(tools::Input(ir, gpu), rounds, figures);
  figures.llvm = costOf(kernels::link(objects[kLlvmO2]), kLlvmO2, expected);
  figures.lathe = costOf(objects[kLathe], kLathe, expected);
  return figures;
}

}  // namespace lathe::bench::gpu
