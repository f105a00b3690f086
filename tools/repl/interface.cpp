#include "tools/repl/interface.h"

#include <algorithm>

#include <llvm/IR/Module.h>

#include "jit/llvm/translate/translator.h"
#include "jit/pipeline/pipeline.h"

namespace lathe::tools::repl {
namespace {

using namespace mir;

/// Only for scalars, whose places no convention hides.
std::optional<Parameter> parameterFor(const llvm::Type& type, llvm::AttributeSet attributes) {
  using llvm::Attribute;
  if (attributes.hasAttribute(Attribute::ByVal) || attributes.hasAttribute(Attribute::StructRet)) {
    return std::nullopt;
  }
  if (type.isPointerTy()) return Parameter{p0};
  const bool isFloat = type.isFloatTy() || type.isDoubleTy();
  if (!isFloat && !type.isIntegerTy()) return std::nullopt;
  if (type.getScalarSizeInBits() > Type::kMaxScalarBits) return std::nullopt;
  Parameter parameter = {Type::scalar(type.getScalarSizeInBits()), isFloat};
  if (attributes.hasAttribute(Attribute::ZExt)) parameter.extension = Extension::Zero;
  if (attributes.hasAttribute(Attribute::SExt)) parameter.extension = Extension::Sign;
  return parameter;
}

std::optional<Signature> signatureOf(const llvm::Function& declaration) {
  const llvm::AttributeList attributes = declaration.getAttributes();
  Signature signature;
  bool isPlain = declaration.getCallingConv() == llvm::CallingConv::C;
  const auto add = [&](std::vector<Parameter>& list, const std::optional<Parameter>& parameter) {
    isPlain &= parameter.has_value();
    if (parameter) list.push_back(*parameter);
  };
  for (const llvm::Argument& argument : declaration.args()) {
    add(signature.parameters,
        parameterFor(*argument.getType(), attributes.getParamAttrs(argument.getArgNo())));
  }
  if (!declaration.getReturnType()->isVoidTy()) {
    add(signature.results, parameterFor(*declaration.getReturnType(), attributes.getRetAttrs()));
  }
  if (declaration.isVarArg()) signature.fixedCount = signature.parameters.size();
  return isPlain ? std::optional(signature) : std::nullopt;
}

void addFunction(Interface& interface, const Function& function) {
  const Module& module = function.module();
  const Symbol& symbol = module.symbol(function.symbol);
  if (!symbol.name.empty()) {
    interface.functions.emplace_back(symbol.name, module.signature(function.signature));
    if (symbol.linkage == Linkage::Internal) interface.hidden.emplace(symbol.name);
  }
  for (const Block& block : function.blocks) {
    for (const InstId id : block.insts) {
      const Inst inst = function.insts[id];
      if (inst.opcode != G_CALL || function.values[inst.use(1)].opcode != G_GLOBAL_VALUE) continue;
      const Symbol& callee = module.symbol(function.defOf(inst.use(1)).input(0).symbol());
      if (!callee.isDefined)
        interface.calls.emplace(callee.name, module.signature(inst.input(0).signature()));
    }
  }
}

void addGlobals(Interface& interface, const Module& module) {
  const auto add = [&](SymbolId id) {
    const Symbol& symbol = module.symbol(id);
    if (symbol.linkage != Linkage::Internal) {
      interface.globals.emplace(symbol.name,
                                Name{.isFunction = false, .isThreadLocal = symbol.isThreadLocal()});
    }
  };
  for (const Global& global : module.globals) {
    add(global.symbol);
    // MIR keeps only the bytes.
    const auto known = interface.globals.find(std::string(module.symbol(global.symbol).name));
    if (known != interface.globals.end() && global.size <= 8 && std::has_single_bit(global.size))
      known->second.contents = Parameter{Type::scalar(8 * global.size)};
  }
  for (const Alias& alias : module.aliases) add(alias.symbol);
}

Interface openUp(llvm::Module& source, Arch arch, bool sharesInternals) {
  Interface interface;
  for (llvm::GlobalValue& global : source.global_values()) {
    if (!global.hasName() || global.getName().starts_with("llvm.")) continue;
    if (global.hasLocalLinkage() && !sharesInternals) continue;
    if (global.isDeclaration()) {
      const auto* const function = llvm::dyn_cast<llvm::Function>(&global);
      interface.declarations[global.getName().str()] = {
          .isFunction = function != nullptr,
          .signature = function != nullptr ? signatureOf(*function) : std::nullopt,
          .isThreadLocal = global.isThreadLocal()};
    } else if (!global.hasAvailableExternallyLinkage()) {
      global.setLinkage(llvm::GlobalValue::ExternalLinkage);
    }
    global.setVisibility(llvm::GlobalValue::DefaultVisibility);
    global.setDSOLocal(false);
  }
  Module module(jit::machineFor(arch));
  Function body;
  jit::Translator translator;
  translator.begin(source, {}, module);
  for (size_t index = 0; const jit::Definition& definition : translator.definitions()) {
    if (module.symbol(definition.symbol).isDefined)
      addFunction(interface, translator.build(index, body));
    ++index;
  }
  addGlobals(interface, module);
  for (auto& [name, known] : interface.globals) {
    if (const llvm::GlobalValue* global = source.getNamedValue(name)) {
      known.addressSpace = global->getAddressSpace();
      known.contents = parameterFor(*global->getValueType(), {});
    }
  }
  return interface;
}

Interface openUp(Program& program, bool sharesInternals) {
  Interface interface;
  Module& module = *program.module;
  for (const SymbolId id : module.symbols().ids()) {
    Symbol& symbol = module.symbol(id);
    if (symbol.name.empty() || (symbol.linkage == Linkage::Internal && !sharesInternals)) continue;
    if (symbol.isDefined) {
      symbol.linkage = Linkage::External;
    } else {
      interface.declarations[std::string(symbol.name)] = {
          .isFunction = symbol.kind == SymbolKind::Function,
          .isThreadLocal = symbol.isThreadLocal()};
    }
    symbol.visibility = Visibility::Default;
    symbol.isFinal = false;
  }
  for (const std::unique_ptr<Function>& function : program.functions)
    addFunction(interface, *function);
  addGlobals(interface, module);
  return interface;
}

/// A value may be extended though its taker does not count on that.
bool canPass(Parameter given, const Parameter& taken) {
  if (taken.extension == Extension::None) given.extension = Extension::None;
  return given == taken;
}

}  // namespace

Interface openUp(Input& input, bool sharesInternals) {
  return input.ir() != nullptr ? openUp(*input.ir(), input.arch(), sharesInternals)
                               : openUp(input.mir(), sharesInternals);
}

bool suits(const Signature& call, const Signature& callee) {
  const std::span<const Parameter> fixed =
      std::span(call.parameters).first(call.fixedCount.value_or(call.parameters.size()));
  return call.convention == callee.convention && call.isVariadic() == callee.isVariadic() &&
         std::ranges::equal(fixed, callee.parameters, canPass) &&
         std::ranges::equal(callee.results, call.results, canPass);
}

}  // namespace lathe::tools::repl
