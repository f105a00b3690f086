// The definitions of a REPL, and what can be done with them. It prints nothing. An entry that fails
// changes nothing.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tools/repl/host.h"
#include "tools/repl/interface.h"
#include "tools/view/history.h"

namespace lathe::tools::repl {

/// What became of a definition or a file.
struct Report {
  std::vector<std::string> functions;
  std::chrono::nanoseconds compileTime{};
  std::vector<std::string> notes;
};

class Workspace {
 public:
  Workspace(const Command& command, Host& host);

  /// Takes MIR or LLVM IR. The positions of errors count from the start of `text`.
  Report define(const std::string& text);
  /// Takes the file's target if it does not fit the current one.
  Report load(const std::string& path);
  /// Runs a call, and gives its results.
  std::string evaluate(std::string_view text);
  /// Compiles a function again, to see each stage.
  History historyOf(const std::string& function, Arch arch) const;

  Scope scope;
  /// What definitions are compiled for. To be called, they are compiled for this machine too.
  Arch target;
  std::string latestFunction;

 private:
  struct Build {
    Interface interface;
    runtime::Object object;
    std::chrono::nanoseconds time{};
  };

  jit::CompileOptions optionsFor(Arch arch) const;
  jit::ModuleCompiler& compilerFor(Arch arch);
  Unit unitOf(const std::string& text) const;
  Build build(const Unit& unit, Arch arch);
  void checkCalls(const Interface& interface) const;
  Report add(Unit module);
  void link(Build& build, Report& report);
  void record(const Interface& interface, const std::shared_ptr<const Unit>& unit,
              const std::string& obstacle);

  Host& host_;
  Command command_;
  Arch firstTarget_;
  std::map<Arch, jit::ModuleCompiler> compilers_;
  /// The signature by which loaded code calls each function.
  std::map<std::string, mir::Signature> linked_;
};

}  // namespace lathe::tools::repl
