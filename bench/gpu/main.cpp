// The `lathe-gpu-bench` command.

#include <algorithm>
#include <cstdio>

#include "bench/gpu/report.h"
#include "bench/kernels/harness/harness.h"
#include "tools/common/arguments.h"
#include "tools/common/diagnostic.h"
#include "tools/common/files.h"

namespace lathe::bench::gpu {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHelp = R"(Usage: lathe-gpu-bench [OPTIONS] [FILE|FOLDER...]

Compiles clang's -O2 IR of each kernel with Lathe, LLVM -O0 and LLVM -O2, for each GPU. Simulates
Lathe's code and LLVM -O2's, and exits with 1 unless both give the result of a build for the host.

A FILE is C that follows bench/kernels/kernel.h. The default is bench/kernels.

Options:
  --rounds N     Give the least time of N rounds (default: 5)
  --target GPU   Measure on this GPU, in place of gfx1100, gfx942 and gfx90a
  --json FILE    Write the results as JSON too; '-' prints it in place of the tables
)";

struct Options {
  unsigned rounds = 5;
  std::vector<Arch> gpus = {kGpus.begin(), kGpus.end()};
  std::string jsonPath;
  std::vector<fs::path> sources;
};

std::vector<fs::path> sourcesAt(const fs::path& path) {
  if (!fs::is_directory(path)) return {path};
  std::vector<fs::path> sources = kernels::sourcesIn(path);
  if (sources.empty()) fail("there is no .c file in '", path.string(), "'");
  return sources;
}

/// None if the user asks for help.
std::optional<Options> parseOptions(tools::Arguments arguments) {
  Options options;
  while (!arguments.empty()) {
    if (arguments.takeHelp()) return std::nullopt;
    if (const auto count = arguments.takeCountOf("--rounds")) {
      options.rounds = *count;
    } else if (const auto name = arguments.takeValueOf("--target")) {
      options.gpus = {parseTarget(*name)};
      if (!isGpu(options.gpus.front())) fail("'", *name, "' is not a GPU");
    } else if (const auto path = arguments.takeValueOf("--json")) {
      options.jsonPath = *path;
    } else {
      std::ranges::copy(sourcesAt(arguments.takeFile()), std::back_inserter(options.sources));
    }
  }
  if (options.sources.empty()) options.sources = kernels::benchmarkSources();
  return options;
}

/// False if a kernel failed.
bool measureAll(const Options& options) {
  std::vector<Measurement> measurements;
  for (const fs::path& source : options.sources) {
    std::fprintf(stderr, "measuring %s\n", source.c_str());
    const auto expected = tools::inFile(source, [&] { return kernels::runOnHost(source); });
    for (const Arch gpu : options.gpus) {
      measurements.push_back({source.stem(), gpu, guarded([&] {
                                return measure(source, gpu, expected, options.rounds);
                              })});
    }
  }
  if (options.jsonPath != "-") tools::writeFile("-", tablesOf(measurements));
  if (const std::string& path = options.jsonPath; !path.empty())
    tools::inFile(path, [&] { tools::writeFile(path, jsonOf(measurements, options.rounds)); });
  return std::ranges::all_of(
      measurements, [](const Measurement& each) { return static_cast<bool>(each.figures); });
}

int run(tools::Arguments arguments) {
  const std::optional<Options> options = parseOptions(arguments);
  if (options) return measureAll(*options) ? 0 : 1;
  tools::writeFile("-", kHelp);
  return 0;
}

}  // namespace
}  // namespace lathe::bench::gpu

int main(int argc, char** argv) {
  return lathe::tools::runTool("lathe-gpu-bench",
                               [&] { return lathe::bench::gpu::run({argc, argv}); });
}
