#include "jit/llvm/subtarget.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/AArch64TargetParser.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/X86TargetParser.h>

#include "jit/llvm/treatments.h"
#include "runtime/object/architecture.h"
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

/// A version of the architecture brings its extensions with it.
void addArmVersion(const llvm::AArch64::ArchInfo& version, FeatureMap& map) {
  if (version.DefaultExts.test(llvm::AArch64::AEK_LSE)) map["lse"] = true;
  if (version.is_superset(llvm::AArch64::ARMV8_4A)) map["lse2"] = true;
}

bool addArmCpu(std::string_view cpu, FeatureMap& map) {
  const std::optional<llvm::AArch64::CpuInfo> info = llvm::AArch64::parseCpu(cpu);
  if (!info) return false;
  addArmVersion(info->Arch, map);
  map["lse"] = info->getImpliedExtensions().test(llvm::AArch64::AEK_LSE);
  return true;
}

FeatureMap featureMapOf(Arch arch, std::string_view cpu) {
  if (cpu.empty() || cpu == "generic") return {};
  if (cpu == "native") {
    if (arch != runtime::hostArch()) fail("this machine has no native CPU for ", nameOf(arch));
    return llvm::sys::getHostCPUFeatures();
  }
  FeatureMap map;
  if (!(isArm(arch) ? addArmCpu(cpu, map) : addX86Cpu(cpu, map)))
    fail("unknown CPU '", cpu, "' for ", nameOf(arch));
  return map;
}

/// "+avx2" brings AVX with it, and "-avx" takes FMA away.
void change(Arch arch, llvm::StringRef feature, bool isOn, FeatureMap& map) {
  map[feature] = isOn;
  if (arch == Arch::X86_64) return llvm::X86::updateImpliedFeatures(feature, isOn, map);
  if (!isArm(arch) || !isOn) return;
  if (const auto version = llvm::AArch64::ArchInfo::findBySubArch(feature))
    addArmVersion(*version, map);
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

/// Notes what an entry of the map takes away.
void restrict(Arch arch, llvm::StringRef name, bool isOn, Subtarget& subtarget) {
  if (isArm(arch)) {
    if (!isOn && (name == "neon" || name == "fp-armv8")) subtarget.noFloatRegisters = true;
    unsigned number = 0;
    if (isOn && name.consume_front("reserve-x") && !name.getAsInteger(10, number) && number <= 28)
      subtarget.reservedRegisters.insert(static_cast<mir::Reg>(number));
  } else if (arch == Arch::X86_64 && !isOn) {
    if (name == "sse2") subtarget.noFloatRegisters = true;
    if (name == "x87") subtarget.noX87 = true;
  }
}

}  // namespace

Subtarget subtargetOf(Arch arch, CpuSpec spec) {
  FeatureMap map = isGpu(arch) ? FeatureMap() : featureMapOf(arch, spec.cpu);
  for (llvm::StringRef feature : llvm::split(spec.features, ',')) {
    const bool isOn = !feature.consume_front("-");
    feature.consume_front("+");
    change(arch, feature, isOn, map);
  }
  const Subject subject = isGpu(arch)   ? Subject::GpuFeature
                          : isArm(arch) ? Subject::ArmFeature
                                        : Subject::X86Feature;
  Subtarget subtarget;
  for (const auto& entry : map) {
    const std::string_view name = entry.getKey();
    const bool isOn = entry.getValue();
    if (isOn && isRefused(subject, name)) fail("the target feature '", name, "' is not supported");
    restrict(arch, name, isOn, subtarget);
    if (const std::optional<Feature> feature = featureNamed(name))
      (isOn ? subtarget.features : subtarget.turnedOff).insert(*feature);
  }
  if (isGpu(arch)) subtarget.features = gpuFeaturesOf(*gpuOf(arch), spec.cpu, spec.features);
  return subtarget;
}

}  // namespace lathe::jit
