#include <mutex>

#include <lathe/mcjit.h>
#include <llvm/ExecutionEngine/ExecutionEngine.h>

#include "jit/llvm/orc/orc_compiler.h"

namespace lathe {
namespace {

llvm::orc::JITTargetMachineBuilder describe(const llvm::TargetMachine* machine) {
  // Only an interpreter has none, and that never asks its cache.
  if (machine == nullptr) return llvm::orc::JITTargetMachineBuilder(llvm::Triple());
  llvm::orc::JITTargetMachineBuilder builder(machine->getTargetTriple());
  builder.setCPU(machine->getTargetCPU().str())
      .setFeatures(machine->getTargetFeatureString())
      .setOptions(machine->Options)
      .setRelocationModel(machine->getRelocationModel())
      .setCodeModel(machine->getCodeModel())
      .setCodeGenOptLevel(machine->getOptLevel());
  return builder;
}

}  // namespace

struct McjitCache::State {
  State(const llvm::TargetMachine* machine, Options options)
      : compiler(describe(machine), std::move(options)) {}

  jit::OrcCompiler compiler;
  std::mutex mutex;
  std::string refusals;
};

McjitCache::McjitCache(llvm::ExecutionEngine& engine, Options options)
    : state_(std::make_unique<State>(engine.getTargetMachine(), std::move(options))) {
  if (engine.getTargetMachine() != nullptr) engine.setObjectCache(this);
}

McjitCache::~McjitCache() = default;

llvm::Error McjitCache::takeError() {
  const std::scoped_lock lock(state_->mutex);
  if (state_->refusals.empty()) return llvm::Error::success();
  return llvm::createStringError(std::exchange(state_->refusals, {}));
}

std::unique_ptr<llvm::MemoryBuffer> McjitCache::getObject(const llvm::Module* module) {
  using jit::OrcCompiler;
  // The engine owns the module, and would change it far more than a missing triple filled in.
  auto& source = const_cast<llvm::Module&>(*module);
  auto file =
      guarded([&] { return OrcCompiler::fileOf(state_->compiler.compile(source), source); });
  if (file) return std::move(*file);

  const std::scoped_lock lock(state_->mutex);
  if (!state_->refusals.empty()) state_->refusals += '\n';
  state_->refusals += file.error().within(source.getModuleIdentifier()).within("lathe").message();
  // No answer at all would let LLVM's code generator stand in.
  const bool isArm = state_->compiler.machine().getTargetTriple().isAArch64();
  return OrcCompiler::fileOf(runtime::Object{.arch = isArm ? Arch::AArch64 : Arch::X86_64}, source);
}

}  // namespace lathe
