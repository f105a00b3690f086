// The `lathe` command.

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>

#include "jit/llvm/module_compiler.h"
#include "jit/llvm/target.h"
#include "runtime/loader.h"
#include "runtime/process_symbols.h"
#include "support/version.h"
#include "tools/command_line.h"
#include "tools/diagnostic.h"
#include "tools/disassembler.h"
#include "tools/files.h"
#include "tools/gpu/launch.h"
#include "tools/input.h"
#include "tools/process.h"

namespace lathe::tools {
namespace {

std::string inputName(const std::string& path) { return path == "-" ? "<stdin>" : path; }

jit::Compiled compileFile(const std::string& path, const Command& command, jit::StageTimes* times) {
  return inFile(inputName(path), [&] {
    Input input(path, command.target);
    const jit::CompileOptions options = {.features = jit::featuresOf(input.arch(), command.cpu),
                                         .pipeline = {.optimize = command.optimize,
                                                      .verify = command.verify,
                                                      .forJit = command.action == Action::Run,
                                                      .stopAfter = command.stopAfter,
                                                      .times = times}};
    jit::ModuleCompiler compiler(input.arch());
    return input.ir() ? compiler.compile(*input.ir(), options)
                      : compiler.compile(input.mir(), options);
  });
}

void reportTimes(const jit::StageTimes& times, mir::Stage last) {
  const auto printRow = [](std::string_view name, std::chrono::duration<double, std::milli> time) {
    std::fprintf(stderr, "%-10s %10.3f ms\n", std::string(name).c_str(), time.count());
  };
  std::chrono::nanoseconds total{};
  for (size_t stage = 0; stage <= static_cast<size_t>(last); ++stage) {
    printRow(mir::kStageNames[stage], times[stage]);
    total += times[stage];
  }
  printRow("total", total);
}

std::string outputOf(jit::Compiled compiled, OutputKind kind, jit::StageTimes* times) {
  if (kind == OutputKind::Mir) return std::move(compiled.text);
  if (kind == OutputKind::Assembly) return disassemble(compiled.object);
  return jit::toElf(compiled.object, times);
}

void compile(const Command& command, jit::StageTimes* times) {
  const std::string& path = command.inputs.front();
  std::error_code missing;
  if (std::filesystem::is_regular_file(path, missing) &&
      std::filesystem::equivalent(path, command.output, missing)) {
    fail("the output would replace the input, '", path, "'");
  }
  jit::Compiled compiled = compileFile(path, command, times);
  const std::string output = inFile(
      inputName(path), [&] { return outputOf(std::move(compiled), command.outputKind, times); });
  // Going over the limit on file sizes is then an error like a full disk, and leaves nothing
  // behind.
  std::signal(SIGXFSZ, SIG_IGN);
  inFile(command.output == "-" ? "<stdout>" : command.output,
         [&] { writeFile(command.output, output); });
}

bool definesMain(const runtime::Object& object) {
  return std::ranges::any_of(object.symbols, [&](const runtime::Symbol& symbol) {
    return symbol.name == "main" && symbol.linkage != Linkage::Internal && symbol.section &&
           object.sections[symbol.section].kind == runtime::SectionKind::Code;
  });
}

runtime::Image load(const Command& command, jit::StageTimes* times) {
  std::vector<runtime::Object> objects;
  std::string names;
  for (const std::string& path : command.inputs) {
    objects.push_back(compileFile(path, command, times).object);
    names += concat(names.empty() ? "" : ", ", inputName(path));
  }
  return inFile(names, [&] {
    if (std::ranges::none_of(objects, definesMain))
      fail("there is no external function 'main' to run");
    return runtime::Image(objects, runtime::findInProcess);
  });
}

class Program {
 public:
  Program(runtime::Image image, const Command& command)
      : image_(std::move(image)), words_(command.programArguments) {
    words_.insert(words_.begin(), command.inputs.front());
    argv_ = argumentVectorOf(words_);
  }

  int run() {
    const auto entry = reinterpret_cast<int (*)(int, char**, char**)>(image_.find("main"));
    const auto argc = static_cast<int>(words_.size());
    errno = 0;  // As C promises at start-up.
    image_.runConstructors(argc, argv_.data(), environ);
    return entry(argc, argv_.data(), environ);
  }

 private:
  runtime::Image image_;
  std::vector<std::string> words_;
  std::vector<char*> argv_;
};

/// Does everything but run the program, which it leaves in `program`.
void perform(const Command& command, std::unique_ptr<Program>& program) {
  jit::StageTimes times{};
  jit::StageTimes* const wantedTimes = command.reportsTime ? &times : nullptr;
  switch (command.action) {
    case Action::Help: return writeFile("-", helpText());
    case Action::Version: return writeFile("-", concat(kProducer, '\n'));
    case Action::Compile: compile(command, wantedTimes); break;
    case Action::Run:
      program = std::make_unique<Program>(load(command, wantedTimes), command);
      break;
  }
  if (command.reportsTime) reportTimes(times, command.stopAfter);
}

}  // namespace
}  // namespace lathe::tools

int main(int argc, char** argv) {
  using namespace lathe::tools;
  std::unique_ptr<Program> program;
  const int status = runTool("lathe", [&] {
    Arguments arguments(argc, argv);
    arguments.takeIf("launch") ? gpu::launch(arguments)
                               : perform(parseCommandLine(arguments), program);
    return 0;
  });
  // The program's exceptions are no errors of Lathe's, so it runs out here. It is never freed,
  // since its exit handlers and threads outlive `main`.
  return program ? program.release()->run() : status;
}
