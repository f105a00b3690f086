// What the modules of one JIT share: its settings, and the memory that they take turns with.
#pragma once

#include <atomic>
#include <map>
#include <memory>

#include "jit/api/body.h"
#include "jit/api/shared_functions.h"
#include "jit/pipeline/pipeline.h"
#include "jit/pipeline/pool.h"
#include "runtime/loader/code_heap.h"
#include "runtime/loader/loader.h"

namespace lathe::api {

/// Any number of threads may share one.
class Context {
 public:
  /// Fails for a flag that it does not know.
  explicit Context(uint64_t flags);

  /// Differs from every other that is in use, so that a handle from elsewhere is noticed.
  uint64_t newIdentity() { return nextIdentity_.fetch_add(1, std::memory_order_relaxed); }

  jit::Pool<LatheFunction> bodies;
  jit::Pool<std::map<Arch, jit::Pipeline>> pipelines;
  jit::PipelineOptions pipelineOptions;
  runtime::LoadOptions loadOptions;
  Features hostFeatures;
  const std::shared_ptr<SharedFunctions> shared = std::make_shared<SharedFunctions>();

 private:
  runtime::CodeHeapLease lease_;
  std::atomic<uint64_t> nextIdentity_;
};

}  // namespace lathe::api
