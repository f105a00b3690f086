// The part of the ObjectBuilder that takes in what an assembler makes of inline or module-level
// asm.
#include "isel/emit/assembler.h"
#include "isel/emit/object_builder.h"
#include "support/error.h"

namespace lathe::isel {

using namespace runtime;

namespace {

/// `starts` says where the other sections of `assembled` have gone.
void appendUnwindTable(UnwindTable& table, const Object& assembled, SectionId id,
                       const Table<SectionId, Place>& starts) {
  const Section& source = assembled.sections[id];
  for (const Relocation& relocation : source.relocations) {
    const Symbol& symbol = assembled.symbols[relocation.symbol];
    if (relocation.kind != UnwindTable::kFieldKind || !symbol.section) {
      fail(
          "in a JIT, the unwind directives of asm may refer only to what that asm defines, "
          "and by a distance of 32 bits");
    }
    const Place start = starts[symbol.section];
    table.fields.push_back({static_cast<uint32_t>(table.bytes.size() + relocation.offset),
                            {start.section, start.offset + symbol.offset + relocation.addend}});
  }
  table.bytes.insert(table.bytes.end(), source.bytes.begin(), source.bytes.end());
}

}  // namespace

const Assembler& required(const Assembler* assembler) {
  if (assembler == nullptr)
    fail("the text of inline asm needs LLVM's assembler, which lathe::orc has");
  return *assembler;
}

std::string assemblyNameOf(const mir::Module& module, SymbolId symbol) {
  const std::string_view name = module.symbol(symbol).name;
  return name.empty() ? concat(kUnnamedPrefix, symbol.index()) : std::string(name);
}

/// Labels are local to their statement unless the module declares them, since a function that is
/// inlined or unrolled has them several times.
SymbolId ObjectBuilder::adopt(const Symbol& symbol, bool isInline) {
  const std::string_view name = symbol.name;
  if (!symbol.section && name.starts_with(kUnnamedPrefix)) {
    const SymbolId id(std::strtoul(symbol.name.c_str() + kUnnamedPrefix.size(), nullptr, 10));
    if (module_->symbols().contains(id)) return id;
  }
  SymbolId id = name.empty() ? SymbolId() : module_->findSymbol(name);
  if (!symbol.section) {
    if (id && symbol.linkage == Linkage::Weak) module_->symbol(id).linkage = Linkage::Weak;
    return id ? id
              : module_->addSymbol({.name = name, .kind = symbol.kind, .linkage = symbol.linkage});
  }
  const bool isPrivate = symbol.linkage == Linkage::Internal && (name.empty() || (isInline && !id));
  if (id && module_->symbol(id).isDefined)
    fail("asm defines '", name, "', which is defined already");
  if (!id) id = module_->addSymbol({.name = isPrivate ? "" : name});
  mir::Symbol& entry = module_->symbol(id);
  entry.kind = symbol.kind;
  entry.linkage = symbol.linkage;
  entry.visibility = symbol.visibility;
  entry.isDefined = true;
  return id;
}

void ObjectBuilder::absorb(const Object& assembled, Place inlined) {
  const auto isInline = static_cast<bool>(inlined.section);
  Table<SectionId, Place> starts;
  // A system linker joins all unwind tables, but a JIT takes only one for each object.
  const auto joinsOwnTable = [&](const Section& source) {
    return options_.forJit && source.name == ".eh_frame";
  };
  for (const Section& source : assembled.sections) {
    if (joinsOwnTable(source)) {
      starts.add({});
    } else {
      starts.add(isInline && source.name == ".text" ? inlined : append(source));
    }
  }
  Table<SymbolId, SymbolId> symbols;
  for (const Symbol& symbol : assembled.symbols) {
    if (symbol.section && joinsOwnTable(assembled.sections[symbol.section])) {
      fail("asm refers to its own .eh_frame, which a JIT does not keep apart");
    }
    const SymbolId id = symbols[symbols.add(adopt(symbol, isInline))];
    if (!symbol.section) continue;
    const Place start = starts[symbol.section];
    define(id, start.section, start.offset + symbol.offset, symbol.size);
  }
  for (const SectionId id : assembled.sections.ids()) {
    if (joinsOwnTable(assembled.sections[id])) {
      appendUnwindTable(object_.assembledUnwindTable, assembled, id, starts);
      continue;
    }
    for (Relocation relocation : assembled.sections[id].relocations) {
      relocation.offset += starts[id].offset;
      relocation.symbol = symbols[relocation.symbol];
      // A linker may rewrite a load from its own table, but this may be any instruction.
      if (relocation.kind == RelocationKind::X86GotLoad) {
        relocation.kind = RelocationKind::Relative32;
        relocation.symbol = gotEntryFor(relocation.symbol).symbol;
      }
      object_.sections[starts[id].section].relocations.push_back(relocation);
    }
  }
}

void ObjectBuilder::addModuleAsm() {
  if (module_->assembly.empty()) return;
  absorb(required(options_.assembler).assemble(*module_), {});
}

}  // namespace lathe::isel
