#include "jit/llvm/translate/debug_types.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

namespace lathe::jit::translate {
namespace {

namespace dw = llvm::dwarf;
using Kind = mir::DebugType::Kind;

Kind kindOfNumber(unsigned encoding) {
  switch (encoding) {
    case dw::DW_ATE_signed: return Kind::Signed;
    case dw::DW_ATE_signed_char: return Kind::Character;
    case dw::DW_ATE_boolean: return Kind::Boolean;
    case dw::DW_ATE_float: return Kind::Float;
    default: return Kind::Unsigned;
  }
}

/// What a debugger can do without is left out: these qualifiers stand for the type below them.
bool isTransparent(const llvm::DIType* type) {
  const unsigned tag = type != nullptr ? unsigned{type->getTag()} : 0;
  return tag == dw::DW_TAG_volatile_type || tag == dw::DW_TAG_restrict_type ||
         tag == dw::DW_TAG_atomic_type;
}

}  // namespace

DebugTypes::DebugTypes(const llvm::Module& source, Symbols& symbols, mir::Module& module)
    : debug_(*(module.debug = std::make_shared<mir::ModuleDebugInfo>())) {
  for (const llvm::DICompileUnit* unit : source.debug_compile_units()) {
    fileOf(unit->getFile());
    debug_.isCxx |= unit->getFile() != nullptr && !unit->getFilename().ends_with(".c");
  }
  for (const llvm::GlobalVariable& global : source.globals()) {
    if (!isEmitted(global) || global.isThreadLocal()) continue;
    llvm::SmallVector<llvm::DIGlobalVariableExpression*> descriptions;
    global.getDebugInfo(descriptions);
    for (const llvm::DIGlobalVariableExpression* each : descriptions) {
      const llvm::DIGlobalVariable* variable = each->getVariable();
      const auto* place = llvm::dyn_cast_or_null<llvm::DIExpression>(each->getRawExpression());
      if ((place != nullptr && place->getNumElements() != 0) || variable->getName().empty())
        continue;
      debug_.globals.push_back(
          {variable->getName().str(), of(variable->getType()), symbols.of(global)});
    }
  }
}

mir::FileId DebugTypes::fileOf(const llvm::DIFile* file) {
  mir::FileId& id = files_[file];
  if (id) return id;
  if (file == nullptr) return id = debug_.fileNamed("");
  const bool isRelative = !file->getFilename().starts_with("/") && !file->getDirectory().empty();
  return id = debug_.fileNamed((isRelative ? file->getDirectory().str() + '/' : "") +
                               file->getFilename().str());
}

mir::DebugTypeId DebugTypes::reserve(const llvm::DIType* type) {
  for (int steps = 0; steps < 8 && isTransparent(type); ++steps)
    type = llvm::cast<llvm::DIDerivedType>(type)->getBaseType();
  if (type == nullptr || llvm::isa<llvm::DISubroutineType>(type)) return {};
  mir::DebugTypeId& id = types_[type];
  if (!id) {
    id = debug_.types.add({});
    pending_.push_back(type);
  }
  return id;
}

mir::DebugTypeId DebugTypes::of(const llvm::DIType* type) {
  const mir::DebugTypeId id = reserve(type);
  while (!pending_.empty()) {
    const llvm::DIType* next = pending_.back();
    pending_.pop_back();
    mir::DebugType described = describe(*next);
    debug_.types[types_[next]] = std::move(described);
  }
  return id;
}

mir::DebugType DebugTypes::describe(const llvm::DIType& source) {
  mir::DebugType type = {Kind::Structure, source.getName().str(), source.getSizeInBits() / 8};
  if (const auto* number = llvm::dyn_cast<llvm::DIBasicType>(&source)) {
    if (type.bytes != 0) type.kind = kindOfNumber(number->getEncoding());
  } else if (const auto* whole = llvm::dyn_cast<llvm::DICompositeType>(&source)) {
    describeParts(*whole, type);
  } else if (const auto* derived = llvm::dyn_cast<llvm::DIDerivedType>(&source)) {
    switch (derived->getTag()) {
      case dw::DW_TAG_pointer_type: type.kind = Kind::Pointer; break;
      case dw::DW_TAG_reference_type:
      case dw::DW_TAG_rvalue_reference_type: type.kind = Kind::Reference; break;
      case dw::DW_TAG_const_type: type.kind = Kind::Constant; break;
      case dw::DW_TAG_typedef: type.kind = Kind::Alias; break;
      default: return type;
    }
    type.base = reserve(derived->getBaseType());
  }
  return type;
}

void DebugTypes::describeParts(const llvm::DICompositeType& source, mir::DebugType& type) {
  if (source.getTag() == dw::DW_TAG_union_type) type.kind = Kind::Union;
  if (source.getTag() == dw::DW_TAG_enumeration_type) type.kind = Kind::Enumeration;
  std::vector<uint64_t> counts;
  // LLVM's verifier lets any metadata be among them.
  const llvm::MDTuple* parts = source.getElements().get();
  if (parts == nullptr) return;
  for (const llvm::Metadata* part : parts->operands()) {
    if (const auto* range = llvm::dyn_cast_or_null<llvm::DISubrange>(part)) {
      const auto* count = llvm::dyn_cast_if_present<llvm::ConstantInt*>(range->getCount());
      counts.push_back(count != nullptr && !count->isNegative() ? count->getLimitedValue() : 0);
    } else if (const auto* name = llvm::dyn_cast_or_null<llvm::DIEnumerator>(part)) {
      type.members.push_back(
          {name->getName().str(), {}, name->getValue().sextOrTrunc(64).getSExtValue()});
    } else if (const auto* member = llvm::dyn_cast_or_null<llvm::DIDerivedType>(part)) {
      const bool isBase = member->getTag() == dw::DW_TAG_inheritance && !member->isVirtual();
      if (!isBase && (member->getTag() != dw::DW_TAG_member || member->isStaticMember())) continue;
      type.members.push_back(
          {member->getName().str(), reserve(member->getBaseType()),
           static_cast<int64_t>(member->getOffsetInBits()),
           member->isBitField() ? static_cast<uint32_t>(member->getSizeInBits()) : 0, isBase});
    }
  }
  if (source.getTag() != dw::DW_TAG_array_type || counts.empty()) return;
  // Each further dimension is an array of its own.
  type = {.kind = Kind::Array, .base = reserve(source.getBaseType()), .count = counts.back()};
  for (size_t at = counts.size() - 1; at-- > 0;) {
    type = {.kind = Kind::Array, .base = debug_.types.add(type), .count = counts[at]};
  }
  type.bytes = source.getSizeInBits() / 8;
}

}  // namespace lathe::jit::translate
