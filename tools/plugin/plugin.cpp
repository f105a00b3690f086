// Makes Lathe the back end of `clang -fpass-plugin=lathe-plugin.so`. Clang hands each optimised
// module over just before its own code generator would run, which then never does.

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Support/CodeGen.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Target/TargetMachine.h>

#include "jit/llvm/module_compiler.h"
#include "jit/llvm/target.h"
#include "support/error.h"
#include "support/version.h"

namespace lathe::tools {
namespace {

std::string objectFor(llvm::Module& module, const llvm::TargetMachine& machine) {
  const Arch arch = jit::targetOf(module);
  if (isGpu(arch) || !machine.getTargetTriple().isOSBinFormatELF()) {
    fail("the plugin writes only ELF objects for a CPU, not for ", machine.getTargetTriple().str());
  }
  jit::adoptTarget(module, arch);
  const jit::CompileOptions options = {
      .features = jit::featuresOf(arch, machine.getTargetCPU(), machine.getTargetFeatureString()),
      .pipeline = {.optimize = machine.getOptLevel() != llvm::CodeGenOptLevel::None}};
  return jit::toElf(jit::ModuleCompiler(arch).compile(module, options).object, nullptr);
}

bool generateCode(llvm::Module& module, llvm::TargetMachine& machine, llvm::CodeGenFileType kind,
                  llvm::raw_pwrite_stream& output) {
  const Status status = guarded([&] {
    if (kind == llvm::CodeGenFileType::AssemblyFile) {
      fail("the plugin writes objects, not assembly; drop -S, -save-temps or -fno-integrated-as");
    }
    const std::string object = objectFor(module, machine);
    if (kind == llvm::CodeGenFileType::ObjectFile) output << object;
  });
  if (!status) module.getContext().emitError("lathe: " + status.error().message());
  return true;
}

}  // namespace
}  // namespace lathe::tools

// NOLINTNEXTLINE(readability-identifier-naming): LLVM looks for this name.
llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  static const std::string kVersion(lathe::kProducer);
  return {.APIVersion = LLVM_PLUGIN_API_VERSION,
          .PluginName = "Lathe",
          .PluginVersion = kVersion.c_str(),
          .PreCodeGenCallback = lathe::tools::generateCode};
}
