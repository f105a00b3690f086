// The passes of the stage `optimize`, in their order. docs/internals/optimizer.md explains it.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "opt/agenda.h"
#include "opt/module_facts.h"
#include "opt/target_costs.h"

namespace lathe::opt {

struct CallGraphView;

/// The lowest level of optimisation that runs a pass.
enum class Level : uint8_t { O0, O1, O2 };

struct Context {
  mir::Function& function;
  Level level = Level::O2;
  const ModuleFacts& facts;
  /// Null if the function refers to nothing that could be inlined.
  const CallGraphView* callGraph = nullptr;
  Agenda& agenda;
};

struct Pass {
  /// A pass that runs again has a number after its name.
  std::string_view name;
  Level level = Level::O2;
  /// It runs before the function is kept for its callers to inline.
  bool isEarly = false;
  std::string_view summary;
  /// Whether the function has any work for it. Null if it must look for itself.
  bool (*isDue)(const Context&) = nullptr;
  std::function<void(const Context&)> run;
};

/// What the early passes start with.
Agenda firstAgendaFor(const mir::Function& function);

/// Owns the memory of the passes, and serves one thread.
class Optimizer {
 public:
  explicit Optimizer(const TargetCosts& costs);
  ~Optimizer();

  std::vector<Pass> passes();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lathe::opt
