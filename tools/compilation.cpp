#include "tools/compilation.h"

#include <cstdio>

#include "jit/llvm/target.h"

namespace lathe::tools {

std::string inputName(const std::string& path) { return path == "-" ? "<stdin>" : path; }

jit::CompileOptions optionsFor(const Command& command, Arch arch) {
  return {.features = jit::featuresOf(arch, command.cpu),
          .pipeline = {.optimize = command.optimize,
                       .verify = command.verify,
                       .forJit = command.action != Action::Compile,
                       .allowsOverriding = command.action == Action::Repl,
                       .stopAfter = command.stopAfter}};
}

jit::Compiled compile(Input& input, const jit::CompileOptions& options) {
  jit::ModuleCompiler compiler(input.arch());
  return compile(input, options, compiler);
}

jit::Compiled compile(Input& input, const jit::CompileOptions& options,
                      jit::ModuleCompiler& compiler) {
  jit::Compiled compiled =
      input.ir() ? compiler.compile(*input.ir(), options) : compiler.compile(input.mir(), options);
  for (const auto& [caller, callee, reason] : compiled.warnings) {
    std::fprintf(stderr, "warning: in function '%s': the call of '%s': %s\n", caller.c_str(),
                 callee.c_str(), reason.c_str());
  }
  return compiled;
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

}  // namespace lathe::tools
