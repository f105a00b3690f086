// Lathe as the compiler of an MCJIT engine.
#pragma once

#include <memory>

#include <lathe/options.h>
#include <llvm/ExecutionEngine/ObjectCache.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBuffer.h>

namespace llvm {
class ExecutionEngine;
}

namespace lathe {

/// MCJIT asks its object cache for each module before it compiles. This one always has an answer.
class McjitCache final : public llvm::ObjectCache {
 public:
  /// Becomes the engine's cache, and takes its triple, CPU and features. It must live for as long
  /// as the engine compiles. A cache that the engine had goes in `Options::objectCache`.
  explicit McjitCache(llvm::ExecutionEngine& engine, Options options = {});
  ~McjitCache() override;

  /// MCJIT gives a cache no way to fail. So without a fallback, a module that Lathe refuses defines
  /// nothing, and this tells why. It gives all the reasons since it was last called.
  llvm::Error takeError();

  std::unique_ptr<llvm::MemoryBuffer> getObject(const llvm::Module* module) override;
  void notifyObjectCompiled(const llvm::Module* /*module*/,
                            llvm::MemoryBufferRef /*object*/) override {}

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lathe
