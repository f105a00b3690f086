#include "jit/llvm/orc/orc_compiler.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/ExecutionEngine/ObjectCache.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "jit/llvm/large_stack.h"
#include "jit/llvm/target.h"
#include "jit/llvm/target_options.h"
#include "jit/llvm/verify.h"
#include "runtime/loader/asmjit_hooks.h"

namespace lathe::jit {
namespace {

class ObjectBuffer final : public llvm::MemoryBuffer {
 public:
  ObjectBuffer(std::string bytes, std::string name)
      : bytes_(std::move(bytes)), name_(std::move(name)) {
    init(bytes_.data(), bytes_.data() + bytes_.size(), /*RequiresNullTerminator=*/false);
  }

  llvm::StringRef getBufferIdentifier() const override { return name_; }
  BufferKind getBufferKind() const override { return MemoryBuffer_Malloc; }

 private:
  std::string bytes_;
  std::string name_;
};

}  // namespace

OrcCompiler::OrcCompiler(const llvm::orc::JITTargetMachineBuilder& machine, Options options)
    : machine_(machine),
      target_(guarded([&] {
        const Arch arch = parseTarget(machine.getTargetTriple().str(), machine.getCPU());
        Target target = {arch, machine.getFeatures().getString()};
        // So that a CPU or a feature that no module could be compiled for is reported at once.
        subtargetOf(arch, {machine.getCPU(), target.features});
        return target;
      })),
      options_(std::move(options)) {
  runtime::keepAsmjitHooks();
}

void OrcCompiler::requireUsable() const {
  if (!target_ && !options_.fallback) throw Error(target_.error());
}

OrcCompiler::Output OrcCompiler::compile(llvm::Module& module) {
  llvm::ObjectCache* const cache = options_.objectCache;
  if (!cache) return generate(module);
  if (ObjectFile cached = cache->getObject(&module)) return cached;
  ObjectFile file = fileOf(generate(module), module);
  cache->notifyObjectCompiled(&module, file->getMemBufferRef());
  return file;
}

OrcCompiler::ObjectFile OrcCompiler::fileOf(Output output, const llvm::Module& module) {
  if (auto* const file = std::get_if<ObjectFile>(&output)) return std::move(*file);
  return std::make_unique<ObjectBuffer>(toElf(std::get<runtime::Object>(output), nullptr),
                                        module.getModuleIdentifier());
}

OrcCompiler::Output OrcCompiler::generate(llvm::Module& module) {
  // Invalid IR is no refusal: LLVM's code generator would crash on it.
  if (options_.verify) onLargeStack([&] { verifyIr(module); });
  Result<Compiled> compiled = guarded([&] {
    if (!target_) throw Error(target_.error());
    adoptTarget(module, target_->arch);
    if (!module.ifunc_empty()) fail("ORC cannot link an ifunc");
    return compileWithLathe(module);
  });
  if (compiled) return std::move(compiled->object);
  if (!options_.fallback) throw Error(compiled.error());
  options_.fallback(module.getModuleIdentifier(), compiled.error().message());
  return compileWithLlvm(module);
}

Compiled OrcCompiler::compileWithLathe(llvm::Module& module) {
  CompileOptions options = {.pipeline = {.level = options_.optLevel,
                                         .verify = options_.verify,
                                         .forJit = true,
                                         .keepsLinkOnce = true,
                                         .threads = options_.threads},
                            .machine = {{machine_.getCPU(), target_->features}},
                            .hasOverriddenBodies = true};
  applyTargetOptions(machine_.getOptions(), options);
  return compileWithOneOf(compilers_, target_->arch, module, options);
}

OrcCompiler::ObjectFile OrcCompiler::compileWithLlvm(llvm::Module& module) {
  // A TargetMachine serves one thread, and fallbacks are rare: each gets its own.
  auto machine = llvm::orc::JITTargetMachineBuilder(machine_).createTargetMachine();
  if (!machine) fail("LLVM cannot stand in: ", llvm::toString(machine.takeError()));
  if (module.getDataLayoutStr().empty()) module.setDataLayout((*machine)->createDataLayout());
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager passes;
  llvm::MCContext* context = nullptr;
  if ((*machine)->addPassesToEmitMC(passes, context, stream)) {
    fail("LLVM cannot stand in: its assembly printer for the target is not initialised");
  }
  // LLVM's code generator rewrites what it compiles, and a host may go on to use the module.
  passes.run(*llvm::CloneModule(module));
  return std::make_unique<ObjectBuffer>(std::string(bytes), module.getModuleIdentifier());
}

}  // namespace lathe::jit
