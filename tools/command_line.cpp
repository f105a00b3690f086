#include "tools/command_line.h"

#include <algorithm>

namespace lathe::tools {
namespace {

constexpr std::string_view kHelp = R"(Lathe compiles LLVM IR and its own MIR to machine code.

Usage:
  lathe run FILE... [OPTIONS] [-- ARGS]   Compile in memory, call main, and exit with its status
  lathe compile FILE -o OUT [OPTIONS]     Write an object, its disassembly, MIR or a web page
  lathe repl [FILE...] [OPTIONS]          Define functions and call them; :help tells more
  lathe launch FILE --kernel NAME --grid X[,Y,Z] --block X[,Y,Z] [--target T] [--simulate]
               [--arg in:PATH | inout:PATH | u32:N | f32:N | ...]...
                                          Run a GPU kernel; 'lathe launch --help' tells more
  lathe --help | --version

FILE is MIR text, LLVM IR text, LLVM bitcode or LLVM's generic MIR, told apart by content.
'-' is standard input.
T is x86_64, aarch64, gfx1100, gfx942, gfx90a or a triple.

Options of run, compile and repl:
  -O2                  Optimise (the default)
  -O0                  Turn the optional steps off
  --verify             Check the MIR after every stage
  --cpu NAME|native    Use this CPU's features too, or compile for this GPU
                       (default: native, for code that runs in this process)
  --target T           The target (default: the module's, then this machine's; with
                       --executor, the executor's)
  --time               Report the time of each stage on standard error (not for repl)

Options of run:
  --load LIB           Load a shared library for the program to use; it may be repeated
  --executor COMMAND   Run in the ORC executor that COMMAND starts, such as llvm-jitlink-executor

Options of compile:
  -o OUT               The output file; '-' is standard output, the default for all but obj
  --emit KIND          obj: an ELF object, or a code object for a GPU (the default)
                       asm: its disassembly
                       mir: the MIR after the last stage
                       html: a page with each function after each stage, side by side
  --stop-after STAGE   Stop after translate, legalize, regbank, select or regalloc, and write MIR
  --explain-banks      Tell why each value got its register bank, and which copies remain

The exit status is 1 after an error of Lathe's own.
)";

/// The choices whose defaults depend on each other.
struct OutputChoices {
  std::optional<OutputKind> kind;
  std::optional<mir::Stage> stopAfter;
};

OutputKind parseOutputKind(std::string_view name) {
  if (name == "obj") return OutputKind::Object;
  if (name == "asm") return OutputKind::Assembly;
  if (name == "mir") return OutputKind::Mir;
  if (name == "html") return OutputKind::Html;
  fail("'--emit' takes obj, asm, mir or html, not '", name, "'");
}

mir::Stage parseStage(std::string_view name) {
  if (const std::optional<mir::Stage> stage = mir::stageNamed(name)) return *stage;
  std::string stages;
  for (const std::string_view stage : mir::kStageNames)
    stages += concat(stages.empty() ? "" : ", ", stage);
  fail("unknown stage '", name, "': the stages are ", stages);
}

/// A GPU is a target of its own, so `--cpu` may name it where `--target` does not.
std::optional<Arch> targetFor(std::string_view target, std::string_view cpu) {
  const bool leavesGpuOpen = target.empty() || (target.starts_with("amdgcn") &&
                                                target.find("gfx") == std::string_view::npos);
  if (leavesGpuOpen && cpu.starts_with("gfx")) {
    return parseTarget(target.empty() ? std::string(cpu) : concat(target, "--", cpu));
  }
  return target.empty() ? std::nullopt : std::optional(parseTarget(target));
}

bool takeCommonOption(Arguments& arguments, Command& command, std::string& targetName) {
  if (arguments.takeIf("-O0")) {
    command.optimize = false;
  } else if (arguments.takeIf("-O2")) {
    command.optimize = true;
  } else if (arguments.takeIf("--verify")) {
    command.verify = true;
  } else if (command.action != Action::Repl && arguments.takeIf("--time")) {
    command.reportsTime = true;
  } else if (const auto cpu = arguments.takeValueOf("--cpu")) {
    command.cpu = *cpu;
  } else if (const auto target = arguments.takeValueOf("--target")) {
    targetName = *target;
  } else {
    return false;
  }
  return true;
}

bool takeCompileOption(Arguments& arguments, Command& command, OutputChoices& choices) {
  if (const auto output = arguments.takeValueOf("-o")) {
    command.output = *output;
  } else if (const auto kind = arguments.takeValueOf("--emit")) {
    choices.kind = parseOutputKind(*kind);
  } else if (const auto stage = arguments.takeValueOf("--stop-after")) {
    choices.stopAfter = parseStage(*stage);
  } else if (arguments.takeIf("--explain-banks")) {
    command.explainsBanks = true;
  } else {
    return false;
  }
  return true;
}

void settleOutput(Command& command, const OutputChoices& choices) {
  if (command.inputs.size() > 1) fail("'compile' takes one file, not ", command.inputs.size());
  if (command.explainsBanks && command.output.empty() && !choices.kind && !choices.stopAfter) {
    command.outputKind = OutputKind::Nothing;
    command.stopAfter = mir::Stage::RegBank;
    return;
  }
  command.outputKind =
      choices.kind.value_or(choices.stopAfter ? OutputKind::Mir : OutputKind::Object);
  command.stopAfter = choices.stopAfter.value_or(mir::Stage::Emit);
  if (command.outputKind == OutputKind::Mir) {
    // Emission reads the allocated MIR and makes no more of it.
    command.stopAfter = std::min(command.stopAfter, mir::Stage::RegAlloc);
  } else if (command.outputKind != OutputKind::Html && command.stopAfter != mir::Stage::Emit) {
    fail("there is no machine code after '", nameOf(command.stopAfter), "'; use '--emit mir'");
  }
  if (command.explainsBanks && command.stopAfter < mir::Stage::RegBank) {
    fail("there are no banks to explain after '", nameOf(command.stopAfter), "'");
  }
  if (!command.output.empty()) return;
  if (command.outputKind == OutputKind::Object) fail("no output file; name one with '-o'");
  command.output = "-";
}

Action takeAction(Arguments& arguments) {
  if (arguments.empty()) fail("expected 'run', 'compile', 'repl' or 'launch'; try --help");
  if (arguments.takeHelp() || arguments.takeIf("help")) return Action::Help;
  if (arguments.takeIf("--version")) return Action::Version;
  if (arguments.takeIf("run")) return Action::Run;
  if (arguments.takeIf("compile")) return Action::Compile;
  if (arguments.takeIf("repl")) return Action::Repl;
  fail("expected 'run', 'compile', 'repl' or 'launch', not '", arguments.take(), "'; try --help");
}

}  // namespace

Command parseCommandLine(Arguments arguments) {
  Command command = {.action = takeAction(arguments)};
  if (command.action == Action::Help || command.action == Action::Version) return command;
  const bool isRun = command.action == Action::Run;
  const bool isCompile = command.action == Action::Compile;

  OutputChoices choices;
  std::string targetName;
  while (!arguments.empty()) {
    if (arguments.takeHelp()) return {.action = Action::Help};
    if (takeCommonOption(arguments, command, targetName)) continue;
    if (isCompile && takeCompileOption(arguments, command, choices)) continue;
    if (isRun && arguments.takeIf("--")) break;
    if (const auto executor = isRun ? arguments.takeValueOf("--executor") : std::nullopt) {
      command.executor = *executor;
    } else if (const auto library = isRun ? arguments.takeValueOf("--load") : std::nullopt) {
      command.libraries.emplace_back(*library);
    } else {
      command.inputs.push_back(arguments.takeFile());
    }
  }
  while (!arguments.empty()) command.programArguments.push_back(arguments.take());

  command.target = targetFor(targetName, command.cpu);
  if (targetName.find('-') != std::string::npos) command.triple = targetName;
  if (command.action == Action::Repl) return command;
  if (command.inputs.empty()) fail("no input file; try --help");
  if (isRun && command.cpu.empty() && command.executor.empty()) command.cpu = "native";
  if (isCompile) settleOutput(command, choices);
  return command;
}

std::string_view helpText() { return kHelp; }

}  // namespace lathe::tools
