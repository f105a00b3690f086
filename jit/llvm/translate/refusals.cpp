#include "jit/llvm/translate/refusals.h"

#include <atomic>

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/raw_ostream.h>

#include "support/error.h"

namespace lathe::jit::translate {
namespace {

/// One that the table does not know is refused. Each kind is looked up once in a process.
template <Subject kSubject>
bool isRefusedKind(llvm::Attribute::AttrKind kind) {
  static std::array<std::atomic<bool>, llvm::Attribute::EndAttrKinds> isAccepted;
  if (isAccepted[kind].load(std::memory_order_relaxed)) return false;
  const std::string_view name = llvm::Attribute::getNameFromAttrKind(kind);
  if (isRefused(kSubject, name)) return true;
  if (!treatmentOf(Subject::InterfaceAttribute, name) && !treatmentOf(Subject::BodyAttribute, name))
    return true;
  isAccepted[kind].store(true, std::memory_order_relaxed);
  return false;
}

template <Subject kSubject>
void checkAttributes(llvm::AttributeSet attributes) {
  for (const llvm::Attribute attribute : attributes) {
    if (attribute.isStringAttribute()
            ? isRefused(kSubject, attribute.getKindAsString()) && !isOff(attribute)
            : isRefusedKind<kSubject>(attribute.getKindAsEnum())) {
      refuse(attribute);
    }
  }
}

/// Indexed by the numbers that they have in every context.
constexpr auto kFixedMetadataNames = std::to_array<std::string_view>({
#define LLVM_FIXED_MD_KIND(id, name, number) name,
#include <llvm/IR/FixedMetadataKinds.def>
#undef LLVM_FIXED_MD_KIND
});

bool isRefusedMetadata(unsigned kind) {
  return treatmentOf(Subject::Metadata, kFixedMetadataNames[kind]).value_or(Treatment::Refused) ==
         Treatment::Refused;
}

void checkAttachments(const llvm::GlobalObject& global) {
  for (const unsigned kind : refusedMetadataKinds()) {
    if (global.hasMetadata(kind)) refuseMetadata(kind);
  }
  constexpr unsigned kKcfi = llvm::LLVMContext::MD_kcfi_type;
  if (llvm::isa<llvm::Function>(global) && global.hasMetadata(kKcfi) && isRefusedMetadata(kKcfi))
    refuseMetadata(kKcfi);
}

}  // namespace

void refuse(llvm::Attribute attribute) {
  fail("the attribute ", attribute.getAsString(), " is not supported");
}

bool isOff(llvm::Attribute attribute) {
  const std::string_view value = attribute.getValueAsString();
  if (value == "0") return attribute.getKindAsString() != "xray-instruction-threshold";
  return value == "false" || value == "none" || value == "skip" || value == "xray-never";
}

void checkBodyAttributes(llvm::AttributeSet attributes) {
  checkAttributes<Subject::BodyAttribute>(attributes);
}

void checkInterfaceAttributes(llvm::AttributeList attributes) {
  for (const llvm::AttributeSet set : attributes) checkAttributes<Subject::InterfaceAttribute>(set);
}

void checkDefinition(const llvm::GlobalObject& global) {
  if (global.hasMetadata()) {
    checkAttachments(global);
  }
  if (global.hasPartition()) fail("partitions are not supported");
  if (global.isTagged()) fail("memory tags (sanitize_memtag) are not supported");
  if (const llvm::Comdat* comdat = global.getComdat();
      comdat != nullptr && comdat->getSelectionKind() != llvm::Comdat::Any &&
      comdat->getSelectionKind() != llvm::Comdat::NoDeduplicate) {
    fail("ELF has only the comdats 'any' and 'nodeduplicate'");
  }
  const auto* function = llvm::dyn_cast<llvm::Function>(&global);
  if (function == nullptr) return;
  if (function->hasPrefixData() || function->hasPrologueData())
    fail("prefix and prologue data are not supported");
  // These get tables of their frames. Any other collector works through intrinsics alone.
  if (function->hasGC() && (function->getGC() == "erlang" || function->getGC() == "ocaml"))
    fail("the collector \"", function->getGC(), "\" is not supported");
}

std::span<const unsigned> refusedMetadataKinds() {
  static const auto kRefused = [] {
    std::pair<std::array<unsigned, kFixedMetadataNames.size()>, size_t> refused{};
    for (unsigned kind = 0; kind < kFixedMetadataNames.size(); ++kind) {
      // A type for KCFI means something on a function only.
      if (kind != llvm::LLVMContext::MD_kcfi_type && isRefusedMetadata(kind))
        refused.first[refused.second++] = kind;
    }
    return refused;
  }();
  return std::span(kRefused.first).first(kRefused.second);
}

void refuseMetadata(unsigned kind) {
  fail("the metadata !", kFixedMetadataNames[kind], " is not supported");
}

void checkModule(const llvm::Module& module) {
  for (const llvm::NamedMDNode& named : module.named_metadata()) {
    if (named.getNumOperands() != 0 && isRefused(Subject::NamedMetadata, named.getName()))
      fail("the metadata !", named.getName().str(), " is not supported");
  }
  llvm::SmallVector<llvm::Module::ModuleFlagEntry> flags;
  module.getModuleFlagsMetadata(flags);
  for (const llvm::Module::ModuleFlagEntry& flag : flags) {
    const auto* number = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(flag.Val);
    if (isRefused(Subject::ModuleFlag, flag.Key->getString()) && !(number && number->isZero()))
      fail("the module flag \"", flag.Key->getString().str(), "\" is not supported");
  }
}

/// Only LLVM's printer knows the names, and it prints nothing smaller than a function.
std::string nameOfConvention(unsigned convention) {
  llvm::LLVMContext context;
  llvm::Module module("", context);
  llvm::Function* function =
      llvm::Function::Create(llvm::FunctionType::get(llvm::Type::getVoidTy(context), false),
                             llvm::Function::ExternalLinkage, "f", module);
  function->setCallingConv(convention);
  std::string text;
  llvm::raw_string_ostream stream(text);
  function->print(stream);
  return llvm::StringRef(text).split("declare ").second.split(" void").first.trim().str();
}

}  // namespace lathe::jit::translate
