#include "bench/backend.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include "jit/llvm/module_compiler.h"
#include "jit/llvm/target.h"
#include "support/error.h"

namespace lathe::bench {
namespace {

class LatheBackend final : public Backend {
 public:
  LatheBackend(Arch arch, unsigned threads) : compiler_(arch), threads_(threads) {}

  std::string compile(llvm::Module& module, jit::StageTimes* stageTimes) override {
    return jit::toElf(
        compiler_.compile(module, {.pipeline = {.threads = threads_, .times = stageTimes}}).object,
        stageTimes);
  }

 private:
  jit::ModuleCompiler compiler_;
  unsigned threads_;
};

/// Does for each module what ORC's own compiler does.
class LlvmBackend final : public Backend {
 public:
  LlvmBackend(Arch arch, llvm::CodeGenOptLevel level) {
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

  std::string compile(llvm::Module& module, jit::StageTimes* /*stageTimes*/) override {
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
  std::unique_ptr<llvm::TargetMachine> machine_;
};

}  // namespace

std::unique_ptr<Backend> makeLathe(Arch arch, unsigned threads) {
  return std::make_unique<LatheBackend>(arch, threads);
}

std::unique_ptr<Backend> makeBackend(BackendKind kind, Arch arch) {
  if (kind == kLathe) return makeLathe(arch, 1);
  return std::make_unique<LlvmBackend>(
      arch, kind == kLlvmO0 ? llvm::CodeGenOptLevel::None : llvm::CodeGenOptLevel::Default);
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
