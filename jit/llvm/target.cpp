#include "jit/llvm/target.h"

#include <array>

#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Triple.h>

#include "support/error.h"

namespace lathe::jit {
namespace {

/// Indexed by Arch.
constexpr auto kCpuTriples = std::to_array<std::string_view>(
    {"x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu", "arm64-apple-macosx"});

}  // namespace

Arch targetOf(const llvm::Module& module) {
  const auto namesCpu = [](const llvm::Function& function) {
    return function.hasFnAttribute("target-cpu");
  };
  const auto first = std::ranges::find_if(module, namesCpu);
  return parseTarget(
      llvm::Triple(module.getTargetTriple()).str(),
      first == module.end() ? "" : first->getFnAttribute("target-cpu").getValueAsString());
}

std::string tripleOf(Arch arch) {
  return std::string(isGpu(arch) ? lathe::tripleOf(GpuAbi::Hsa)
                                 : kCpuTriples[static_cast<size_t>(arch)]);
}

std::string dataLayoutOf(Arch arch) {
  const llvm::Triple triple(tripleOf(arch));
#if LLVM_VERSION_MAJOR >= 22
  return triple.computeDataLayout();
#else
  // In LLVM 19 only the code generators know these.
  if (triple.isAMDGCN()) {
    return "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-"
           "p8:128:128-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-"
           "v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9";
  }
  if (triple.isOSDarwin()) return "e-m:o-i64:64-i128:128-n32:64-S128-Fn32";
  if (triple.isAArch64()) return "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32";
  return "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";
#endif
}

void adoptTarget(llvm::Module& module, Arch arch) {
  const std::string layout = dataLayoutOf(arch);
  if (module.getTargetTriple().empty()) module.setTargetTriple(TripleArgument(tripleOf(arch)));
  if (module.getDataLayoutStr().empty()) module.setDataLayout(layout);
  if (module.getDataLayoutStr() != layout && module.getDataLayout() != llvm::DataLayout(layout)) {
    fail("the module's data layout \"", module.getDataLayoutStr(), "\" is not that of ",
         nameOf(arch), ", \"", layout, '"');
  }
}

}  // namespace lathe::jit
