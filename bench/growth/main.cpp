// The `lathe-growth` command.

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <ctime>

#include "bench/growth/shapes.h"
#include "bench/peak_memory.h"
#include "jit/llvm/large_stack.h"
#include "tools/common/arguments.h"
#include "tools/common/compilation.h"
#include "tools/common/diagnostic.h"
#include "tools/common/files.h"
#include "tools/common/process.h"

namespace lathe::bench::growth {
namespace {

constexpr std::string_view kHelp = R"(Usage: lathe-growth [OPTIONS] [SHAPE...]

Compiles huge modules of each shape, and the same at a tenth of the size, on a stack of 256 KiB. Prints
how many times as much CPU time and memory the large one takes: 10 is linear.

Options:
  --target T   Compile for T (default: x86_64)
  --mir        Start from MIR text, so that reading and verifying count too
  --rounds N   Give the least of N rounds (default: 3)
  --shrink N   Divide the sizes by N
  --print      Print the large modules instead
)";

constexpr size_t kStackBytes = 256 << 10;
constexpr unsigned kStep = 10;

struct Request {
  Arch target = Arch::X86_64;
  bool startsFromMir = false;
  bool onlyPrints = false;
  unsigned rounds = 3;
  unsigned shrink = 1;
  std::vector<Shape> shapes;
};

struct Cost {
  double milliseconds = 1e30;
  double mebibytes = 1e30;
};

/// One module, which is compiled each time with a new compiler and no memory to reuse.
class Subject {
 public:
  Subject(const std::string& text, const Request& request)
      : ir_({text, tools::InputFormat::IrText}, request.target) {
    if (!request.startsFromMir) return;
    mir_ = tools::compile(ir_, {.pipeline = {.stopAfter = "translate"}}).text;
  }

  /// A round is the mean of `count` compiles.
  void measure(unsigned count) {
    std::clock_t ticks = 0;
    uint64_t bytes = 0;
    for (unsigned at = 0; at < count; ++at) {
      bytes += peakBytesOf([&] {
        const std::clock_t start = std::clock();
        jit::onStackOf(kStackBytes, [&] { compile(); });
        ticks += std::clock() - start;
      });
    }
    least.milliseconds = std::min(least.milliseconds, 1e3 * ticks / CLOCKS_PER_SEC / count);
    least.mebibytes = std::min(least.mebibytes, bytes / 0x1p20 / count);
  }

  Cost least;

 private:
  void compile() {
    std::optional<tools::Input> parsed;
    if (!mir_.empty()) parsed.emplace(tools::Source{mir_, tools::InputFormat::Mir}, ir_.arch());
    jit::toElf(tools::compile(parsed ? *parsed : ir_, {}).object, nullptr);
  }

  tools::Input ir_;
  std::string mir_;
};

void report(const Shape& shape, const Request& request) {
  const unsigned size = std::max(shape.fullSize / request.shrink, 20U);
  if (request.onlyPrints) return tools::writeFile("-", shape.text(size));
  Subject small(shape.text(size / kStep), request);
  Subject large(shape.text(size), request);
  for (unsigned round = 0; round < request.rounds; ++round) {
    // Equally long rounds are equally likely to find the machine quiet.
    small.measure(kStep);
    large.measure(1);
  }
  std::printf("%-14s %8u %-34s %8.1f %5.1f %8.1f %5.1f\n", std::string(shape.name).c_str(), size,
              std::string(shape.unit).c_str(), large.least.milliseconds,
              large.least.milliseconds / small.least.milliseconds, large.least.mebibytes,
              large.least.mebibytes / small.least.mebibytes);
}

int run(tools::Arguments arguments) {
  Request request;
  while (!arguments.empty()) {
    if (arguments.takeHelp()) {
      tools::writeFile("-", kHelp);
      return 0;
    }
    if (arguments.takeIf("--mir")) {
      request.startsFromMir = true;
    } else if (arguments.takeIf("--print")) {
      request.onlyPrints = true;
    } else if (const auto target = arguments.takeValueOf("--target")) {
      request.target = parseTarget(*target);
    } else if (const auto rounds = arguments.takeCountOf("--rounds")) {
      request.rounds = *rounds;
    } else if (const auto shrink = arguments.takeCountOf("--shrink")) {
      request.shrink = *shrink;
    } else {
      const std::string name = arguments.takeFile();
      const auto shape = std::ranges::find(allShapes(), name, &Shape::name);
      if (shape == allShapes().end()) fail("there is no shape '", name, "'");
      request.shapes.push_back(*shape);
    }
  }
  if (request.shapes.empty()) request.shapes.assign(allShapes().begin(), allShapes().end());
  // `peakBytesOf` can give back all the free memory of the first arena only.
  mallopt(M_ARENA_MAX, 1);
  if (!request.onlyPrints) {
    std::printf("%-14s %8s %-34s %8s %5s %8s %5s\n", "shape", "size", "", "ms", "times", "MiB",
                "times");
  }
  std::fflush(stdout);
  int worstStatus = 0;
  for (const Shape& shape : request.shapes) {
    // A process each, or the holes that one shape leaves in the heap would count against the next.
    const pid_t child = fork();
    if (child < 0) fail("cannot start a process for '", shape.name, "'");
    if (child == 0) {
      tools::inFile(std::string(shape.name), [&] { report(shape, request); });
      return 0;
    }
    worstStatus = std::max(worstStatus, tools::waitFor(child));
  }
  return worstStatus;
}

}  // namespace
}  // namespace lathe::bench::growth

int main(int argc, char** argv) {
  using namespace lathe;
  return tools::runTool("lathe-growth",
                        [&] { return bench::growth::run(tools::Arguments(argc, argv)); });
}
