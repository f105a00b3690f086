// The `lathe-bench` command.

#include <algorithm>
#include <filesystem>

#include "bench/chart.h"
#include "bench/report.h"
#include "jit/llvm/target.h"
#include "tools/common/arguments.h"
#include "tools/common/diagnostic.h"
#include "tools/common/files.h"
#include "tools/common/process.h"

namespace lathe::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHelp = R"(Usage: lathe-bench [OPTIONS] [FILE|FOLDER...]

Compiles each module from IR to an object with Lathe, LLVM -O0 and LLVM -O2. If the module has a
main, links and runs each build, and exits with 1 unless they all print the same.

A FILE is LLVM IR or bitcode, or C or C++ that clang makes IR of. The default is bench/workloads.

Options:
  --rounds N       Give the least time of N rounds (default: 5)
  -j N             Also time Lathe on N threads, if that is more than one (default: 2)
  -O0, -O1, -O2    Lathe's level (default: -O2)
  --target T       Compile for T, and run nothing unless that is this machine
  --compile-only   Run nothing
  --opt O0|O2|raw  Clang's level for making IR of C and C++ (default: O2). raw is what -O2 hands
                   to LLVM's optimiser, and LLVM's times and code then include that optimiser.
                   From O0, LLVM runs only its back end, so compare that with -O1
  --json FILE      Write the results as JSON too; '-' prints it in place of the tables
  --svg FILE       Draw compile time against run time
)";

struct Request {
  bool wantsHelp = false;
  Settings settings;
  std::string clangLevel = "O2";
  std::string jsonPath;
  std::string chartPath;
  std::vector<fs::path> files;
};

bool isSource(const fs::path& file) {
  return file.extension() == ".c" || file.extension() == ".cpp";
}

void addFiles(std::vector<fs::path>& files, const fs::path& path) {
  if (!fs::is_directory(path)) return files.push_back(path);
  const size_t first = files.size();
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    const fs::path& file = entry.path();
    if (isSource(file) || file.extension() == ".ll" || file.extension() == ".bc")
      files.push_back(file);
  }
  if (files.size() == first) fail("there is no .ll, .bc, .c or .cpp file in '", path.string(), "'");
  std::sort(files.begin() + first, files.end());
}

Request parseRequest(tools::Arguments arguments) {
  Request request;
  while (!arguments.empty()) {
    if (arguments.takeHelp()) {
      request.wantsHelp = true;
    } else if (arguments.takeIf("--compile-only")) {
      request.settings.compileOnly = true;
    } else if (arguments.takeIf("-O0")) {
      request.settings.level = OptLevel::O0;
    } else if (arguments.takeIf("-O1")) {
      request.settings.level = OptLevel::O1;
    } else if (arguments.takeIf("-O2")) {
      request.settings.level = OptLevel::O2;
    } else if (const auto rounds = arguments.takeCountOf("--rounds")) {
      request.settings.rounds = *rounds;
    } else if (const auto threads = arguments.takeCountOf("-j")) {
      request.settings.threads = *threads;
    } else if (const auto target = arguments.takeValueOf("--target")) {
      request.settings.target = parseTarget(*target);
    } else if (const auto level = arguments.takeValueOf("--opt")) {
      if (level != "O0" && level != "O2" && level != "raw")
        fail("'--opt' takes O0, O2 or raw, not '", *level, "'");
      request.clangLevel = level == "O0" ? "O0" : "O2";
      request.settings.maturity = level == "raw" ? Maturity::Raw : Maturity::Final;
    } else if (const auto path = arguments.takeValueOf("--json")) {
      request.jsonPath = *path;
    } else if (const auto path = arguments.takeValueOf("--svg")) {
      request.chartPath = *path;
    } else {
      addFiles(request.files, arguments.takeFile());
    }
  }
  if (request.files.empty()) addFiles(request.files, LATHE_WORKLOADS);
  return request;
}

/// Wrapping arithmetic and no fused multiply-adds leave the back ends no room to print differently.
void makeIr(const fs::path& source, const Request& request, const std::string& ir) {
  std::vector<std::string> command = {LATHE_CLANG,
                                      source.extension() == ".c" ? "-std=gnu17" : "-std=c++17",
                                      "-" + request.clangLevel,
                                      "-w",
                                      "-fPIC",
                                      "-fwrapv",
                                      "-ffp-contract=off",
                                      "-Xclang",
                                      "-disable-O0-optnone",
                                      "-I/usr/include/eigen3",
                                      "-emit-llvm",
                                      "-c",
                                      source,
                                      "-o",
                                      ir};
  if (request.settings.maturity == Maturity::Raw)
    command.insert(command.end(), {"-Xclang", "-disable-llvm-passes"});
  if (const std::optional<Arch> target = request.settings.target) {
    command.insert(command.end(),
                   {"--target=" + jit::tripleOf(*target), "-idirafter", "/usr/include"});
  }
  tools::runToSuccess(command);
}

Measurement measureFile(const fs::path& file, const Request& request) {
  std::fprintf(stderr, "measuring %s\n", file.c_str());
  if (!isSource(file)) return measure(file.stem(), file, request.settings);
  const tools::ScratchFolder folder;
  const std::string ir = folder.pathOf("module.bc");
  makeIr(file, request, ir);
  return measure(file.stem(), ir, request.settings);
}

int perform(const Request& request) {
  if (request.wantsHelp) {
    tools::writeFile("-", kHelp);
    return 0;
  }
  std::vector<Measurement> measurements;
  measurements.reserve(request.files.size());
  for (const fs::path& file : request.files) {
    measurements.push_back(tools::inFile(file, [&] { return measureFile(file, request); }));
  }
  if (request.jsonPath != "-") tools::writeFile("-", tablesOf(measurements));
  if (!request.jsonPath.empty()) {
    tools::inFile(request.jsonPath, [&] {
      tools::writeFile(request.jsonPath, jsonOf(measurements, request.settings));
    });
  }
  if (!request.chartPath.empty()) {
    tools::inFile(request.chartPath,
                  [&] { tools::writeFile(request.chartPath, chartOf(measurements)); });
  }
  return std::ranges::count(measurements, Outcome::OutputsDiffer, &Measurement::outcome) > 0 ? 1
                                                                                             : 0;
}

}  // namespace
}  // namespace lathe::bench

int main(int argc, char** argv) {
  using namespace lathe;
  return tools::runTool("lathe-bench", [&] {
    return bench::perform(bench::parseRequest(tools::Arguments(argc, argv)));
  });
}
