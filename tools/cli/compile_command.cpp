#include "tools/cli/compile_command.h"

#include <cstdio>

#include <llvm/IR/Module.h>
#include <llvm/Support/FormatVariadic.h>

#include "isel/backend.h"
#include "jit/llvm/target.h"
#include "jit/llvm/versions.h"
#include "runtime/object/architecture.h"
#include "tools/common/compilation.h"
#include "tools/common/diagnostic.h"
#include "tools/common/disassembler.h"
#include "tools/common/files.h"
#include "tools/view/bank_report.h"
#include "tools/view/html_page.h"

namespace lathe::tools {
namespace {

void refuseToReplace(const std::string& input, const std::string& output) {
  if (isSameFile(input, output))
    fail("the output would replace the input, '", inputName(input), "'");
}

void requireBanksAt(std::string_view stop, Arch arch) {
  const std::unique_ptr<isel::Backend> backend = jit::makeBackend(arch);
  const auto placeOf = [&](std::string_view name) {
    return std::ranges::find(backend->passes(), name, &isel::Pass::name);
  };
  if (mir::stageNamed(stop).value_or(mir::Stage::Emit) < mir::Stage::RegBank ||
      placeOf(stop) < placeOf(nameOf(mir::Stage::RegBank)))
    fail("there are no banks to explain after '", stop, "'");
}

std::string outputOf(const Command& command, Times* times, BankReport* banks) {
  Input input(command.inputs.front(), command.target, parseGpuAbi(command.triple));
  if (input.ir() != nullptr && !command.triple.empty()) {
    input.ir()->setTargetTriple(jit::TripleArgument(command.triple));
  }
  jit::CompileOptions options = optionsFor(command, input.arch());
  if (times != nullptr) times->recordIn(options.pipeline);
  if (banks != nullptr) requireBanksAt(command.stopAfter, input.arch());
  if (command.outputKind == OutputKind::Html) {
    const std::vector<History> histories =
        recordHistories(input, options, {.showsPasses = command.showsPasses});
    for (const History& history : histories) {
      if (banks != nullptr) banks->add(history.bankExplanation);
    }
    return htmlPage(inputName(command.inputs.front()), jit::machineFor(input.arch()), histories);
  }
  options.pipeline.observer = banks;
  jit::Compiled compiled = compile(input, options);
  switch (command.outputKind) {
    case OutputKind::Object: return jit::toElf(compiled.object, options.pipeline.times);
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

void listPasses(const Command& command) {
  Arch arch = command.target.value_or(runtime::hostArch().value_or(Arch::X86_64));
  for (const std::string& path : command.inputs)
    arch = inFile(inputName(path), [&] { return Input(path, command.target).arch(); });
  std::string table;
  const auto addRow = [&](std::string_view name, mir::Stage stage, isel::Pass::Need need,
                          std::string_view summary) {
    table += llvm::formatv(
        "{0,-22}{1,-11}{2,-10}{3}\n", llvm::StringRef(name), llvm::StringRef(nameOf(stage)),
        need == isel::Pass::Need::Required ? "required" : "optional", llvm::StringRef(summary));
  };
  addRow("translate", mir::Stage::Translate, isel::Pass::Need::Required, "Makes generic MIR");
  const std::unique_ptr<isel::Backend> backend = jit::makeBackend(arch);
  for (const isel::Pass& pass : backend->passes())
    addRow(pass.name, pass.stage, pass.need, pass.summary);
  write("-", table);
}

void compileToFile(const Command& command) {
  const std::string& path = command.inputs.front();
  refuseToReplace(path, command.output);
  Times times;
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
  if (command.reportsTime) times.report(command.showsPasses);
}

}  // namespace lathe::tools
