// Takes each function of a module through its target's passes, on one thread or several, and joins
// the results and the module's data in an Object.
//
// Functions go through the early passes in a post-order of the call graph, so that a callee is
// ready before its callers. One that may be dropped waits there until a function that is needed
// turns out to refer to it still.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "jit/pipeline/function_source.h"
#include "jit/pipeline/pipeline_options.h"
#include "jit/pipeline/ports.h"
#include "mir/function.h"
#include "runtime/object/object.h"

namespace lathe::jit {

/// A call that was compiled though its callee has GCC's `warning` attribute.
struct CallWarning {
  std::string caller;
  std::string callee;
  std::string reason;
};

/// Owns the memory of every pass and reuses it. It has one caller, and one module at a time.
class Pipeline {
 public:
  explicit Pipeline(Arch arch);
  ~Pipeline();

  /// Runs the stages that each function has not been through, and drops the functions that nothing
  /// needs. An error names its function. No thread is at work once it has returned or thrown.
  void compile(mir::Module& module, FunctionSource& source, const PipelineOptions& options);

  // What that gave.

  std::vector<CallWarning> warnings() const;
  /// The whole module as MIR text. Only for a pipeline that stopped before `emit`.
  std::string text() const;
  /// Only for a pipeline that ran up to `emit`.
  runtime::Object finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lathe::jit
