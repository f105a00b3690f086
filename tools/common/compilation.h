// What the commands that compile share: from the user's options and an input to an object.
#pragma once

#include <string>

#include "jit/llvm/module_compiler.h"
#include "tools/common/command_line.h"
#include "tools/common/input.h"

namespace lathe::tools {

/// What to call a file in messages.
std::string inputName(const std::string& path);

jit::CompileOptions optionsFor(const Command& command, Arch arch);

jit::Compiled compile(Input& input, const jit::CompileOptions& options);
jit::Compiled compile(Input& input, const jit::CompileOptions& options,
                      jit::ModuleCompiler& compiler);

/// What `--time` reports.
struct Times {
  void recordIn(jit::PipelineOptions& options) {
    options.times = &stages;
    options.passTimes = &passes;
  }
  /// Prints a line for each stage that ran on standard error.
  void report(bool showsPasses) const;

  jit::StageTimes stages{};
  std::vector<jit::PassTime> passes;
};

}  // namespace lathe::tools
