#include "jit/llvm/translate/module_settings.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Triple.h>

#include "jit/llvm/translate/refusals.h"
#include "support/error.h"

namespace lathe::jit::translate {
namespace {

mir::Protections protectionsOf(const llvm::Module& source, Arch arch) {
  mir::Protections protections;
  const auto note = [&](mir::Protection protection, std::string_view flag) {
    if (numberOfFlag(source, flag) != 0) protections.insert(protection);
  };
  if (arch == Arch::X86_64) {
    note(mir::Protection::BranchTargets, "cf-protection-branch");
    note(mir::Protection::ShadowStack, "cf-protection-return");
  } else if (isArm(arch)) {
    note(mir::Protection::BranchTargets, "branch-target-enforcement");
    note(mir::Protection::SignedReturns, "sign-return-address");
    note(mir::Protection::ShadowStack, "guarded-control-stack");
  }
  return protections;
}

bool asksForProtector(const llvm::Function& function) {
  return isEmitted(function) && function.hasStackProtectorFnAttr();
}

SymbolId variableNamed(llvm::StringRef name, const llvm::Module& source, Symbols& symbols,
                       mir::Module& module) {
  const llvm::GlobalValue* own = source.getNamedValue(name);
  if (own != nullptr && own->isThreadLocal()) fail("a thread-local stack guard is not supported");
  return own != nullptr ? symbols.of(*own) : module.addSymbol({name, SymbolKind::Data});
}

/// Each system's C library decides where the guard is, unless the flags do. None for Linux's place.
std::optional<mir::StackGuard> stackGuardOf(const llvm::Module& source, Symbols& symbols,
                                            mir::Module& module) {
  // LLVM 19 gives a string.
  const auto& triple = llvm::Triple(source.getTargetTriple());
  const bool isX86 = module.machine().arch == Arch::X86_64;
  const llvm::StringRef kind = source.getStackProtectorGuard();
  const llvm::StringRef base = source.getStackProtectorGuardReg();
  const llvm::StringRef name = source.getStackProtectorGuardSymbol();
  const int offset = source.getStackProtectorGuardOffset();
  const bool hasOffset = offset != INT_MAX;
  if (triple.isOSOpenBSD()) fail("OpenBSD's stack protector is not supported");

  const bool isLinux = triple.isOSLinux() || triple.getOS() == llvm::Triple::UnknownOS;
  const bool isUsuallyInThread = triple.isAndroid() || triple.isOSFuchsia() || (isX86 && isLinux);
  if (kind == "global" || (kind.empty() && !isUsuallyInThread)) {
    if (!isX86 && name.empty()) return std::nullopt;
    return mir::StackGuard{
        variableNamed(name.empty() ? "__stack_chk_guard" : name, source, symbols, module)};
  }
  if (!base.empty() && !base.equals_insensitive(isX86 ? "fs" : "tpidr_el0"))
    fail("the stack-protector-guard-reg \"", base.str(), "\" is not supported");
  if (!name.empty()) fail("stack-protector-guard-symbol is supported only for a global guard");
  if (hasOffset) return mir::StackGuard{.threadOffset = offset};
  if (triple.isOSFuchsia()) return mir::StackGuard{.threadOffset = isX86 ? 0x10 : -0x10};
  if (isX86) return std::nullopt;
  return mir::StackGuard{.threadOffset = triple.isAndroid() ? 0x28 : 0};
}

/// Adds a section that holds the strings of this named metadata, each followed by a zero byte.
void addStrings(const llvm::NamedMDNode* list, std::string_view section, mir::Module& module) {
  if (list == nullptr || list->getNumOperands() == 0) return;
  mir::Global global = {.symbol = module.addSymbol({.kind = SymbolKind::Data,
                                                    .linkage = Linkage::Internal,
                                                    .isDefined = true,
                                                    .section = section}),
                        .isConstant = true};
  for (const llvm::MDNode* entry : list->operands()) {
    const auto* text = entry->getNumOperands() == 1
                           ? llvm::dyn_cast_or_null<llvm::MDString>(entry->getOperand(0))
                           : nullptr;
    if (text == nullptr) fail("each entry of !", list->getName().str(), " must be one string");
    global.bytes.insert(global.bytes.end(), text->bytes_begin(), text->bytes_end());
    global.bytes.push_back(0);
  }
  global.size = global.bytes.size();
  module.globals.push_back(std::move(global));
}

void checkCodeModel(const llvm::Module& source) {
  const std::optional<llvm::CodeModel::Model> model = source.getCodeModel();
  if (model && model != llvm::CodeModel::Small && model != llvm::CodeModel::Tiny)
    fail("the module flag \"Code Model\" asks for more than the small code model");
}

void checkCodeObjectVersion(const llvm::Module& source) {
  constexpr uint64_t kOldest = 500;
  const uint64_t version = numberOfFlag(source, "amdhsa_code_object_version");
  const llvm::Function* reader = source.getFunction("llvm.amdgcn.implicitarg.ptr");
  if (version != 0 && version < kOldest && reader != nullptr && !reader->use_empty())
    fail("the layout of hidden arguments in amdhsa_code_object_version ", version,
         " is not supported");
}

}  // namespace

uint64_t numberOfFlag(const llvm::Module& source, std::string_view name) {
  const auto* number =
      llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(source.getModuleFlag(name));
  return number != nullptr ? number->getLimitedValue() : 0;
}

void translateSettings(const llvm::Module& source, bool forJit, Symbols& symbols,
                       mir::Module& module) {
  checkModule(source);
  if (module.machine().isGpu()) return checkCodeObjectVersion(source);
  if (std::ranges::any_of(source, asksForProtector))
    module.stackGuard = stackGuardOf(source, symbols, module);
  if (source.getModuleFlagsMetadata() != nullptr) {
    module.protections = protectionsOf(source, module.machine().arch);
    module.isProgram = source.getPIELevel() != llvm::PIELevel::Default;
  }
  if (forJit) return;
  checkCodeModel(source);
  addStrings(source.getNamedMetadata("llvm.dependent-libraries"), kDependentLibrariesSection,
             module);
  addStrings(source.getNamedMetadata("llvm.commandline"), kCommandLineSection, module);
}

}  // namespace lathe::jit::translate
