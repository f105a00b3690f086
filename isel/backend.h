// One port as the pipeline sees it: its machine, and a way to run each of its stages.
#pragma once

#include <string>

#include "isel/object_builder.h"
#include "mir/function.h"
#include "regalloc/allowance.h"

namespace lathe::isel {

struct BackendOptions {
  /// Runs the checks that only a stage itself can: legality, and the allocator's checker.
  bool verify = false;
  bool forJit = false;
  /// Where `regbank` gives the reasons for its choices, if anywhere.
  std::string* bankExplanation = nullptr;
  regalloc::Allowance allowance;
};

/// Owns the memory of its stages, and serves one thread.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Any stage after `translate`. Only `emit` changes `object`.
  virtual void run(mir::Stage stage, mir::Function& function, const BackendOptions& options,
                   ObjectBuilder& object) = 0;
};

}  // namespace lathe::isel
