#include "jit/llvm/target.h"

#include <array>

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/AArch64TargetParser.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/TargetParser/X86TargetParser.h>

#include "runtime/architecture.h"
#include "support/error.h"
#include "support/gpu.h"

namespace lathe::jit {
namespace {

using FeatureMap = llvm::StringMap<bool>;

bool addX86Cpu(std::string_view cpu, FeatureMap& map) {
  if (llvm::X86::parseArchX86(cpu, /*Only64Bit=*/true) == llvm::X86::CK_None) return false;
  llvm::SmallVector<llvm::StringRef> names;
  llvm::X86::getFeaturesForCPU(cpu, names);
  for (const llvm::StringRef name : names) {
    map[name] = true;
    llvm::X86::updateImpliedFeatures(name, true, map);
  }
  return true;
}

bool addArmCpu(std::string_view cpu, FeatureMap& map) {
  const std::optional<llvm::AArch64::CpuInfo> info = llvm::AArch64::parseCpu(cpu);
  if (info) map["lse"] = info->getImpliedExtensions().test(llvm::AArch64::AEK_LSE);
  return info.has_value();
}

/// A version of the architecture, such as "v8.2a", brings its extensions with it.
void implyArmFeatures(llvm::StringRef feature, bool isOn, FeatureMap& map) {
  const std::optional<llvm::AArch64::ArchInfo> version =
      llvm::AArch64::ArchInfo::findBySubArch(feature);
  if (isOn && version && version->DefaultExts.test(llvm::AArch64::AEK_LSE)) map["lse"] = true;
}

struct LlvmTarget {
  std::string_view triple;
  /// False for a CPU that LLVM does not know.
  bool (*addCpu)(std::string_view, FeatureMap&);
  /// "+avx2" brings AVX with it, and "-avx" takes FMA away.
  void (*implyFeatures)(llvm::StringRef, bool isOn, FeatureMap&);
};

/// Indexed by Arch.
constexpr std::array kLlvmTargets = {
    LlvmTarget{"x86_64-unknown-linux-gnu", addX86Cpu, llvm::X86::updateImpliedFeatures},
    LlvmTarget{"aarch64-unknown-linux-gnu", addArmCpu, implyArmFeatures},
    LlvmTarget{"arm64-apple-macosx", addArmCpu, implyArmFeatures},
};

const LlvmTarget& llvmTargetOf(Arch arch) { return kLlvmTargets[static_cast<size_t>(arch)]; }

FeatureMap featureMapOf(Arch arch, std::string_view cpu) {
  if (cpu.empty() || cpu == "generic") return {};
  if (cpu == "native") {
    if (arch != runtime::hostArch()) fail("this machine has no native CPU for ", nameOf(arch));
    return llvm::sys::getHostCPUFeatures();
  }
  FeatureMap map;
  if (!llvmTargetOf(arch).addCpu(cpu, map)) fail("unknown CPU '", cpu, "' for ", nameOf(arch));
  return map;
}

/// IR that was made for one wave size has that built into its masks and its loops over lanes.
Features gpuFeaturesOf(const Gpu& gpu, std::string_view cpu, std::string_view changes) {
  if (cpu.starts_with("gfx")) {
    const Result<Arch> named = guarded([&] { return parseTarget(cpu); });
    if (named && gpuOf(*named)->waveSize != gpu.waveSize) {
      fail("code for ", cpu, " cannot run on ", nameOf(gpu.arch),
           ", whose waves have another size");
    }
  } else if (!cpu.empty() && cpu != "generic") {
    fail("unknown CPU '", cpu, "' for ", nameOf(gpu.arch));
  }
  if (changes.find(gpu.waveSize == 32 ? "+wavefrontsize64" : "+wavefrontsize32") !=
      std::string_view::npos) {
    fail("on ", nameOf(gpu.arch), ", Lathe has only waves of ", unsigned{gpu.waveSize}, " lanes");
  }
  return {Feature::Fma};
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
  return std::string(isGpu(arch) ? "amdgcn-amd-amdhsa" : llvmTargetOf(arch).triple);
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

Features featuresOf(Arch arch, std::string_view cpu, std::string_view changes) {
  if (isGpu(arch)) return gpuFeaturesOf(*gpuOf(arch), cpu, changes);
  FeatureMap map = featureMapOf(arch, cpu);
  for (llvm::StringRef change : llvm::split(changes, ',')) {
    const bool isOn = !change.consume_front("-");
    change.consume_front("+");
    map[change] = isOn;
    llvmTargetOf(arch).implyFeatures(change, isOn, map);
  }
  Features features;
  for (const auto& entry : map) {
    const std::optional<Feature> feature = featureNamed(entry.getKey());
    if (feature && entry.getValue()) features.insert(*feature);
  }
  return features;
}

}  // namespace lathe::jit
