// Lathe as the compiler of an LLVM ORC JIT. LLVM's code generator never stands in: a module that
// Lathe refuses gives an llvm::Error that names the function and the instruction.
#pragma once

#include <memory>

#include <lathe/options.h>
#include <llvm/ExecutionEngine/Orc/IRCompileLayer.h>
#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>

namespace lathe {

/// Compiles a module to a position-independent ELF object. Any number of threads may call it at
/// once, on modules of different contexts.
class IRCompiler final : public llvm::orc::IRCompileLayer::IRCompiler {
 public:
  /// Takes the triple, CPU and features of `machine`. If Lathe has no port for that target, every
  /// call says so.
  explicit IRCompiler(const llvm::orc::JITTargetMachineBuilder& machine, Options options = {});
  ~IRCompiler() override;

  /// Leaves the module as it is, but for giving it the target's triple and data layout if it has
  /// none.
  llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> operator()(llvm::Module& module) override;

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Makes the JIT that an LLJITBuilder creates compile with Lathe. If Lathe has no port for the
/// JIT's target, `create` fails.
void configure(llvm::orc::LLJITBuilderState& builder, Options options = {});

}  // namespace lathe
