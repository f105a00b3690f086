// What ORC's layers share: the cache, then Lathe, then the fallback, for any number of threads.
#pragma once

#include <memory>
#include <variant>

#include <lathe/options.h>
#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/Support/MemoryBuffer.h>

#include "jit/llvm/module_compiler.h"
#include "jit/pipeline/pool.h"
#include "support/error.h"

namespace lathe::jit {

class OrcCompiler {
 public:
  using ObjectFile = std::unique_ptr<llvm::MemoryBuffer>;
  using Output = std::variant<runtime::Object, ObjectFile>;

  OrcCompiler(const llvm::orc::JITTargetMachineBuilder& machine, Options options);

  const llvm::orc::JITTargetMachineBuilder& machine() const { return machine_; }
  /// Fails if no module could be compiled, since Lathe has no port for the target.
  void requireUsable() const;

  /// An Object if Lathe made the code and the cache wants no file of it.
  Output compile(llvm::Module& module);

  static ObjectFile fileOf(Output output, const llvm::Module& module);

 private:
  struct Target {
    Arch arch;
    std::string features;
  };

  Output generate(llvm::Module& module);
  Compiled compileWithLathe(llvm::Module& module);
  ObjectFile compileWithLlvm(llvm::Module& module);

  const llvm::orc::JITTargetMachineBuilder machine_;
  const Result<Target> target_;
  const Options options_;
  Pool<ModuleCompiler> compilers_;
};

}  // namespace lathe::jit
