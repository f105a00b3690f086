#include "jit/llvm/orc/link_graph.h"

#include <algorithm>
#include <array>

#include <llvm/BinaryFormat/ELF.h>
#include <llvm/ExecutionEngine/JITLink/aarch64.h>
#include <llvm/ExecutionEngine/JITLink/x86_64.h>

#include "runtime/object/architecture.h"
#include "runtime/unwind/unwind_table.h"
#include "support/error.h"

namespace lathe::jit {
namespace {

namespace jitlink = llvm::jitlink;
namespace a64 = jitlink::aarch64;
namespace x64 = jitlink::x86_64;
using namespace llvm::ELF;
using llvm::orc::MemProt;
using runtime::SectionKind;

struct EdgeRow {
  uint16_t elfMachine;
  uint32_t elfType;
  jitlink::Edge::Kind kind;
  /// Some of JITLink's edges count from the end of their field, and ELF's addend says so itself.
  int8_t addend = 0;
};

constexpr auto kEdges = std::to_array<EdgeRow>({
    {EM_X86_64, R_X86_64_64, x64::Pointer64},
    {EM_X86_64, R_X86_64_32, x64::Pointer32},
    {EM_X86_64, R_X86_64_32S, x64::Pointer32Signed},
    {EM_X86_64, R_X86_64_PC32, x64::Delta32},
    {EM_X86_64, R_X86_64_PC64, x64::Delta64},
    {EM_X86_64, R_X86_64_PLT32, x64::BranchPCRel32, 4},
    {EM_X86_64, R_X86_64_REX_GOTPCRELX, x64::RequestGOTAndTransformToPCRel32GOTLoadREXRelaxable, 4},
    {EM_AARCH64, R_AARCH64_ABS64, a64::Pointer64},
    {EM_AARCH64, R_AARCH64_ABS32, a64::Pointer32},
    {EM_AARCH64, R_AARCH64_PREL32, a64::Delta32},
    {EM_AARCH64, R_AARCH64_PREL64, a64::Delta64},
    {EM_AARCH64, R_AARCH64_CALL26, a64::Branch26PCRel},
    {EM_AARCH64, R_AARCH64_JUMP26, a64::Branch26PCRel},
    {EM_AARCH64, R_AARCH64_ADR_PREL_PG_HI21, a64::Page21},
    {EM_AARCH64, R_AARCH64_ADD_ABS_LO12_NC, a64::PageOffset12},
    {EM_AARCH64, R_AARCH64_LDST8_ABS_LO12_NC, a64::PageOffset12},
    {EM_AARCH64, R_AARCH64_LDST16_ABS_LO12_NC, a64::PageOffset12},
    {EM_AARCH64, R_AARCH64_LDST32_ABS_LO12_NC, a64::PageOffset12},
    {EM_AARCH64, R_AARCH64_LDST64_ABS_LO12_NC, a64::PageOffset12},
    {EM_AARCH64, R_AARCH64_LDST128_ABS_LO12_NC, a64::PageOffset12},
    {EM_AARCH64, R_AARCH64_ADR_GOT_PAGE, a64::RequestGOTAndTransformToPage21},
    {EM_AARCH64, R_AARCH64_LD64_GOT_LO12_NC, a64::RequestGOTAndTransformToPageOffset12},
});

const EdgeRow& edgeFor(Arch arch, runtime::RelocationKind kind) {
  const runtime::ArchInfo& info = runtime::infoOf(arch);
  const uint32_t type = info.elfRelocationTypes[static_cast<size_t>(kind)];
  for (const EdgeRow& row : kEdges) {
    if (row.elfMachine == info.elfMachine && row.elfType == type) return row;
  }
  fail("JITLink has no edge for relocation type ", type, " of ", nameOf(arch));
}

MemProt protectionOf(SectionKind kind) {
  using llvm::BitmaskEnumDetail::operator|;
  if (kind == SectionKind::Code) return MemProt::Read | MemProt::Exec;
  const bool isWritable = kind == SectionKind::Writable || kind == SectionKind::Zeroed;
  return isWritable ? MemProt::Read | MemProt::Write : MemProt::Read;
}

class GraphBuilder {
 public:
  GraphBuilder(jitlink::LinkGraph& graph, const runtime::Object& object)
      : graph_(graph), object_(object) {}

