#include "jit/llvm/translate/attributes.h"

#include <llvm/IR/Function.h>
#include <llvm/IR/Module.h>

#include "jit/llvm/translate/gpu.h"
#include "jit/llvm/translate/module_settings.h"
#include "jit/llvm/translate/refusals.h"
#include "support/error.h"

namespace lathe::jit::translate {
namespace {

constexpr uint64_t kUsualStackAlignment = 16;
/// Every frame is probed at least this often.
constexpr uint64_t kProbeInterval = 4096;

void realign(mir::FunctionAttributes& attributes, uint64_t bytes) {
  attributes.stackAlign =
      std::max({attributes.stackAlign, Align(bytes), Align(kUsualStackAlignment)});
}

/// Of a range of work-group sizes such as "1,256".
uint16_t largestIn(llvm::StringRef range) {
  unsigned largest = 0;
  if (range.split(',').second.trim().getAsInteger(10, largest) || largest == 0 ||
      largest > kLargestWorkGroup) {
    fail("a work-group has from 1 to ", kLargestWorkGroup, " work-items, not ", range.str());
  }
  return largest;
}

}  // namespace

mir::Inlining inliningOf(llvm::AttributeSet set) {
  if (set.hasAttribute(llvm::Attribute::AlwaysInline)) return mir::Inlining::Always;
  if (set.hasAttribute(llvm::Attribute::NoInline)) return mir::Inlining::Never;
  return set.hasAttribute(llvm::Attribute::InlineHint) ? mir::Inlining::Hinted
                                                       : mir::Inlining::Default;
}

void AttributeReader::begin(const llvm::Module& source, Arch arch, CpuSpec machine) {
  settings_.reset();
  if (std::exchange(arch_, arch) != arch) lastSubtarget_.reset();
  machine_ = machine;
  defaults_ = {};
  if (source.getModuleFlagsMetadata() == nullptr) return;
  if (const uint64_t size = numberOfFlag(source, "stack-probe-size"); size - 1 < kProbeInterval - 1)
    fail("the module flag \"stack-probe-size\" is not supported below ", kProbeInterval);
  if (arch != Arch::X86_64) return;
  defaults_.marksBranchTargets = numberOfFlag(source, "cf-protection-branch") != 0;
  const uint64_t alignment = numberOfFlag(source, "override-stack-alignment");
  if (alignment != 0 && alignment != kUsualStackAlignment) realign(defaults_, alignment);
}

FunctionSettings AttributeReader::settingsOf(const llvm::Function& function) {
  checkDefinition(function);
  // A set is one pointer, the same for equal sets.
  const llvm::AttributeSet set = function.getAttributes().getFnAttrs();
  FunctionSettings settings =
      settings_.findOrMake(std::bit_cast<const void*>(set), [&] { return read(set); });
  if (isGpu(arch_)) describeEntryPoint(function, settings.attributes);
  // On AArch64 a linker may turn any call into a jump through a register.
  if (settings.attributes.marksBranchTargets && arch_ == Arch::X86_64) {
    settings.attributes.hasUnmarkedEntry =
        function.doesNoCfCheck() || (function.hasLocalLinkage() && !function.hasAddressTaken());
  }
  return settings;
}

FunctionSettings AttributeReader::read(llvm::AttributeSet set) {
  checkBodyAttributes(set);
  FunctionSettings settings = {defaults_};
  mir::FunctionAttributes& attributes = settings.attributes;
  attributes.inlining = inliningOf(set);
  CpuSpec spec = machine_;
  for (const llvm::Attribute attribute : set) {
    if (!attribute.isStringAttribute()) {
      readKind(attribute, attributes);
      continue;
    }
    const std::string_view name = attribute.getKindAsString();
    if (name == "target-cpu" || name == "target-features") {
      (name == "target-cpu" ? spec.cpu : spec.features) = attribute.getValueAsString();
      attributes.hasFixedFeatures = !isGpu(arch_);
    } else {
      readString(attribute, settings);
    }
  }
  const Subtarget& subtarget = subtargetFor(spec);
  attributes.features = subtarget.features;
  attributes.reservedRegisters = subtarget.reservedRegisters;
  attributes.noFloatRegisters = subtarget.noFloatRegisters;
  attributes.noX87 = subtarget.noX87;
  settings.turnedOff = subtarget.turnedOff;
  return settings;
}

void AttributeReader::readKind(llvm::Attribute attribute,
                               mir::FunctionAttributes& attributes) const {
  const auto protect = [&](mir::StackProtector level) {
    if (isGpu(arch_)) refuse(attribute);
    attributes.stackProtector = std::max(attributes.stackProtector, level);
  };
  switch (attribute.getKindAsEnum()) {
    case llvm::Attribute::OptimizeNone: attributes.optimize = false; break;
    case llvm::Attribute::OptimizeForSize:
    case llvm::Attribute::MinSize: attributes.prefersSize = true; break;
    case llvm::Attribute::StrictFP: attributes.hasStrictFloats = true; break;
    case llvm::Attribute::NoRedZone: attributes.noRedZone = true; break;
    case llvm::Attribute::NoImplicitFloat: attributes.noImplicitFloat = !isGpu(arch_); break;
    case llvm::Attribute::StackProtect: return protect(mir::StackProtector::Arrays);
    case llvm::Attribute::StackProtectStrong: return protect(mir::StackProtector::Strong);
    case llvm::Attribute::StackProtectReq: return protect(mir::StackProtector::Always);
    case llvm::Attribute::StackAlignment:
      if (isGpu(arch_)) refuse(attribute);
      return realign(attributes, attribute.getValueAsInt());
    default: break;
  }
}

void AttributeReader::readString(llvm::Attribute attribute, FunctionSettings& settings) const {
  mir::FunctionAttributes& attributes = settings.attributes;
  const std::string_view name = attribute.getKindAsString();
  const std::string_view value = attribute.getValueAsString();
  if (name.starts_with("no-builtin")) {
    settings.allowsBuiltins = false;
  } else if (isOff(attribute)) {
    // Every kernel runs in this mode.
    if (isGpu(arch_) && name == "amdgpu-dx10-clamp") refuse(attribute);
  } else if (name == "frame-pointer") {
    // On AArch64 every function that calls has a frame record anyway.
    attributes.keepsFramePointer = value == "all" || !isArm(arch_);
  } else if (name == "stackrealign") {
    if (isGpu(arch_)) refuse(attribute);
    realign(attributes, kUsualStackAlignment);
  } else if (name == "stack-probe-size") {
    uint64_t size = 0;
    if (llvm::StringRef(value).getAsInteger(0, size) || size < kProbeInterval) refuse(attribute);
  } else if (name == "disable-tail-calls") {
    settings.allowsTailCalls = false;
  } else if (name == "no-jump-tables") {
    attributes.noJumpTables = true;
  } else if (name == "amdgpu-flat-work-group-size") {
    attributes.largestGroup = largestIn(value);
  } else if (isArm(arch_) && name == "branch-target-enforcement") {
    attributes.marksBranchTargets = true;
  } else if (isArm(arch_) && name == "sign-return-address") {
    attributes.returnSigning =
        value == "all" ? mir::ReturnSigning::Always : mir::ReturnSigning::IfSaved;
  } else if (isArm(arch_) && name == "sign-return-address-key") {
    attributes.signsWithBKey = value == "b_key";
  }
}

const Subtarget& AttributeReader::subtargetFor(CpuSpec spec) {
  if (!lastSubtarget_ || spec.cpu != lastCpu_ || spec.features != lastFeatures_) {
    lastSubtarget_.reset();
    lastCpu_ = spec.cpu;
    lastFeatures_ = spec.features;
    lastSubtarget_ = subtargetOf(arch_, spec);
  }
  return *lastSubtarget_;
}

}  // namespace lathe::jit::translate
