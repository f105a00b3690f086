#include "jit/llvm/translate/symbols.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

#include "jit/llvm/translate/gpu.h"
#include "support/error.h"

namespace lathe::jit::translate {
namespace {

/// It tells LLVM not to mangle the rest of a name.
constexpr char kVerbatimPrefix = '\1';

Linkage linkageOf(const llvm::GlobalValue& global) {
  if (global.hasLocalLinkage() || !global.hasName()) return Linkage::Internal;
  return global.isWeakForLinker() ? Linkage::Weak : Linkage::External;
}

Visibility visibilityOf(const llvm::GlobalValue& global) {
  if (global.hasHiddenVisibility()) return Visibility::Hidden;
  return global.hasProtectedVisibility() ? Visibility::Protected : Visibility::Default;
}

/// In a program, as against a library, every variable is at a fixed offset from the thread pointer.
mir::ThreadModel threadModelOf(const llvm::GlobalValue& global) {
  using enum mir::ThreadModel;
  if (!global.isThreadLocal()) return None;
  if (global.getThreadLocalMode() == llvm::GlobalValue::LocalExecTLSModel) return LocalExec;
  if (global.getParent()->getPIELevel() != llvm::PIELevel::Default) {
    return global.isDSOLocal() && !global.isDeclarationForLinker() ? LocalExec : InitialExec;
  }
  return global.getThreadLocalMode() == llvm::GlobalValue::InitialExecTLSModel ? InitialExec
                                                                               : Dynamic;
}

void describeFunction(const llvm::Function& function, mir::Symbol& symbol) {
  symbol.align = Align(function.getAlign().valueOrOne().value());
  symbol.isNonLazy = function.hasFnAttribute(llvm::Attribute::NonLazyBind) && !symbol.isFinal;
  for (const auto& [name, ban] : {std::pair("dontcall-warn", mir::CallBan::Warning),
                                  std::pair("dontcall-error", mir::CallBan::Error)}) {
    const llvm::Attribute attribute = function.getFnAttribute(name);
    if (!attribute.isValid()) continue;
    symbol.callBan = ban;
    symbol.callBanReason = attribute.getValueAsString();
  }
}

/// What `-fsanitize=function` looks for before a callee: a signature, and the hash of its type.
std::string prefixOf(const llvm::GlobalValue& global) {
  const auto* function = llvm::dyn_cast<llvm::Function>(&global);
  const llvm::MDNode* words =
      function ? function->getMetadata(llvm::LLVMContext::MD_func_sanitize) : nullptr;
  std::string bytes;
  if (!words || function->isDeclarationForLinker()) return bytes;
  for (const llvm::MDOperand& operand : words->operands()) {
    const auto* word = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(operand);
    if (!word || word->getBitWidth() != 32) fail("!func_sanitize must list 32-bit numbers");
    bytes.append(reinterpret_cast<const char*>(word->getValue().getRawData()), 4);
  }
  return bytes;
}

mir::Symbol describe(const llvm::GlobalValue& global) {
  const bool isFunction = global.getValueType()->isFunctionTy();
  mir::Symbol symbol{.kind = isFunction ? SymbolKind::Function : SymbolKind::Data,
                     .linkage = linkageOf(global),
                     .visibility = visibilityOf(global),
                     .isDefined = !global.isDeclarationForLinker()};
  // A weak reference may be null, which no address relative to the code can express.
  symbol.isFinal = global.isDSOLocal() && !global.hasExternalWeakLinkage();
  symbol.isCommon = global.hasCommonLinkage();
  symbol.isLinkOnce = isFunction && symbol.isDefined && global.hasLinkOnceLinkage();
  symbol.isIndirect = llvm::isa<llvm::GlobalIFunc>(global);
  symbol.threadModel = threadModelOf(global);
  // Private data, mostly strings, has no entry in a symbol table. Messages need a function's name.
  if (isFunction || !global.hasPrivateLinkage()) symbol.name = global.getName();

  if (const auto* function = llvm::dyn_cast<llvm::Function>(&global)) {
    describeFunction(*function, symbol);
  } else if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&global)) {
    symbol.align = Align(variable->getAlign().valueOrOne().value());
    symbol.isExternallyInitialized = variable->isExternallyInitialized();
  }
  const auto* object = llvm::dyn_cast<llvm::GlobalObject>(&global);
  if (object && symbol.isDefined) {
    symbol.section = object->getSection();
    const llvm::Comdat* comdat = object->getComdat();
    if (comdat) {
      symbol.comdat = comdat->getName();
      symbol.isNeverDeduplicated = comdat->getSelectionKind() == llvm::Comdat::NoDeduplicate;
    }
    symbol.isExcluded = object->hasMetadata(llvm::LLVMContext::MD_exclude);
  }
  return symbol;
}

