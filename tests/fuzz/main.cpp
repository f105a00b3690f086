// The `lathe-fuzz` command: compares Lathe with `llc -O2` on random functions.

#include <algorithm>
#include <iostream>
#include <optional>
#include <sstream>

#include "support/error.h"
#include "tests/fuzz/program.h"
#include "tools/diagnostic.h"
#include "tools/files.h"
#include "tools/process.h"

namespace lathe::fuzz {
namespace {

using Words = std::vector<std::string>;
using Functions = std::span<const RandomFunction>;

constexpr std::string_view kHelp = R"(Usage: lathe-fuzz FIRST COUNT [--print]

Makes a random function of each of COUNT seeds from FIRST on, and checks that Lathe's code prints what
LLVM's does: at -O2 and -O0, for each level of x86-64 that this machine runs, and for AArch64 if the
tests have an emulator. A function that fails is reduced and written to fuzz-SEED.ll.

--print writes the program to standard output instead.
)";

constexpr size_t kFunctionsInProgram = 200;
constexpr bool kHasEmulator = !std::string_view(LATHE_ARM64_LAUNCHER).empty();

Words split(const std::string& text, char separator) {
  Words words;
  std::istringstream stream(text);
  for (std::string word; std::getline(stream, word, separator);) words.push_back(word);
  return words;
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

struct Way {
  /// For `lathe`.
  std::string options;
  bool isEmulated = false;
};

std::vector<Way> allWays() {
  std::vector<Way> ways = {{"-O0"}};
#ifdef __x86_64__
  ways.push_back({"--cpu x86-64"});
  if (__builtin_cpu_supports("sse4.2")) ways.push_back({"--cpu x86-64-v2"});
  if (__builtin_cpu_supports("avx")) ways.push_back({"--cpu sandybridge"});
  if (__builtin_cpu_supports("avx2")) ways.push_back({"--cpu x86-64-v3"});
#else
  ways.push_back({"-O2"});
#endif
  if (kHasEmulator) ways.push_back({"--target aarch64", true});
  return ways;
}

class Trial {
 public:
  explicit Trial(Functions functions) {
    tools::writeFile(source_, programOf(functions));
    tools::runToSuccess(llc_);
    tools::runToSuccess({LATHE_C_COMPILER, object_, "-lm", "-o", program_});
    expected_ = split(tools::runToSuccess({program_}).output, '\n');
  }

  /// Empty if there is none.
  std::string faultOf(const Way& way) {
    const Words lathe = {"timeout", "100", concat(LATHE_BINARY_DIR, "/lathe")};
    const Words input = Words{source_, "--verify"} + split(way.options, ' ');
    tools::ProcessResult result =
        tools::runProcess(way.isEmulated ? lathe + Words{"compile", "-o", object_} + input
                                         : lathe + Words{"run"} + input);
    if (way.isEmulated && result.status == 0) result = emulate();
    if (result.status != 0) return concat("status ", result.status, ": ", result.errors);
    const Words lines = split(result.output, '\n');
    if (lines.size() != expected_.size()) return "wrong number of lines\n";
    for (size_t at = 0; at < lines.size(); ++at) {
      if (lines[at] != expected_[at] && lines[at] != secondOpinion(at)) return "wrong result\n";
    }
    return "";
  }

 private:
  tools::ProcessResult emulate() const {
    tools::runToSuccess(split(LATHE_ARM64_LINKER, ' ') + Words{object_, "-lm", "-o", program_});
    return tools::runProcess(Words{"timeout", "100"} + split(LATHE_ARM64_LAUNCHER, ' ') +
                             Words{program_});
  }

  /// LLVM has faults too, as with a bit cast of an i12 to a vector on x86-64. Two of its back ends
  /// seldom share one.
  std::string secondOpinion(size_t line) {
    if (kHasEmulator && onAArch64_.empty()) {
      tools::runToSuccess(llc_ + Words{"-mtriple=aarch64-linux-gnu"});
      onAArch64_ = split(emulate().output, '\n');
    }
    return line < onAArch64_.size() ? onAArch64_[line] : "";
  }

  tools::ScratchFolder folder_;
  std::string source_ = folder_.pathOf("fuzz.ll");
  std::string object_ = folder_.pathOf("fuzz.o");
  std::string program_ = folder_.pathOf("fuzz");
  Words llc_ = {concat(LATHE_LLVM_TOOLS, "/llc"),
                "-O2",
                "-relocation-model=pic",
                "-filetype=obj",
                source_,
                "-o",
                object_};
  Words expected_;
  Words onAArch64_;
};

bool fails(Functions functions, const Way& way) { return !Trial(functions).faultOf(way).empty(); }

/// Finds a function that fails by halving, and then leaves out every part that it can.
void reduce(Functions functions, const Way& way) {
  while (functions.size() > 1) {
    const Functions half = functions.first(functions.size() / 2);
    functions = fails(half, way) ? half : functions.subspan(half.size());
  }
  RandomFunction least = functions[0];
  for (size_t at = least.parts.size(); at-- > 0;) {
    if (!least.parts[at].isOptional) continue;
    RandomFunction smaller = least;
    smaller.parts[at].text.clear();
    if (fails({&smaller, 1}, way)) least = smaller;
  }
  const std::string path = concat("fuzz-", least.seed, ".ll");
  tools::writeFile(path, programOf({&least, 1}));
  std::cout << path << " with " << way.options << ": " << Trial({&least, 1}).faultOf(way)
            << std::flush;
}

int run(uint64_t first, uint64_t count, bool onlyPrints) {
  unsigned failures = 0;
  for (uint64_t seed = first; seed < first + count;) {
    std::vector<RandomFunction> functions;
    while (seed < first + count && (onlyPrints || functions.size() < kFunctionsInProgram)) {
      functions.emplace_back(seed++);
    }
    if (onlyPrints) {
      std::cout << programOf(functions);
      return 0;
    }
    Trial trial(functions);
    const std::vector<Way> ways = allWays();
    const auto failing =
        std::ranges::find_if(ways, [&](const Way& way) { return !trial.faultOf(way).empty(); });
    if (failing == ways.end()) continue;
    ++failures;
    reduce(functions, *failing);
  }
  std::cout << count << " functions, " << failures << " failures\n";
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace lathe::fuzz

int main(int argc, char** argv) {
  const bool onlyPrints = argc == 4 && std::string_view(argv[3]) == "--print";
  if (argc != 3 && !onlyPrints) {
    std::cerr << lathe::fuzz::kHelp;
    return 1;
  }
  return lathe::tools::runTool("lathe-fuzz", [&] {
    return lathe::fuzz::run(std::stoull(argv[1]), std::stoull(argv[2]), onlyPrints);
  });
}
