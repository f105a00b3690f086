#include "tools/repl/workspace.h"

#include <algorithm>
#include <set>
#include <utility>

#include "runtime/object/architecture.h"
#include "tools/repl/call.h"

namespace lathe::tools::repl {
namespace {

using Clock = std::chrono::steady_clock;

Arch requireHost() {
  if (!runtime::hostArch()) fail("Lathe has no port for this machine");
  return *runtime::hostArch();
}

/// The same error, placed in the text that was typed.
Error withinEntry(const Error& error, const Unit& unit) {
  const std::optional<TextPosition> position = error.position();
  if (!position || position->line <= unit.addedLines) return Error(error.message());
  return Error(error.message(), TextPosition{position->line - unit.addedLines, position->column});
}

std::pair<unsigned, unsigned> progressOf(const Error& error) {
  // One with no position comes from the verifier, so the whole text was read.
  const TextPosition position = error.position().value_or(TextPosition{UINT32_MAX, 0});
  return {position.line, position.column};
}

}  // namespace

Workspace::Workspace(const Command& command, Host& host)
    : scope(host),
      target(command.target ? *command.target : requireHost()),
      host_(host),
      command_(command),
      firstTarget_(target) {
  optionsFor(target);
}

/// `--cpu` speaks of the target that it came with.
jit::CompileOptions Workspace::optionsFor(Arch arch) const {
  Command command = command_;
  if (arch != firstTarget_ || command.cpu.empty())
    command.cpu = arch == runtime::hostArch() ? "native" : "";
  return tools::optionsFor(command, arch);
}

jit::ModuleCompiler& Workspace::compilerFor(Arch arch) {
  return compilers_.try_emplace(arch, arch).first->second;
}

/// Only a generic opcode tells the languages apart. Without one, the reader that gets further wins.
Unit Workspace::unitOf(const std::string& text) const {
  const bool isMir = formatOf(text) == InputFormat::Mir;
  std::vector<Error> errors;
  for (const InputFormat format : {InputFormat::IrText, InputFormat::Mir}) {
    if (isMir && format != InputFormat::Mir) continue;
    Unit unit = scope.complete(text, format);
    const Status status = guarded([&] { const Input input(unit.source, target); });
    if (status) return unit;
    errors.push_back(withinEntry(status.error(), unit));
  }
  throw Error(*std::ranges::max_element(errors, {}, progressOf));
}

Workspace::Build Workspace::build(const Unit& unit, Arch arch) {
  Input input(unit.source, arch);
  Build result = {.interface = openUp(input, unit.isTyped)};
  if (unit.isTyped) checkCalls(result.interface);
  const jit::CompileOptions options = optionsFor(arch);
  jit::ModuleCompiler& compiler = compilerFor(arch);
  const Clock::time_point start = Clock::now();
  result.object = compile(input, options, compiler).object;
  result.time = Clock::now() - start;
  return result;
}

void Workspace::checkCalls(const Interface& interface) const {
  for (const auto& [name, call] : interface.calls) {
    const auto callee = scope.names.find(name);
    if (callee == scope.names.end() || !callee->second.unit) continue;
    if (!callee->second.signature || suits(call, *callee->second.signature)) continue;
    fail("the call ", prototypeOf(name, call), " does not match ",
         prototypeOf(name, *callee->second.signature));
  }
}

Report Workspace::define(const std::string& text) { return add(unitOf(text)); }

Report Workspace::load(const std::string& path) {
  const Unit unit = {.source = host_.read(path), .isTyped = false};
  Result<Report> report = guarded([&] { return add(unit); });
  if (report) return *report;
  const Result<Arch> own = guarded([&] { return Input(unit.source, std::nullopt).arch(); });
  if (!own || *own == target) throw Error(report.error());

  const Arch before = std::exchange(target, *own);
  Result<Report> second = guarded([&] { return add(unit); });
  if (!second) {
    target = before;
    throw Error(report.error());
  }
  second->notes.push_back(concat("the target is now the file's, ", nameOf(target)));
  return *second;
}

Report Workspace::add(Unit module) {
  const auto unit = std::make_shared<const Unit>(std::move(module));
  Build built = build(*unit, target);
  Report report = {.compileTime = built.time};
  for (const auto& [name, signature] : built.interface.functions) report.functions.push_back(name);

  std::string obstacle;
  if (target != runtime::hostArch()) {
    Result<Build> local = guarded([&] { return build(*unit, requireHost()); });
    if (local) {
      built = std::move(*local);
    } else {
      obstacle = "it does not compile for this machine: " + local.error().message();
    }
  }
  if (obstacle.empty()) link(built, report);
  record(built.interface, unit, obstacle);
  return report;
}

void Workspace::link(Build& build, Report& report) {
  const Interface& interface = build.interface;
  Host::Names unrelated;
  for (const auto& [name, signature] : interface.functions) {
    const auto earlier = linked_.find(name);
    if (earlier == linked_.end() || suits(earlier->second, signature)) continue;
    if (interface.hidden.contains(name)) continue;
    unrelated.insert(name);
    report.notes.push_back(concat("earlier callers keep to ", prototypeOf(name, earlier->second)));
  }
  for (const auto& [name, global] : interface.globals) {
    const auto earlier = scope.names.find(name);
    if (earlier != scope.names.end() && earlier->second.unit) {
      report.notes.push_back(concat("earlier code keeps the old '", name, "'"));
    }
  }
  Host::Names called;
  for (const auto& [name, call] : interface.calls) called.insert(name);
  for (const std::string& name : host_.add(std::move(build.object), called, unrelated)) {
    report.notes.push_back(concat("'", name, "' is not defined yet"));
  }
  for (const auto& [name, signature] : interface.functions) {
    if (!interface.hidden.contains(name)) linked_[name] = signature;
  }
  linked_.insert(interface.calls.begin(), interface.calls.end());
}

void Workspace::record(const Interface& interface, const std::shared_ptr<const Unit>& unit,
                       const std::string& obstacle) {
  // What `Scope::complete` adds to a definition says nothing new.
  const bool onlyDeclares = interface.functions.empty() && interface.globals.empty();
  for (const auto& [name, declaration] : interface.declarations) {
    if (unit->isTyped && !onlyDeclares) break;
    const Name* const known = scope.find(name);
    if (known == nullptr || (!known->unit && declaration.signature))
      scope.names[name] = declaration;
  }
  for (const auto& [name, global] : interface.globals) {
    Name& known = scope.names[name] = global;
    known.unit = unit;
    known.obstacle = obstacle;
  }

  for (const auto& [name, signature] : interface.functions) {
    if (!interface.hidden.contains(name)) {
      scope.names[name] = {true, signature, unit, obstacle};
    } else if (const Name* const known = scope.find(name);
               known == nullptr || !known->obstacle.empty()) {
      scope.names[name] = {true, signature, unit, "it is internal to its file"};
    }
    latestFunction = name;
  }
}

std::string Workspace::evaluate(std::string_view text) {
  const Call call = parseCall(text, scope);
  const Result<runtime::Object> object = guarded([&] {
    Input input(scope.complete(call.mir, InputFormat::Mir).source, requireHost());
    return compile(input, optionsFor(input.arch()), compilerFor(input.arch())).object;
  });
  // Its position is in text that the user has not seen.
  if (!object) fail(object.error().message());
  std::vector<uint8_t> bytes(call.resultBytes());
  host_.call(*object, kCallerName, bytes.data());
  if (!call.newVariable.empty()) {
    std::string items;
    for (const uint8_t byte : bytes) items += concat("i8 ", unsigned{byte}, ", ");
    add(scope.complete(concat(spellingOf(call.newVariable), " = global ", items, "align 16\n"),
                       InputFormat::Mir));
    Name& variable = scope.names[call.newVariable];
    variable.contents = call.results[0];
    variable.isVariable = true;
  }
  return call.resultText(bytes);
}

History Workspace::historyOf(const std::string& function, Arch arch) const {
  const auto found = scope.names.find(function);
  if (found == scope.names.end() || !found->second.unit || !found->second.isFunction) {
    fail("no function '", function, "' is defined");
  }
  Result<std::vector<History>> histories = guarded([&] {
    Input input(found->second.unit->source, arch);
    return recordHistories(input, optionsFor(arch), {function});
  });
  if (!histories) fail(histories.error().message());
  if (histories->empty()) fail("'", function, "' is unused, and has no code");
  return std::move(histories->front());
}

}  // namespace lathe::tools::repl
