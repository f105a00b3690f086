// Makes Lathe the back end of `clang -fpass-plugin=lathe-plugin.so`. Clang hands each optimised
// module over just before its own code generator would run, which then never does.

#include <llvm/IR/Constants.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Support/CodeGen.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Target/TargetMachine.h>

#include "jit/llvm/module_compiler.h"
#include "jit/llvm/target.h"
#include "jit/llvm/target_options.h"
#include "support/error.h"
#include "support/version.h"

namespace lathe::tools {
namespace {

/// As LLVM does, so that clang shows the call and applies -Werror=attribute-warning.
void report(const jit::CallWarning& warning, const llvm::Module& module) {
  uint64_t place = 0;
  if (const llvm::Function* callee = module.getFunction(warning.callee)) {
    for (const llvm::User* user : callee->users()) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(user);
      if (call == nullptr || call->getFunction()->getName() != warning.caller) continue;
      if (const llvm::MDNode* cookie = call->getMetadata("srcloc"))
        place = llvm::mdconst::extract<llvm::ConstantInt>(cookie->getOperand(0))->getZExtValue();
    }
  }
  module.getContext().diagnose(
      llvm::DiagnosticInfoDontCall(warning.callee, warning.reason, llvm::DS_Warning, place));
}

std::string objectFor(llvm::Module& module, const llvm::TargetMachine& machine) {
  const Arch arch = jit::targetOf(module);
  if (isGpu(arch) || !machine.getTargetTriple().isOSBinFormatELF()) {
    fail("the plugin writes only ELF objects for a CPU, not for ", machine.getTargetTriple().str());
  }
  jit::adoptTarget(module, arch);
  if (!machine.Options.UseInitArray && (module.getNamedGlobal("llvm.global_ctors") != nullptr ||
                                        module.getNamedGlobal("llvm.global_dtors") != nullptr)) {
    fail("-fno-use-init-array is not supported");
  }
  jit::CompileOptions options = {
      .pipeline = {.level = machine.getOptLevel() == llvm::CodeGenOptLevel::None ? OptLevel::O0
                                                                                 : OptLevel::O2},
      .machine = {{machine.getTargetCPU(), machine.getTargetFeatureString()}}};
  jit::applyTargetOptions(machine.Options, options);
  const jit::Compiled compiled = jit::ModuleCompiler(arch).compile(module, options);
  for (const jit::CallWarning& warning : compiled.warnings) report(warning, module);
  return jit::toElf(compiled.object, nullptr);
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