/// As LLVM has it, only weak linkage and `-fsemantic-interposition` let an overriding definition
/// differ.
bool isOdr(const llvm::GlobalValue& global, const mir::Symbol& symbol, bool allowsInterposition) {
  const auto* const variable = llvm::dyn_cast<llvm::GlobalVariable>(&global);
  if (!symbol.isDefined || !(variable ? variable->isConstant() : llvm::isa<llvm::Function>(global)))
    return false;
  if (symbol.linkage == Linkage::Weak)
    return global.hasLinkOnceODRLinkage() || global.hasWeakODRLinkage();
  return symbol.linkage == Linkage::External && !symbol.isFinal && !allowsInterposition;
}

void checkSupported(const llvm::GlobalValue& global, bool isForGpu) {
  const auto refuse = [&](std::string_view what) {
    fail("'", std::string_view(global.getName()), "' is ", what, ", which is not supported");
  };
  if (isForGpu && global.isThreadLocal()) refuse("thread-local on a GPU");
  if (isForGpu && llvm::isa<llvm::GlobalIFunc>(global)) refuse("an ifunc on a GPU");
  if (global.hasAppendingLinkage()) refuse("an appending array");
  if (!global.hasName() && global.isDeclarationForLinker()) refuse("a declaration with no name");
}

}  // namespace

bool isEmitted(const llvm::GlobalValue& global) {
  if (global.isDeclarationForLinker()) return false;
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&global);
  if (!variable) return true;
  if (variable->hasAppendingLinkage()) return !variable->getName().starts_with("llvm.");
  return variable->getSection() != "llvm.metadata";
}

void Symbols::begin(const llvm::Module& source, mir::Module& module) {
  module_ = &module;
  symbols_.reset();
  addedCount_ = 0;
  hasStrippedName_ = false;
  allowsInterposition_ = source.getSemanticInterposition();
  const auto define = [&](const auto& globals) {
    for (const llvm::GlobalValue& global : globals) {
      if (isEmitted(global)) symbols_.insert(&global, add(global));
    }
  };
  define(source.functions());
  define(source.globals());
  define(source.aliases());
  define(source.ifuncs());
  for (const llvm::GlobalObject& object : source.global_objects()) {
    if (object.hasMetadata() && isEmitted(object)) associate(object);
  }
}

void Symbols::associate(const llvm::GlobalObject& object) {
  const llvm::MDNode* node = object.getMetadata(llvm::LLVMContext::MD_associated);
  if (!node || node->getNumOperands() != 1) return;
  const auto* other = llvm::mdconst::dyn_extract_or_null<llvm::GlobalValue>(node->getOperand(0));
  if (other && isEmitted(*other)) module_->symbol(of(object)).associated = of(*other);
}

SymbolId Symbols::of(const llvm::GlobalValue& global) {
  return symbols_.findOrMake(&global, [&] {
    if (!global.isDeclarationForLinker()) {
      fail("'", std::string_view(global.getName()), "' is LLVM's metadata and has no address");
    }
    return add(global);
  });
}

SymbolId Symbols::labelOf(const llvm::BasicBlock& block) {
  return symbols_.findOrMake(&block, [&] {
    if (!isEmitted(*block.getParent())) fail("a block of an external function has no address");
    return addNew({.linkage = Linkage::Internal, .isDefined = true, .isFinal = true});
  });
}

SymbolId Symbols::namedBy(const llvm::Constant& constant) {
  if (const auto* global = llvm::dyn_cast<llvm::GlobalValue>(&constant)) return of(*global);
  if (const auto* address = llvm::dyn_cast<llvm::BlockAddress>(&constant)) {
    return labelOf(*address->getBasicBlock());
  }
  if (llvm::isa<llvm::DSOLocalEquivalent, llvm::NoCFIValue>(constant)) {
    return of(*llvm::cast<llvm::GlobalValue>(constant.getOperand(0)));
  }
  return {};
}

SymbolId Symbols::add(const llvm::GlobalValue& global) {
  checkSupported(global, module_->machine().isGpu());
  mir::Symbol symbol = describe(global);
  symbol.isOdr = isOdr(global, symbol, allowsInterposition_);
  const std::string prefix = prefixOf(global);
  symbol.prefix = prefix;
  if (module_->machine().isGpu()) describeForGpu(global, symbol);
  if (symbol.name.starts_with(kVerbatimPrefix)) {
    symbol.name.remove_prefix(1);
    hasStrippedName_ = true;
    if (symbol.name.empty() && symbol.linkage != Linkage::Internal)
      fail("a global's name is only '\\01'");
  }
  const bool mayExist = hasStrippedName_ || module_->symbols().size() != addedCount_;
  const SymbolId existing = mayExist ? module_->findSymbol(symbol.name) : SymbolId();
  if (!existing) return addNew(symbol);
  if (symbol.isDefined) fail("'", symbol.name, "' is defined twice");
  return existing;
}

SymbolId Symbols::addNew(const mir::Symbol& symbol) {
  ++addedCount_;
  return module_->addSymbol(symbol);
}

}  // namespace lathe::jit::translate
