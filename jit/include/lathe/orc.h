// Lathe as the compiler of an LLVM ORC JIT. A module that Lathe refuses gives an llvm::Error that
// names the function and the instruction. LLVM's code generator stands in only if Options ask.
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

/// Compiles a module and hands JITLink its LinkGraph, with no ELF file to write and read. It
/// refuses a module with static constructors or destructors. Any number of threads may use it, and
/// it must outlive the lookups of what was added to it.
class LinkGraphLayer final : public llvm::orc::IRLayer {
 public:
  /// `linker` may be LLJIT's `getObjLinkingLayer()`. If it is not JITLink's, it gets ELF files.
  LinkGraphLayer(llvm::orc::ObjectLayer& linker, const llvm::orc::JITTargetMachineBuilder& machine,
                 Options options = {});
  ~LinkGraphLayer() override;

  void emit(std::unique_ptr<llvm::orc::MaterializationResponsibility> responsibility,
            llvm::orc::ThreadSafeModule source) override;

 private:
  class State;
  std::unique_ptr<State> state_;
  const llvm::orc::IRSymbolMapper::ManglingOptions* mangling_;
};

/// Makes the JIT that an LLJITBuilder or LLLazyJITBuilder creates compile with Lathe. If Lathe has
/// no port for the JIT's target, and there is no fallback, `create` fails.
void configure(llvm::orc::LLJITBuilderState& builder, Options options = {});

}  // namespace lathe
