#include "jit/llvm/target.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/TargetParser/X86TargetParser.h>

#include "runtime/architecture.h"
#include "support/error.h"

namespace lathe::jit {
namespace {

using FeatureMap = llvm::StringMap<bool>;

FeatureMap featureMapOf(Arch arch, std::string_view cpu) {
  if (cpu.empty() || cpu == "generic") return {};
  if (cpu == "native") {
    if (arch != runtime::hostArch()) fail("this machine has no native CPU for ", nameOf(arch));
    return llvm::sys::getHostCPUFeatures();
  }
  if (llvm::X86::parseArchX86(cpu, /*Only64Bit=*/true) == llvm::X86::CK_None) {
    fail("unknown CPU '", cpu, "' for ", nameOf(arch));
  }
  llvm::SmallVector<llvm::StringRef> names;
  llvm::X86::getFeaturesForCPU(cpu, names);
  FeatureMap map;
  for (const llvm::StringRef name : names) {
    map[name] = true;
    llvm::X86::updateImpliedFeatures(name, true, map);
  }
  return map;
}

}  // namespace

std::string tripleOf(Arch arch) { return concat(nameOf(arch), "-unknown-linux-gnu"); }

std::string dataLayoutOf(Arch arch) { return llvm::Triple(tripleOf(arch)).computeDataLayout(); }

void adoptTarget(llvm::Module& module, Arch arch) {
  const std::string layout = dataLayoutOf(arch);
  if (module.getTargetTriple().empty()) module.setTargetTriple(llvm::Triple(tripleOf(arch)));
  if (module.getDataLayoutStr().empty()) module.setDataLayout(layout);
  if (module.getDataLayoutStr() != layout && module.getDataLayout() != llvm::DataLayout(layout)) {
    fail("the module's data layout \"", module.getDataLayoutStr(), "\" is not that of ",
         nameOf(arch), ", \"", layout, '"');
  }
}

Features featuresOf(Arch arch, std::string_view cpu, std::string_view changes) {
  FeatureMap map = featureMapOf(arch, cpu);
  for (llvm::StringRef change : llvm::split(changes, ',')) {
    const bool isOn = !change.consume_front("-");
    change.consume_front("+");
    map[change] = isOn;
    // "+avx2" brings AVX with it, and "-avx" takes FMA away.
    llvm::X86::updateImpliedFeatures(change, isOn, map);
  }
  Features features;
  for (const auto& entry : map) {
    const std::optional<Feature> feature = featureNamed(entry.getKey());
    if (feature && entry.getValue()) features.insert(*feature);
  }
  return features;
}

}  // namespace lathe::jit
