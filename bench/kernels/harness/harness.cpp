#include "bench/kernels/harness/harness.h"

#include <algorithm>
#include <random>

#include "support/error.h"
#include "tools/common/files.h"
#include "tools/common/process.h"
#include "tools/simulator/numbers.h"

namespace lathe::bench::kernels {
namespace {

namespace fs = std::filesystem;
namespace hsa = runtime::hsa;

// As kernel.h describes them.
constexpr uint32_t kGroupSize = 128;
constexpr uint32_t kGroups = 4;
constexpr uint32_t kWords = 4096;
constexpr uint32_t kCount = 500;

constexpr uint64_t kMostInstructions = 20'000'000;

std::string input() {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): every run is to see the same input.
  std::mt19937 random(1);
  std::string bytes(4 * kWords, 0);
  std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
  return bytes;
}

std::vector<uint32_t> wordsIn(std::string_view bytes) {
  std::vector<uint32_t> words(kWords);
  bytes.copy(reinterpret_cast<char*>(words.data()), 4 * kWords);
  return words;
}

std::string llvmTool(std::string_view name) { return fs::path(LATHE_LLVM_TOOLS) / name; }

std::string outputOf(std::vector<std::string> words, std::string_view input = "") {
  const std::string program = words.front();
  tools::ProcessResult result = tools::runProcess(std::move(words), input);
  if (result.status != 0) fail(program, " ended with status ", result.status, ": ", result.errors);
  return std::move(result.output);
}

std::string runClang(std::vector<std::string> words) {
  words.insert(words.begin(), {llvmTool("clang"), "-w", "-ffp-contract=off", "-fno-math-errno",
                               "-fno-strict-aliasing", "-I", LATHE_KERNELS});
  return outputOf(std::move(words));
}

}  // namespace

std::vector<fs::path> sourcesIn(const fs::path& folder) {
  std::vector<fs::path> sources;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".c") sources.push_back(entry.path());
  }
  std::ranges::sort(sources);
  return sources;
}

std::vector<fs::path> benchmarkSources() { return sourcesIn(LATHE_KERNELS); }

std::string irOf(const fs::path& source, std::string_view gpu, std::string_view level) {
  return runClang({"--target=amdgcn-amd-amdhsa", concat("-mcpu=", gpu), "-nogpulib",
                   "-ffreestanding", std::string(level), "-Xclang", "-disable-O0-optnone",
                   "-Xclang", "-fdenormal-fp-math-f32=ieee", "-S", "-emit-llvm", source, "-o",
                   "-"});
}

std::string compileWithLlvm(std::string_view ir, std::string_view gpu, std::string_view level) {
  return link(
      outputOf({llvmTool("llc"), concat("-mcpu=", gpu), std::string(level), "-filetype=obj"}, ir));
}

std::string link(std::string_view object) {
  const tools::ScratchFolder folder;
  tools::writeFile(folder.pathOf("kernel.o"), object);
  return outputOf({llvmTool("ld.lld"), "-shared", folder.pathOf("kernel.o"), "-o", "-"});
}

std::vector<uint32_t> runOnHost(const fs::path& source) {
  const tools::ScratchFolder folder;
  runClang({source, fs::path(LATHE_KERNELS) / "harness/host.c", "-fuse-ld=lld", "-pthread", "-lm",
            "-o", folder.pathOf("host")});
  return wordsIn(outputOf({folder.pathOf("host")}, input()));
}

Run runOnSimulator(std::string_view codeObject) {
  const std::string in = input();
  std::string out(in.size(), 0);
  const hsa::Dispatch dispatch = {
      .grid = {kGroups * kGroupSize, 1, 1},
      .group = {kGroupSize, 1, 1},
      .arguments = {hsa::inOut(out), hsa::Buffer{in}, hsa::valueOf(kCount)}};
  const tools::gpu::Statistics statistics =
      tools::gpu::simulate(hsa::readCodeObject(codeObject), "run", dispatch, kMostInstructions);
  return {wordsIn(out), statistics};
}

std::string differenceOf(const std::vector<uint32_t>& actual,
                         const std::vector<uint32_t>& expected) {
  const auto [got, wanted] = std::ranges::mismatch(actual, expected);
  if (got == actual.end()) return "";
  return concat("out[", got - actual.begin(), "] is ", tools::gpu::hex(*got), ", not ",
                tools::gpu::hex(*wanted));
}

}  // namespace lathe::bench::kernels
