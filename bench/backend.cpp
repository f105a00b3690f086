#include "bench/backend.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include "jit/llvm/module_compiler.h"
#include "jit/llvm/target.h"
#include "jit/llvm/versions.h"
#include "support/error.h"

namespace lathe::bench {
namespace {

class LatheBackend final : public Backend {
 public:
  LatheBackend(Arch arch, OptLevel level, unsigned threads)
      : compiler_(arch), level_(level), threads_(threads) {}

  std::string compile(llvm::Module& module, Profile* profile) override {
    const jit::PipelineOptions options = {.level = level_,
                                          .threads = threads_,
                                          .times = profile ? &profile->stages : nullptr,
                                          .passTimes = profile ? &profile->passes : nullptr};
    return jit::toElf(compiler_.compile(module, {.pipeline = options}).object, options.times);
  }

 private:
  jit::ModuleCompiler compiler_;
  OptLevel level_;
  unsigned threads_;
};

/// Does for each module what ORC's own compiler does.
class LlvmBackend final : public Backend {
 public:
  LlvmBackend(Arch arch, llvm::CodeGenOptLevel level, Maturity maturity) : maturity_(maturity) {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
    llvm::InitializeAllAsmParsers();
    const jit::TripleArgument triple(jit::tripleOf(arch));
    std::string error;
    const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
    if (!target) fail(error);
    llvm::TargetOptions options;
    options.UseInitArray = true;
    const std::string_view cpu = isGpu(arch) ? nameOf(arch) : "";
    machine_.reset(target->createTargetMachine(triple, cpu, /*Features=*/"", options,
                                               llvm::Reloc::PIC_, llvm::CodeModel::Small, level));
  }

  std::string compile(llvm::Module& module, Profile* /*profile*/) override {
    if (maturity_ == Maturity::Raw) optimize(module);
    llvm::SmallString<0> object;
    llvm::raw_svector_ostream stream(object);
    llvm::legacy::PassManager passes;
    if (machine_->addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::ObjectFile,
                                      /*DisableVerify=*/true)) {
      fail("LLVM cannot write objects for this target");
    }
    passes.run(module);
    return std::string(object);
  }

 private:
  /// As `opt` does. At -O0 that inlines `alwaysinline` functions, without which some C++ does not
  /// link.
  void optimize(llvm::Module& module) {
    llvm::LoopAnalysisManager loops;
    llvm::FunctionAnalysisManager functions;
    llvm::CGSCCAnalysisManager cycles;
    llvm::ModuleAnalysisManager modules;
    llvm::PipelineTuningOptions tuning;
    tuning.SLPVectorization = true;
    llvm::PassBuilder builder(machine_.get(), tuning);
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(cycles);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, cycles, modules);
    (machine_->getOptLevel() == llvm::CodeGenOptLevel::None
         ? builder.buildO0DefaultPipeline(llvm::OptimizationLevel::O0)
         : builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O2))
        .run(module, modules);
  }

  Maturity maturity_;
  std::unique_ptr<llvm::TargetMachine> machine_;
};

}  // namespace

std::unique_ptr<Backend> makeLathe(Arch arch, OptLevel level, unsigned threads) {
  return std::make_unique<LatheBackend>(arch, level, threads);
}

std::unique_ptr<Backend> makeBackend(BackendKind kind, Arch arch, Maturity maturity,
                                     OptLevel level) {
  if (kind == kLathe) return makeLathe(arch, level, 1);
  return std::make_unique<LlvmBackend>(
      arch, kind == kLlvmO0 ? llvm::CodeGenOptLevel::None : llvm::CodeGenOptLevel::Default,
      maturity);
}

uint64_t codeBytesIn(std::string_view object) {
  auto file = llvm::object::ObjectFile::createObjectFile({object, ""});
  if (!file) fail("the object cannot be read: ", llvm::toString(file.takeError()));
  uint64_t bytes = 0;
  for (const llvm::object::SectionRef section : (*file)->sections()) {
    if (section.isText()) bytes += section.getSize();
  }
  return bytes;
}

}  // namespace lathe::bench
