#include "jit/llvm/translate/attributes.h"

#include <llvm/IR/Function.h>

#include "jit/llvm/target.h"
#include "support/error.h"

namespace lathe::jit::translate {
namespace {

constexpr std::array kRefusedKinds = {llvm::Attribute::Naked, llvm::Attribute::SafeStack,
                                      llvm::Attribute::ShadowCallStack,
                                      llvm::Attribute::FnRetThunkExtern};

constexpr auto kRefusedNames = std::to_array<std::string_view>(
    {"use-soft-float", "no_caller_saved_registers", "split-stack", "patchable-function-entry",
     "instrument-function-entry-inlined", "instrument-function-exit-inlined", "fentry-call"});

[[noreturn]] void refuse(llvm::Attribute attribute) {
  fail("the attribute ", attribute.getAsString(), " is not supported");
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

void AttributeReader::begin(Arch arch) {
  settings_.reset();
  if (std::exchange(arch_, arch) != arch) lastCpu_ = lastList_ = "";
}

FunctionSettings AttributeReader::settingsOf(const llvm::Function& function) {
  if (function.hasPrefixData() || function.hasPrologueData()) {
    fail("prefix and prologue data are not supported");
  }
  // A set is one pointer, the same for equal sets.
  const llvm::AttributeSet set = function.getAttributes().getFnAttrs();
  return settings_.findOrMake(std::bit_cast<const void*>(set), [&] { return read(set); });
}

FunctionSettings AttributeReader::read(llvm::AttributeSet set) {
  FunctionSettings settings;
  std::string_view cpu;
  std::string_view list;
  const auto realign = [&](llvm::Attribute attribute, uint64_t bytes) {
    if (isGpu(arch_)) refuse(attribute);
    Align& align = settings.attributes.stackAlign;
    align = std::max({align, Align(bytes), Align(16)});
  };
  for (const llvm::Attribute attribute : set) {
    if (!attribute.isStringAttribute()) {
      const llvm::Attribute::AttrKind kind = attribute.getKindAsEnum();
      if (std::ranges::count(kRefusedKinds, kind) != 0) refuse(attribute);
      if (kind == llvm::Attribute::OptimizeNone) settings.attributes.optimize = false;
      if (kind == llvm::Attribute::StackAlignment) realign(attribute, attribute.getValueAsInt());
      if (kind == llvm::Attribute::NoRedZone) settings.attributes.noRedZone = true;
      continue;
    }
    const std::string_view name = attribute.getKindAsString();
    const std::string_view value = attribute.getValueAsString();
    if (value == "false" || value == "none" || value == "0") continue;
    if (std::ranges::count(kRefusedNames, name) != 0) refuse(attribute);
    if (name == "stackrealign") realign(attribute, 16);
    if (name == "target-cpu") cpu = value;
    if (name == "target-features") list = value;
    // On AArch64 every function that calls has a frame record anyway.
    if (name == "frame-pointer" && (value == "all" || !isArm(arch_))) {
      settings.attributes.keepsFramePointer = true;
    }
    if (name == "amdgpu-flat-work-group-size") settings.attributes.largestGroup = largestIn(value);
    if (name == "disable-tail-calls") settings.allowsTailCalls = false;
  }
  if (!cpu.empty() || !list.empty() || isGpu(arch_))
    settings.attributes.features = featuresOf(cpu, list);
  return settings;
}

Features AttributeReader::featuresOf(std::string_view cpu, std::string_view list) {
  if (cpu != lastCpu_ || list != lastList_ || isGpu(arch_)) {
    lastFeatures_ = jit::featuresOf(arch_, cpu, list);
    lastCpu_ = cpu;
    lastList_ = list;
  }
  return lastFeatures_;
}

}  // namespace lathe::jit::translate