  void build() {
    for (const runtime::Section& section : object_.sections) blocks_.add(&addBlock(section));
    symbols_.assign(object_.symbols.size());
    for (const SymbolId id : object_.symbols.ids()) {
      if (object_.symbols[id].section) symbols_[id] = &define(object_.symbols[id]);
    }
    for (const runtime::SectionId id : object_.sections.ids()) {
      for (const runtime::Relocation& relocation : object_.sections[id].relocations) {
        addEdge(*blocks_[id], relocation, targetOf(relocation.symbol));
      }
    }
    addUnwindTable();
  }

 private:
  /// As in an ELF object, every block has the address zero until JITLink places it.
  jitlink::Block& addBlock(const runtime::Section& source) {
    // Code and data may ask for the same section, and a graph has one of each name.
    std::string name = source.name;
    while (graph_.findSectionByName(name)) name += '_';
    jitlink::Section& section = graph_.createSection(keep(name), protectionOf(source.kind));
    const uint64_t align = source.align.bytes();
    if (source.kind == SectionKind::Zeroed) {
      return graph_.createZeroFillBlock(section, source.size(), {}, align, 0);
    }
    const llvm::ArrayRef bytes(reinterpret_cast<const char*>(source.bytes.data()), source.size());
    return graph_.createMutableContentBlock(section, graph_.allocateContent(bytes), {}, align, 0);
  }

  llvm::StringRef keep(const std::string& name) {
    const llvm::ArrayRef<char> copy =
        graph_.allocateContent(llvm::ArrayRef(name.data(), name.size()));
    return {copy.data(), copy.size()};
  }

  jitlink::Symbol& define(const runtime::Symbol& symbol) {
    jitlink::Block& block = *blocks_[symbol.section];
    const bool isCallable = symbol.kind == SymbolKind::Function;
    if (symbol.name.empty()) {
      return graph_.addAnonymousSymbol(block, symbol.offset, symbol.size, isCallable, false);
    }
    const jitlink::Scope scope = symbol.linkage == Linkage::Internal ? jitlink::Scope::Local
                                 : symbol.visibility == Visibility::Hidden
                                     ? jitlink::Scope::Hidden
                                     : jitlink::Scope::Default;
    const jitlink::Linkage linkage =
        symbol.linkage == Linkage::Weak ? jitlink::Linkage::Weak : jitlink::Linkage::Strong;
    return graph_.addDefinedSymbol(block, symbol.offset, keep(symbol.name), symbol.size, linkage,
                                   scope, isCallable, false);
  }

  /// A declaration enters the graph when it is first used, so that no other is looked up.
  jitlink::Symbol& targetOf(SymbolId id) {
    const runtime::Symbol& symbol = object_.symbols[id];
    if (!symbols_[id]) {
      symbols_[id] =
          &graph_.addExternalSymbol(keep(symbol.name), 0, symbol.linkage == Linkage::Weak);
    }
    return *symbols_[id];
  }

  void addEdge(jitlink::Block& block, const runtime::Relocation& relocation,
               jitlink::Symbol& target) const {
    const EdgeRow& row = edgeFor(object_.arch, relocation.kind);
    block.addEdge(row.kind, relocation.offset, target, relocation.addend + row.addend);
  }

  /// JITLink's own passes split the table, end it and register it.
  void addUnwindTable() {
    using runtime::UnwindTable;
    UnwindTable table = runtime::encodeUnwindTable(object_);
    if (table.bytes.empty()) return;
    jitlink::Block& block = addBlock({.name = ".eh_frame",
                                      .kind = SectionKind::ReadOnly,
                                      .align = UnwindTable::kAlign,
                                      .bytes = std::move(table.bytes)});
    for (const auto& [offset, target] : table.fields) {
      addEdge(block, {.offset = offset, .kind = UnwindTable::kFieldKind},
              define({.section = target.section, .offset = target.offset}));
    }
  }

  jitlink::LinkGraph& graph_;
  const runtime::Object& object_;
  Table<runtime::SectionId, jitlink::Block*> blocks_;
  Table<SymbolId, jitlink::Symbol*> symbols_;
};

}  // namespace

void fillLinkGraph(jitlink::LinkGraph& graph, const runtime::Object& object) {
  GraphBuilder(graph, object).build();
}

jitlink::LinkGraph::GetEdgeKindNameFunction edgeNamesFor(const llvm::Triple& triple) {
  return triple.isAArch64() ? a64::getEdgeKindName : x64::getEdgeKindName;
}

}  // namespace lathe::jit
