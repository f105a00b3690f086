#include "jit/llvm/target.h"

#include <array>

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Triple.h>

#include "jit/llvm/versions.h"
#include "support/error.h"

namespace lathe::jit {
namespace {

/// Indexed by Arch.
constexpr auto kCpuTriples = std::to_array<std::string_view>(
    {"x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu", "arm64-apple-macosx"});

std::string withoutNonIntegralSpaces(llvm::StringRef layout) {
  llvm::SmallVector<llvm::StringRef> parts(llvm::split(layout, '-'));
  llvm::erase_if(parts, [](llvm::StringRef part) { return part.starts_with("ni:"); });
  return llvm::join(parts, "-");
}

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

std::string dataLayoutOf(Arch arch) { return defaultDataLayoutOf(llvm::Triple(tripleOf(arch))); }

void adoptTarget(llvm::Module& module, Arch arch) {
  const std::string layout = dataLayoutOf(arch);
  if (module.getTargetTriple().empty()) module.setTargetTriple(TripleArgument(tripleOf(arch)));
  if (module.getDataLayoutStr().empty()) module.setDataLayout(layout);
  if (module.getDataLayoutStr() == layout) return;
  const std::string own =
      isGpu(arch) ? module.getDataLayoutStr() : withoutNonIntegralSpaces(module.getDataLayoutStr());
  if (llvm::DataLayout(own) != llvm::DataLayout(layout)) {
    fail("the module's data layout \"", module.getDataLayoutStr(), "\" is not that of ",
         nameOf(arch), ", \"", layout, '"');
  }
}

}  // namespace lathe::jit
