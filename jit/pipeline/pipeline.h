// Takes each function of a module through its target's passes, on one thread or several, and joins
// the results and the module's data in an Object.
#pragma once

#include <memory>
#include <string>
#include <vector>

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

  /// Starts a module, and forgets any that failed half way.
  void begin(mir::Module& module, const PipelineOptions& options);
  /// Memory for a front end to build its next function in. `compile` takes it back.
  mir::Function& lendFunction();
  /// Runs the stages that the function has not been through. Its errors name the function.
  ///
  /// With several threads, it may return before the work is done, and a later call may throw the
  /// error. The module and the function must then stay until `wait` or `finish` has been called.
  void compile(mir::Function& function);
  /// Returns when every function is compiled, or throws the error of the first that failed.
  void wait();
  /// After `wait`.
  std::vector<CallWarning> warnings() const;
  /// Only for a pipeline that ran up to `emit`.
  runtime::Object finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lathe::jit
