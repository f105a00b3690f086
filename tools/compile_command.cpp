#include "tools/compile_command.h"

#include <cstdio>
#include <filesystem>

#include <llvm/IR/Module.h>

#include "jit/llvm/target.h"
#include "tools/compilation.h"
#include "tools/diagnostic.h"
#include "tools/disassembler.h"
#include "tools/files.h"
#include "tools/view/bank_report.h"
#include "tools/view/html_page.h"

namespace lathe::tools {
namespace {

void refuseToReplace(const std::string& input, const std::string& output) {
  std::error_code missing;
  if (std::filesystem::is_regular_file(input, missing) &&
      std::filesystem::equivalent(input, output, missing)) {
    fail("the output would replace the input, '", input, "'");
  }
}

std::string outputOf(const Command& command, jit::StageTimes* times, BankReport* banks) {
  Input input(command.inputs.front(), command.target);
  if (input.ir() != nullptr && !command.triple.empty()) {
    input.ir()->setTargetTriple(jit::TripleArgument(command.triple));
  }
  jit::CompileOptions options = optionsFor(command, input.arch());
  options.pipeline.times = times;
  if (command.outputKind == OutputKind::Html) {
    const std::vector<History> histories = recordHistories(input, options);
    for (const History& history : histories) {
      if (banks != nullptr) banks->add(history.bankExplanation);
    }
    return htmlPage(inputName(command.inputs.front()), jit::machineFor(input.arch()), histories);
  }
  options.pipeline.observer = banks;
  jit::Compiled compiled = compile(input, options);
  switch (command.outputKind) {
    case OutputKind::Object: return jit::toElf(compiled.object, times);
    case OutputKind::Assembly: return disassemble(compiled.object);
    case OutputKind::Mir: return std::move(compiled.text);
    case OutputKind::Html:
    case OutputKind::Nothing: break;
  }
  return {};
}

void write(const std::string& path, std::string_view contents) {
  inFile(path == "-" ? "<stdout>" : path, [&] { writeFile(path, contents); });
}

}  // namespace

void compileToFile(const Command& command) {
  const std::string& path = command.inputs.front();
  refuseToReplace(path, command.output);
  jit::StageTimes times{};
  BankReport banks;
  const std::string output = inFile(inputName(path), [&] {
    return outputOf(command, command.reportsTime ? &times : nullptr,
                    command.explainsBanks ? &banks : nullptr);
  });
  if (command.outputKind != OutputKind::Nothing) write(command.output, output);
  if (command.output == "-") {
    std::fputs(banks.text.c_str(), stderr);
  } else if (command.explainsBanks) {
    write("-", banks.text);
  }
  if (command.reportsTime) reportTimes(times, command.stopAfter);
}

}  // namespace lathe::tools
