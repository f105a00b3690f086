#include "jit/llvm/translate/debug_info.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/Instructions.h>

namespace lathe::jit::translate {
namespace {

/// Lathe describes whole variables that are one value, or at one address.
bool isPlain(const llvm::DbgVariableRecord& record) {
  return !record.hasArgList() && record.getExpression()->getNumElements() == 0;
}

}  // namespace

DebugTranslator::DebugTranslator(Context& context, DebugTypes& types, const llvm::Function& source)
    : context_(context),
      types_(types),
      debug_(mir::FunctionDebugInfo::of(context.function(), context.module())) {
  debug_.scopes[mir::FunctionDebugInfo::kOutermost] = describe(*source.getSubprogram());
}

mir::SourceLine DebugTranslator::lineOf(const llvm::DILocation& location) {
  // LLVM's verifier does not look at the file of a lexical block.
  const auto* file = llvm::dyn_cast_or_null<llvm::DIFile>(location.getScope()->getRawFile());
  return {types_.fileOf(file), location.getLine(), location.getColumn()};
}

mir::DebugScope DebugTranslator::describe(const llvm::DISubprogram& function) {
  const llvm::DISubroutineType* type = function.getType();
  const bool hasResult = type != nullptr && type->getTypeArray().size() != 0;
  return {.name = function.getName().empty() ? function.getLinkageName().str()
                                             : function.getName().str(),
          .place = {types_.fileOf(function.getFile()), function.getLine()},
          .result = types_.of(hasResult ? type->getTypeArray()[0] : nullptr)};
}

mir::ScopeId DebugTranslator::scopeOf(const llvm::DILocalScope* scope,
                                      const llvm::DILocation* call) {
  std::vector<std::pair<Instance, mir::DebugScope>> missing;
  mir::ScopeId id = mir::FunctionDebugInfo::kOutermost;
  for (;;) {
    scope = scope->getNonLexicalBlockFileScope();
    const auto* function = llvm::dyn_cast<llvm::DISubprogram>(scope);
    if (const auto known = scopes_.find({scope, call}); known != scopes_.end()) id = known->second;
    if (id != mir::FunctionDebugInfo::kOutermost || (function != nullptr && call == nullptr)) break;
    missing.push_back(
        {{scope, call}, function != nullptr ? describe(*function) : mir::DebugScope()});
    if (function == nullptr) {
      scope = llvm::cast<llvm::DILexicalBlockBase>(scope)->getScope();
      continue;
    }
    missing.back().second.place = lineOf(*call);
    scope = call->getScope();
    call = call->getInlinedAt();
  }
  for (; !missing.empty(); missing.pop_back()) {
    missing.back().second.parent = id;
    id = scopes_[missing.back().first] = debug_.scopes.add(missing.back().second);
  }
  return id;
}

mir::DebugVariableId DebugTranslator::variableOf(const llvm::DbgVariableRecord& record) {
  const llvm::DILocalVariable* variable = record.getVariable();
  const llvm::DILocation* call = record.getDebugLoc().getInlinedAt();
  mir::DebugVariableId& id = variables_[{variable, call}];
  if (id) return id;
  const mir::ScopeId scope = scopeOf(variable->getScope(), call);
  return id = debug_.variables.add({variable->getName().str(), scope,
                                    types_.of(variable->getType()), variable->getArg()});
}

mir::Operand DebugTranslator::placeOf(const llvm::Value* value) const {
  if (value == nullptr) return {};
  const auto numberOf = [&](const llvm::APInt& bits) {
    return bits.getBitWidth() <= 64
               ? context_.function().number(bits.getBitWidth() == 1 ? bits.getZExtValue()
                                                                    : bits.getSExtValue())
               : mir::Operand();
  };
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(value))
    return numberOf(integer->getValue());
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(value))
    return numberOf(real->getValue().bitcastToAPInt());
  if (llvm::isa<llvm::ConstantPointerNull>(value)) return mir::Operand::ofImm(0);
  const Binding* binding = context_.findBinding(value);
  return binding != nullptr && binding->is(Binding::Kind::Single) ? binding->value()
                                                                  : mir::Operand();
}

void DebugTranslator::add(const llvm::DbgVariableRecord& record) {
  mir::DebugValue value = {
      .variable = variableOf(record),
      .isAddress = record.getType() == llvm::DbgVariableRecord::LocationType::Declare,
      .block = context_.builder.block()};
  if (isPlain(record)) value.place = placeOf(record.getVariableLocationOp(0));
  // Where assignments are tracked, a variable that is still in memory is best read there.
  if (record.isDbgAssign() && isPlain(record) &&
      record.getAddressExpression()->getNumElements() == 0 &&
      llvm::isa_and_nonnull<llvm::AllocaInst>(record.getAddress()) &&
      placeOf(record.getAddress()).isValue()) {
    value.place = placeOf(record.getAddress());
    value.isAddress = true;
  }
  if (!value.isAddress || value.place.isValue()) debug_.add(value);
}

void DebugTranslator::visit(const llvm::Instruction& inst) {
  for (const llvm::DbgVariableRecord& record : llvm::filterDbgVars(inst.getDbgRecordRange()))
    add(record);
  const llvm::DILocation* location = inst.getDebugLoc().get();
  if (location != std::exchange(location_, location)) {
    debug_.moveTo(location != nullptr
                      ? mir::DebugPoint{lineOf(*location),
                                        scopeOf(location->getScope(), location->getInlinedAt())}
                      : mir::DebugPoint{.scope = mir::FunctionDebugInfo::kOutermost});
  }
}

}  // namespace lathe::jit::translate
