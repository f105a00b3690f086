#include "tools/common/command_line.h"

#include <algorithm>
#include <array>

namespace lathe::tools {
namespace {

constexpr std::string_view kUsage = R"(Lathe compiles LLVM IR and its own MIR to machine code.

Usage:
  lathe run FILE... [OPTIONS] [-- ARGS]   Compile in memory, call main, and exit with its status
  lathe compile FILE -o OUT [OPTIONS]     Write an object, its disassembly, MIR or a web page
  lathe repl [FILE...] [OPTIONS]          Define functions and call them; :help tells more
  lathe launch FILE --kernel NAME --grid X[,Y,Z] --block X[,Y,Z] [--target T] [--simulate]
               [--arg in:PATH | inout:PATH | u32:N | f32:N | ...]...
                                          Run a GPU kernel; 'lathe launch --help' tells more
  lathe compile --list-passes [--target T]
  lathe --help | --version

FILE is MIR text, LLVM IR text, LLVM bitcode or LLVM's generic MIR, told apart by content.
'-' is standard input.
T is x86_64, aarch64, a GPU such as gfx1100, or a triple.
)";

/// A command, and the choices in it whose defaults depend on each other.
struct Choices : Command {
  std::string targetName;
  std::optional<OutputKind> kind;
  std::optional<std::string> stop;
  bool listsPasses = false;
};

OutputKind parseOutputKind(std::string_view name) {
  if (name == "obj") return OutputKind::Object;
  if (name == "asm") return OutputKind::Assembly;
  if (name == "mir") return OutputKind::Mir;
  if (name == "html") return OutputKind::Html;
  fail("'--emit' takes obj, asm, mir or html, not '", name, "'");
}

/// The commands that take an option, in the order of the help.
enum class Takers : uint8_t { All, RunAndCompile, Run, Compile };
constexpr std::array<std::string_view, 4> kTakerNames = {"run, compile and repl", "run and compile",
                                                         "run", "compile"};

bool takes(Action action, Takers takers) {
  if (action == Action::Repl || takers == Takers::All) return takers == Takers::All;
  return takers != (action == Action::Run ? Takers::Compile : Takers::Run);
}

using Text = const std::string&;

struct Option {
  Takers takers;
  std::string_view name;
  /// What the help calls its value. Empty if it has none.
  std::string_view value;
  std::string_view help;
  void (*apply)(Choices&, Text value);
};

constexpr auto kOptions = std::to_array<Option>({
    {Takers::All, "-O2", "", "Optimise (the default)",
     [](Choices& c, Text) { c.level = OptLevel::O2; }},
    {Takers::All, "-O1", "", "Run the whole back end, but not the optimiser",
     [](Choices& c, Text) { c.level = OptLevel::O1; }},
    {Takers::All, "-O0", "", "Turn the optional passes off",
     [](Choices& c, Text) { c.level = OptLevel::O0; }},
    {Takers::All, "--verify", "", "Check the MIR after every pass",
     [](Choices& c, Text) { c.verify = true; }},
    {Takers::All, "--cpu", "NAME|native",
     "Use this CPU's features too, or compile for this GPU\n"
     "(default: native, for code that runs in this process)",
     [](Choices& c, Text name) { c.cpu = name; }},
    {Takers::All, "--target", "T",
     "The target (default: the module's, then this machine's; with\n--executor, the executor's)",
     [](Choices& c, Text name) { c.targetName = name; }},
    {Takers::All, "--disable-pass", "PASS", "Skip an optional pass; it may be repeated",
     [](Choices& c, Text name) { c.disabledPasses.push_back(name); }},

    {Takers::RunAndCompile, "-j", "N", "Compile on up to N threads; the code is the same for any N",
     [](Choices& c, Text count) { c.threads = parseCount("-j", count); }},
    {Takers::RunAndCompile, "--time", "", "Report the time of each stage on standard error",
     [](Choices& c, Text) { c.reportsTime = true; }},
    {Takers::RunAndCompile, "--show-passes", "",
     "Show each pass, and not only each stage, in the times and the page",
     [](Choices& c, Text) { c.showsPasses = true; }},

    {Takers::Run, "--load", "LIB",
     "Load a shared library for the program to use; it may be repeated",
     [](Choices& c, Text path) { c.libraries.push_back(path); }},
    {Takers::Run, "--executor", "COMMAND",
     "Run in the ORC executor that COMMAND starts, such as llvm-jitlink-executor",
     [](Choices& c, Text command) { c.executor = command; }},

    {Takers::Compile, "-o", "OUT",
     "The output file; '-' is standard output, the default for all but obj",
     [](Choices& c, Text path) { c.output = path; }},
    {Takers::Compile, "--emit", "KIND",
     "obj: an ELF object, or a code object for a GPU (the default)\n"
     "asm: its disassembly\n"
     "mir: the MIR after the last stage\n"
     "html: a page with each function after each stage, side by side",
     [](Choices& c, Text kind) { c.kind = parseOutputKind(kind); }},
    {Takers::Compile, "--list-passes", "", "Print the target's passes, and compile nothing",
     [](Choices& c, Text) { c.listsPasses = true; }},
    {Takers::Compile, "--stop-after", "PASS",
     "Stop after this pass or stage, and write MIR. The stages are\n"
     "translate, optimize, legalize, regbank, select or regalloc",
     [](Choices& c, Text name) { c.stop = name; }},
    {Takers::Compile, "--explain-banks", "",
     "Tell why each value got its register bank, and which copies remain",
     [](Choices& c, Text) { c.explainsBanks = true; }},
});

bool takeOption(Arguments& arguments, Choices& choices) {
  for (const Option& option : kOptions) {
    if (!takes(choices.action, option.takers)) continue;
    if (option.value.empty() && arguments.takeIf(option.name)) {
      option.apply(choices, {});
      return true;
    }
    if (const auto value =
            option.value.empty() ? std::nullopt : arguments.takeValueOf(option.name)) {
      option.apply(choices, *value);
      return true;
    }
  }
  return false;
}

std::string helpFor(const Option& option) {
  constexpr size_t kHelpColumn = 23;
  std::string text = concat("  ", option.name, ' ', option.value);
  text.resize(kHelpColumn, ' ');
  for (const char letter : option.help) {
    text += letter;
    if (letter == '\n') text.append(kHelpColumn, ' ');
  }
  return text + '\n';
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

void settleOutput(Choices& command) {
  if (command.inputs.size() > 1) fail("'compile' takes one file, not ", command.inputs.size());
  if (command.explainsBanks && command.output.empty() && !command.kind && !command.stop) {
    command.outputKind = OutputKind::Nothing;
    command.stopAfter = "regbank";
    return;
  }
  command.outputKind = command.kind.value_or(command.stop ? OutputKind::Mir : OutputKind::Object);
  command.stopAfter = command.stop.value_or("emit");
  const bool stopsEarly = command.stopAfter != "emit";
  if (command.outputKind == OutputKind::Mir) {
    // Encoding reads the allocated MIR and makes no more of it.
    if (!stopsEarly) command.stopAfter = "regalloc";
  } else if (command.outputKind != OutputKind::Html && stopsEarly) {
    fail("there is no machine code after '", command.stopAfter, "'; use '--emit mir'");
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
  Choices command = {{.action = takeAction(arguments)}};
  if (command.action == Action::Help || command.action == Action::Version) return command;
  const bool isRun = command.action == Action::Run;
  while (!arguments.empty()) {
    if (arguments.takeHelp()) return {.action = Action::Help};
    if (isRun && arguments.takeIf("--")) break;
    if (!takeOption(arguments, command)) command.inputs.push_back(arguments.takeFile());
  }
  while (!arguments.empty()) command.programArguments.push_back(arguments.take());

  command.target = targetFor(command.targetName, command.cpu);
  if (command.targetName.find('-') != std::string::npos) command.triple = command.targetName;
  if (command.listsPasses) command.action = Action::ListPasses;
  if (command.action == Action::Repl || command.listsPasses) return command;
  if (command.inputs.empty()) fail("no input file; try --help");
  if (isRun && command.cpu.empty() && command.executor.empty()) command.cpu = "native";
  if (!isRun) settleOutput(command);
  return command;
}

std::string helpText() {
  std::string text(kUsage);
  std::optional<Takers> group;
  for (const Option& option : kOptions) {
    if (std::exchange(group, option.takers) != option.takers)
      text += concat("\nOptions of ", kTakerNames[static_cast<size_t>(option.takers)], ":\n");
    text += helpFor(option);
  }
  return text + "\nThe exit status is 1 after an error of Lathe's own.\n";
}

}  // namespace lathe::tools
