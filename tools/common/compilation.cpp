#include "tools/common/compilation.h"

#include <cstdio>

#include "jit/llvm/target.h"

namespace lathe::tools {

std::string inputName(const std::string& path) { return path == "-" ? "<stdin>" : path; }

jit::CompileOptions optionsFor(const Command& command, Arch arch) {
  return {.features = jit::featuresOf(arch, command.cpu),
          .pipeline = {.level = command.level,
                       .verify = command.verify,
                       .forJit = command.action != Action::Compile,
                       .allowsOverriding = command.action == Action::Repl,
                       .keepsLinkOnce = command.action == Action::Repl,
                       .stopAfter = command.stopAfter,
                       .disabledPasses = command.disabledPasses,
                       .threads = command.threads}};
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

void Times::report(bool showsPasses) const {
  const auto printRow = [&](const std::string& name,
                            std::chrono::duration<double, std::milli> time) {
    std::fprintf(stderr, "%-*s %10.3f ms\n", showsPasses ? 22 : 10, name.c_str(), time.count());
  };
  const mir::Stage last = passes.empty() ? mir::Stage::Translate : passes.back().stage;
  std::chrono::nanoseconds total{};
  for (size_t stage = 0; stage <= static_cast<size_t>(last); ++stage) {
    printRow(std::string(mir::kStageNames[stage]), stages[stage]);
    total += stages[stage];
    for (const jit::PassTime& pass : passes) {
      if (showsPasses && static_cast<size_t>(pass.stage) == stage)
        printRow(concat("  ", pass.name), pass.time);
    }
  }
  printRow("total", total);
}

}  // namespace lathe::tools
