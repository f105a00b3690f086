#include "tools/repl/commands.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "runtime/object/architecture.h"
#include "tools/common/text.h"
#include "tools/repl/call.h"
#include "tools/repl/console.h"

namespace lathe::tools::repl {
namespace {

constexpr std::string_view kIntroduction =
    R"(Define a function in MIR or LLVM IR, and call it:

  define i32 @add(i32 %a, i32 %b) {
    %sum = G_ADD %a, %b
    G_RETURN %sum
  }
  x = add(2, 3)
  add(x, 1) * 7

Functions may call earlier ones and the C library, and may be defined again.

)";

enum class Takes : uint8_t { Nothing, File, Target, Function };

struct CommandInfo {
  std::string_view name;
  Takes takes;
  std::string_view help;
  void (*run)(Workspace&, std::string_view argument);
};

std::string_view usageOf(Takes takes) {
  constexpr std::array<std::string_view, 4> kUsages = {"", " FILE", " [TARGET]",
                                                       " [FUNCTION [TARGET]]"};
  return kUsages[static_cast<size_t>(takes)];
}

/// The first word, in which a string may hold blanks, and the rest.
std::pair<std::string_view, std::string_view> splitWord(std::string_view text) {
  std::string code = withoutStringsAndComments(text);
  text = text.substr(0, code.find_last_not_of(" \t\n") + 1);
  const size_t opening = text.starts_with("@\"") ? code.find('"', 2) : 0;
  const size_t end = std::min(text.find_first_of(" \t", opening), text.size());
  return {text.substr(0, end), trimmed(text.substr(end))};
}

std::string pathIn(std::string_view text) {
  if (text.size() > 1 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'')) {
    text = text.substr(1, text.size() - 2);
  }
  const char* const home = std::getenv("HOME");
  return text.starts_with("~/") && home != nullptr ? concat(home, text.substr(1))
                                                   : std::string(text);
}

History historyFor(const Workspace& workspace, std::string_view argument) {
  const auto [name, target] = splitWord(argument);
  if (name.empty() && workspace.latestFunction.empty()) fail("no function is defined yet");
  return workspace.historyOf(name.empty() ? workspace.latestFunction : parseName(name),
                             target.empty() ? workspace.target : parseTarget(target));
}

History wholeHistoryFor(const Workspace& workspace, std::string_view argument) {
  History history = historyFor(workspace, argument);
  if (!history.steps.back().isLast())
    fail(history.name, " was inlined, and has no code of its own");
  return history;
}

void showStages(Workspace& workspace, std::string_view argument) {
  for (const History::Step& step : historyFor(workspace, argument).steps) {
    printHeading(concat("; after ", step.pass));
    print(step.listing);
    if (!step.isLast()) print("\n");
  }
}

void showBanks(Workspace& workspace, std::string_view argument) {
  const History history = wholeHistoryFor(workspace, argument);
  if (history.bankExplanation.empty()) fail(history.name, " was written after 'regbank'");
  print(history.bankExplanation);
}

void showAssembly(Workspace& workspace, std::string_view argument) {
  print(wholeHistoryFor(workspace, argument).steps.back().listing);
}

void chooseTarget(Workspace& workspace, std::string_view argument) {
  const std::string_view name = splitWord(argument).first;
  if (!name.empty()) workspace.target = parseTarget(name);
  const bool isHost = workspace.target == runtime::hostArch();
  print(concat("target ", nameOf(workspace.target),
               isHost ? "\n" : "; calls still run on this machine\n"));
}

void loadFile(Workspace& workspace, std::string_view argument) {
  if (argument.empty() || argument == "-") fail("':load' needs a file");
  load(workspace, pathIn(argument));
}

void listNames(Workspace& workspace, std::string_view /*argument*/) {
  for (const auto& [name, info] : workspace.scope.names) {
    if (!info.unit) continue;
    print(concat(info.signature ? prototypeOf(name, *info.signature) : "global " + spellingOf(name),
                 '\n'));
  }
}

void showHelp(Workspace& workspace, std::string_view argument);

constexpr auto kCommands = std::to_array<CommandInfo>({
    {"asm", Takes::Function, "Show a function's machine code", showAssembly},
    {"banks", Takes::Function, "Tell why its values got their register banks", showBanks},
    {"stages", Takes::Function, "Show it after each stage", showStages},
    {"target", Takes::Target, "Show or set the target to compile for", chooseTarget},
    {"load", Takes::File, "Define all that is in a file of MIR, IR or bitcode", loadFile},
    {"list", Takes::Nothing, "List what is defined", listNames},
    {"help", Takes::Nothing, "Show this", showHelp},
    {"quit", Takes::Nothing, "Leave, as Ctrl-D does", nullptr},
});

