// One port as the pipeline sees it: a table of passes.
#pragma once

#include <span>
#include <vector>

#include "isel/pass.h"

namespace lathe::isel {

/// Owns the memory of its passes, and serves one thread.
class Backend {
 public:
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// In the order in which they run.
  std::span<const Pass> passes() const { return passes_; }
  /// Checks what holds at the function's stage and only the port knows, such as legality.
  virtual void verify(const mir::Function& function) = 0;

 protected:
  /// Starts the table with the stage `optimize`, which all ports share.
  explicit Backend(const opt::TargetCosts& costs);
  void addPasses(std::initializer_list<Pass> passes) { passes_.insert(passes_.end(), passes); }

 private:
  opt::Optimizer optimizer_;
  std::vector<Pass> passes_;
};

}  // namespace lathe::isel
