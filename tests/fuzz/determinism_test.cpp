// The same input gives the same bytes: in another process, on threads that compile at once, and
// whatever a compiler has done before.

#include <thread>

#include <gtest/gtest.h>

#include "tests/fuzz/generators.h"
#include "tests/fuzz/inputs.h"
#include "tools/common/compilation.h"
#include "tools/common/process.h"

namespace lathe::fuzz {
namespace {

struct Sample {
  tools::Source source;
  /// As the command writes it.
  std::string object;
};

Sample sampleOf(unsigned number, Arch arch) {
  constexpr unsigned kFunctions = 6;
  const bool isIr = number % 2 == 0;
  Batch batch = {isIr ? Language::Ir : Language::Mir, randomInputs()};
  for (unsigned at = 0; at < kFunctions; ++at) {
    batch.functions.push_back(
        (isIr ? randomIrFunction : randomMirFunction)(number * kFunctions + at));
  }
  const std::string text = batch.text(isGpu(arch) ? Caller::Lanes : Caller::Cpu);
  const tools::ProcessResult command =
      tools::runProcess({concat(LATHE_BINARY_DIR, "/lathe"), "compile", "-", "-o", "-",
                         concat("--target=", nameOf(arch))},
                        text);
  EXPECT_EQ(command.errors, "");
  return {{text, isIr ? tools::InputFormat::IrText : tools::InputFormat::Mir}, command.output};
}

void expectTheSameBytes(const std::vector<Sample>& samples, Arch arch, size_t step) {
  jit::ModuleCompiler compiler(arch);
  for (size_t count = 1; count <= samples.size(); ++count) {
    const Sample& sample = samples[count * step % samples.size()];
    tools::Input input(sample.source, arch);
    EXPECT_TRUE(jit::toElf(tools::compile(input, {}, compiler).object, nullptr) == sample.object)
        << nameOf(arch) << '\n'
        << sample.source.contents;
  }
}

TEST(Determinism, NoThreadRunOrEarlierModuleChangesAByte) {
  for (const Arch arch : {Arch::X86_64, Arch::AArch64, Arch::Gfx90a, Arch::Gfx1100}) {
    std::vector<Sample> samples(7);
    for (unsigned at = 0; at < samples.size(); ++at) samples[at] = sampleOf(at, arch);
    std::vector<std::jthread> threads;
    for (size_t step = 1; step <= 3; ++step) {
      threads.emplace_back([&, step] { expectTheSameBytes(samples, arch, step); });
    }
  }
}

}  // namespace
}  // namespace lathe::fuzz