void showHelp(Workspace& /*workspace*/, std::string_view /*argument*/) {
  constexpr size_t kUsageWidth = 32;
  print(kIntroduction);
  for (const CommandInfo& command : kCommands) {
    std::string usage = concat("  :", command.name, usageOf(command.takes));
    usage.resize(kUsageWidth, ' ');
    print(concat(usage, command.help, '\n'));
  }
  print("\nFUNCTION defaults to the latest. TARGET is what 'lathe compile --target' takes.\n");
}

/// Null unless `name` starts the name of just one command.
const CommandInfo* commandNamed(std::string_view name) {
  if (name.starts_with(':')) name.remove_prefix(1);
  const auto fits = [&](const CommandInfo& command) { return command.name.starts_with(name); };
  return std::ranges::count_if(kCommands, fits) == 1 ? &*std::ranges::find_if(kCommands, fits)
                                                     : nullptr;
}

std::vector<std::string> filesAt(std::string_view start) {
  const std::string folder(start.substr(0, start.rfind('/') + 1));
  std::vector<std::string> paths;
  std::error_code error;
  std::filesystem::directory_iterator entry(folder.empty() ? "." : pathIn(folder), error);
  for (; !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    std::error_code unknown;
    paths.push_back(
        concat(folder, entry->path().filename().string(), entry->is_directory(unknown) ? "/" : ""));
  }
  return paths;
}

std::vector<std::string> targetNames() {
  std::vector<std::string> names;
  for (unsigned arch = 0; arch <= static_cast<unsigned>(Arch::Gfx1201); ++arch) {
    names.emplace_back(nameOf(static_cast<Arch>(arch)));
  }
  return names;
}

std::string durationText(std::chrono::nanoseconds time) {
  const int64_t microseconds = std::chrono::ceil<std::chrono::microseconds>(time).count();
  if (microseconds < 1000) return concat(microseconds, " \u00b5s");
  return concat(microseconds / 1000, '.', microseconds / 100 % 10, " ms");
}

}  // namespace

Sequel runCommand(Workspace& workspace, std::string_view line) {
  line = trimmed(line);
  const std::string_view name = line.substr(0, line.find_first_of(" \t"));
  const CommandInfo* const command =
      commandNamed(name == "exit" || name == ":exit" ? "quit" : name);
  if (command == nullptr) fail("unknown command '", name, "'; try :help");
  if (command->run == nullptr) return Sequel::Quit;
  command->run(workspace, trimmed(line.substr(name.size())));
  return Sequel::GoOn;
}

void load(Workspace& workspace, const std::string& path) {
  const Result<Report> report = guarded([&] { return workspace.load(path); });
  report ? printReport(*report) : printError(report.error(), path);
}

void printReport(const Report& report) {
  constexpr size_t kMostNamed = 4;
  std::string names;
  for (const std::string& name : report.functions) names += concat(names.empty() ? "" : ", ", name);
  if (report.functions.size() > kMostNamed) names = concat(report.functions.size(), " functions");
  if (!names.empty())
    printRemark(concat("compiled ", names, " in ", durationText(report.compileTime)));
  for (const std::string& note : report.notes) printNote(note);
}

std::vector<std::string> completionsFor(const Workspace& workspace, std::string_view before,
                                        std::string_view word) {
  const auto [first, rest] = splitWord(trimmed(before));
  const CommandInfo* const command = first.starts_with(':') ? commandNamed(first) : nullptr;
  if (command != nullptr && command->takes == Takes::File) return filesAt(word);
  if (command != nullptr && command->takes == Takes::Nothing) return {};
  if (command != nullptr && (command->takes == Takes::Target || !rest.empty())) {
    const std::string_view target = command->takes == Takes::Target ? rest : splitWord(rest).second;
    return target.empty() ? targetNames() : std::vector<std::string>();
  }

  std::vector<std::string> words;
  const auto spelled = [&](const std::string& name) {
    return word.starts_with('@') ? spellingOf(name) : name;
  };
  for (const auto& [name, info] : workspace.scope.names) words.push_back(spelled(name));
  if (command != nullptr) return words;
  for (const auto& [name, info] : workspace.scope.library) words.push_back(spelled(name));
  for (const mir::OpcodeInfo& opcode : mir::kGenericOpcodes) words.emplace_back(opcode.name);
  if (!first.empty()) return words;
  words.insert(words.end(), {"define ", "declare "});
  for (const CommandInfo& each : kCommands) {
    words.push_back(concat(':', each.name, each.takes == Takes::Nothing ? "" : " "));
  }
  return words;
}

}  // namespace lathe::tools::repl
