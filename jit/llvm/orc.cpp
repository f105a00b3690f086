#include <mutex>
#include <vector>

#include <lathe/orc.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>

#include "jit/llvm/module_compiler.h"
#include "jit/llvm/target.h"
#include "jit/llvm/verify.h"
#include "runtime/elf_writer.h"
#include "support/error.h"

namespace lathe {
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

struct Target {
  Arch arch;
  Features features;
};

Result<Target> targetOf(const llvm::orc::JITTargetMachineBuilder& machine) {
  return guarded([&] {
    const Arch arch = parseTarget(machine.getTargetTriple().str());
    return Target{arch, jit::featuresOf(arch, machine.getCPU(), machine.getFeatures().getString())};
  });
}

llvm::Error toLlvm(const Error& error) {
  return llvm::createStringError(error.within("lathe").message());
}

}  // namespace

class IRCompiler::State {
 public:
  State(Result<Target> target, Options options) : target_(std::move(target)), options_(options) {}

  std::string compile(llvm::Module& module) {
    if (!target_) throw Error(target_.error());
    jit::adoptTarget(module, target_->arch);
    if (options_.verify) jit::verifyIr(module);
    const jit::CompileOptions options = {.features = target_->features,
                                         .pipeline = {.optimize = options_.optLevel != OptLevel::O0,
                                                      .verify = options_.verify,
                                                      .forJit = true}};

    std::unique_ptr<jit::ModuleCompiler> compiler = borrow();
    const Result<jit::Compiled> compiled =
        guarded([&] { return compiler->compile(module, options); });
    giveBack(std::move(compiler));
    if (!compiled) throw Error(compiled.error());
    return runtime::writeElf(compiled->object);
  }

 private:
  std::unique_ptr<jit::ModuleCompiler> borrow() {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      return std::make_unique<jit::ModuleCompiler>(target_->arch);
    }
    std::unique_ptr<jit::ModuleCompiler> compiler = std::move(idle_.back());
    idle_.pop_back();
    return compiler;
  }

  void giveBack(std::unique_ptr<jit::ModuleCompiler> compiler) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(compiler));
  }

  const Result<Target> target_;
  const Options options_;
  std::mutex mutex_;
  /// There are as many compilers as threads have ever compiled at once, each with its warm memory.
  std::vector<std::unique_ptr<jit::ModuleCompiler>> idle_;
};

IRCompiler::IRCompiler(const llvm::orc::JITTargetMachineBuilder& machine, Options options)
    : llvm::orc::IRCompileLayer::IRCompiler(
          llvm::orc::irManglingOptionsFromTargetOptions(machine.getOptions())),
      state_(std::make_unique<State>(targetOf(machine), options)) {}

IRCompiler::~IRCompiler() = default;

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> IRCompiler::operator()(llvm::Module& module) {
  Result<std::unique_ptr<ObjectBuffer>> object = guarded([&] {
    return std::make_unique<ObjectBuffer>(state_->compile(module), module.getModuleIdentifier());
  });
  if (!object) return toLlvm(object.error().within(module.getModuleIdentifier()));
  return std::move(*object);
}

void configure(llvm::orc::LLJITBuilderState& builder, Options options) {
  using Compiler = std::unique_ptr<llvm::orc::IRCompileLayer::IRCompiler>;
  builder.CreateCompileFunction =
      [options](const llvm::orc::JITTargetMachineBuilder& machine) -> llvm::Expected<Compiler> {
    if (const Result<Target> target = targetOf(machine); !target) return toLlvm(target.error());
    return std::make_unique<IRCompiler>(machine, options);
  };
}

}  // namespace lathe
