// The `lathe-fuzz` command.

#include <iostream>

#include "tests/fuzz/generators.h"
#include "tests/fuzz/inputs.h"
#include "tests/fuzz/trial.h"
#include "tools/common/arguments.h"
#include "tools/common/diagnostic.h"

namespace lathe::fuzz {
namespace {

constexpr std::string_view kHelp = R"(Usage: lathe-fuzz ir|mir|c FIRST COUNT [OPTION]
       lathe-fuzz edges [OPTION]

Checks what Lathe's code computes. A function that fails is reduced and written to a file, and the
passes without which it works are named.

  ir      A random function for each of COUNT seeds from FIRST on, against the code of llc -O2
  mir     The same in generic MIR, against an interpreter
  c       The same in C, which clang makes naive IR of, against the code of llc -O2. It is for the CPUs
  edges   Every opcode at every type on edge operands, against the interpreter

Each function runs at -O2, at -O0 and at -O1 with very few registers: for one level of x86-64, for one GPU in
the simulator, and for AArch64 if the tests have an emulator.

Options:
  --all-ways   For every level of x86-64, every AArch64 and every GPU
  --print      Print the functions instead
)";

constexpr uint64_t kFunctionsInBatch = 100;
// By Language.
constexpr std::array<std::string_view, 3> kLanguageNames = {"ir", "mir", "c"};
constexpr std::array kGenerators = {randomIrFunction, randomMirFunction, randomCFunction};

struct Campaign {
  void check(const Batch& batch, uint64_t seed) {
    functions += batch.functions.size();
    if (onlyPrints) {
      std::cout << batch.text(Caller::Cpu);
    } else {
      failures += countFailures(batch, triesAllWays ? allWays() : someWays(seed));
    }
  }

  void checkRandom(Language language, uint64_t first, uint64_t count) {
    for (uint64_t seed = first; seed < first + count;) {
      Batch batch = {language, randomInputs()};
      while (seed < first + count && batch.functions.size() < kFunctionsInBatch) {
        batch.functions.push_back(kGenerators[static_cast<size_t>(language)](seed++));
      }
      check(batch, seed);
    }
  }

  bool triesAllWays = false;
  bool onlyPrints = false;
  uint64_t functions = 0;
  unsigned failures = 0;
};

int run(tools::Arguments arguments) {
  Campaign campaign;
  std::vector<std::string> words;
  while (!arguments.empty()) {
    if (arguments.takeIf("--all-ways")) {
      campaign.triesAllWays = true;
    } else if (arguments.takeIf("--print")) {
      campaign.onlyPrints = true;
    } else {
      words.push_back(arguments.take());
    }
  }
  if (words.size() == 1 && words[0] == "edges") {
    for (const Batch& batch : edgeBatches()) campaign.check(batch, campaign.functions);
  } else if (words.size() == 3 && std::ranges::count(kLanguageNames, words[0]) != 0) {
    const auto language = std::ranges::find(kLanguageNames, words[0]) - kLanguageNames.begin();
    campaign.checkRandom(static_cast<Language>(language), std::stoull(words[1]),
                         std::stoull(words[2]));
  } else {
    std::cerr << kHelp;
    return 1;
  }
  if (!campaign.onlyPrints) {
    std::cout << campaign.functions << " functions, " << campaign.failures << " failures\n";
  }
  return campaign.failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace lathe::fuzz

int main(int argc, char** argv) {
  using namespace lathe;
  return tools::runTool("lathe-fuzz", [&] { return fuzz::run(tools::Arguments(argc, argv)); });
}
