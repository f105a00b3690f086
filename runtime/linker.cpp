#include "runtime/linker.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace lathe::runtime {
namespace {

using Via = RelocationInfo::Via;

constexpr uint64_t kCellBytes = 8;
/// Far more than any process can map, and far from making a sum of sizes wrap around.
constexpr uint64_t kSizeLimit = uint64_t{1} << 56;

Protection protectionOf(SectionKind kind) {
  if (kind == SectionKind::Code) return Protection::Executable;
  const bool isWritable = kind == SectionKind::Writable || kind == SectionKind::Zeroed;
  return isWritable ? Protection::Writable : Protection::ReadOnly;
}

uint64_t asAddress(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

bool isCall(const Relocation& relocation) { return infoOf(relocation.kind).via == Via::Stub; }

/// Inline asm can put the distance to a cell in data too.
bool mayFollowOpcode(const Section& section, const Relocation& relocation) {
  constexpr uint64_t kShortestOpcode = 2;
  return section.kind == SectionKind::Code && relocation.offset >= kShortestOpcode;
}

void pointAt(Linker::Block block, uint8_t* field, RelocationKind kind, uint64_t target,
             std::string_view name) {
  if (!reaches(block.addressOf(field), kind, target)) {
    fail(name.empty() ? "a private symbol" : concat("symbol '", name, "'"),
         " is out of reach of a ", 8 * infoOf(kind).fieldBytes, "-bit reference");
  }
  fillField(field, block.addressOf(field), kind, target);
}

}  // namespace

Linker::Linker(Arch arch, std::span<const Object> objects, const SymbolResolver& resolve)
    : arch_(infoOf(arch)),
      objects_(objects),
      bindings_(bindSymbols(objects, resolve)),
      plans_(objects.size()),
      hasIslands_(outgrowsCalls()) {
  for (size_t object = 0; object < objects.size(); ++object) {
    plans_[object].sections.resize(objects[object].sections.size());
    if (hasIslands_) plans_[object].islands.resize(objects[object].sections.size());
    plans_[object].unwind = encodeUnwindTable(objects[object]);
    findDetours(object);
  }
  planSegments(Mapping::pageAlign());
}

void Linker::planSegments(Align align) {
  size_ = 0;
  align_ = Align();
  planSegment(Protection::Executable, align);
  planSegment(Protection::ReadOnly, align);
  planSegment(Protection::Writable, align);
}

/// It counts a stub for every relocation, and all padding at its largest.
bool Linker::outgrowsCalls() const {
  uint64_t size = 0;
  for (const Object& object : objects_) {
    for (const Section& section : object.sections) {
      if (section.kind != SectionKind::Code) continue;
      size +=
          section.align.bytes() + section.size() + arch_.stub.size() * section.relocations.size();
    }
  }
  return size >= arch_.callReach;
}

void Linker::findDetours(size_t object) {
  Table<SymbolId, Detour>& detours = plans_[object].detours;
  detours.resize(objects_[object].symbols.size());
  for (const Section& section : objects_[object].sections) {
    for (const Relocation& relocation : section.relocations) {
      const Via via = infoOf(relocation.kind).via;
      if (via == Via::Thread) fail("only a system linker can link native thread-local storage");
      Detour& detour = detours[relocation.symbol];
      const bool isFar = hasIslands_ || !bindings_[object][relocation.symbol].definition;
      detour.hasCell |= via == Via::Cell || (via == Via::Stub && isFar);
      detour.hasStub |= via == Via::Stub && isFar && !hasIslands_;
    }
  }
}

void Linker::planSegment(Protection protection, Align align) {
  const uint64_t start = size_;
  // Zeroed sections go last: they can be huge, and would push the others out of reach.
  for (const bool zeroed : {false, true}) {
    for (size_t object = 0; object < objects_.size(); ++object) {
      for (const SectionId id : objects_[object].sections.ids()) {
        const Section& section = objects_[object].sections[id];
        if (protectionOf(section.kind) != protection) continue;
        if ((section.kind == SectionKind::Zeroed) != zeroed) continue;
        plans_[object].sections[id] = reserve(section.size(), section.align);
        if (hasIslands_) planIsland(object, id);
      }
    }
  }
  if (protection == Protection::Executable) planStubs();
  if (protection == Protection::ReadOnly) planCellsAndUnwindTables();
  reserve(0, align);
  segments_[static_cast<size_t>(protection)] = {start, size_ - start};
}

void Linker::planIsland(size_t object, SectionId section) {
  const size_t calls =
      std::ranges::count_if(objects_[object].sections[section].relocations, isCall);
  plans_[object].islands[section] = reserve(calls * arch_.stub.size(), Align(arch_.stub.size()));
}

void Linker::planStubs() {
  for (Plan& plan : plans_) {
    for (Detour& detour : plan.detours) {
      if (detour.hasStub) detour.stub = reserve(arch_.stub.size(), Align(arch_.stub.size()));
    }
  }
}

void Linker::planCellsAndUnwindTables() {
  for (Plan& plan : plans_) {
    for (Detour& detour : plan.detours) {
      if (detour.hasCell) detour.cell = reserve(kCellBytes, Align(kCellBytes));
    }
  }
  unwindTables_ = reserve(0, UnwindTable::kAlign);
  for (Plan& plan : plans_) plan.unwindOffset = reserve(plan.unwind.bytes.size(), Align());
  reserve(sizeof(uint32_t), Align());
}

uint64_t Linker::reserve(uint64_t size, Align align) {
  const uint64_t offset = align.roundUp(size_);
  if (size > kSizeLimit || offset > kSizeLimit) fail("the code and data are too large to load");
  size_ = offset + size;
  align_ = std::max(align_, align);
  return offset;
}

uint64_t Linker::offsetOf(size_t object, SymbolId symbol) const {
  const Binding& binding = bindings_[object][symbol];
  return offsetOf(binding.object, binding.definition->section) + binding.definition->offset;
}

uint64_t Linker::addressOf(Block block, size_t object, SymbolId symbol) const {
  const Binding& binding = bindings_[object][symbol];
  if (!binding.definition) return asAddress(binding.hostAddress);
  return block.address + offsetOf(object, symbol);
}

void Linker::fill(Block block) const {
  for (size_t object = 0; object < objects_.size(); ++object) {
    for (const SectionId id : objects_[object].sections.ids()) {
      std::ranges::copy(objects_[object].sections[id].bytes, block.bytes + offsetOf(object, id));
      relocateSection(block, object, id);
    }
    fillDetours(block, object);
    fillUnwindTable(block, object);
  }
}

void Linker::relocateSection(Block block, size_t object, SectionId section) const {
  const Plan& plan = plans_[object];
  uint64_t island = hasIslands_ ? plan.islands[section] : 0;
  for (const Relocation& relocation : objects_[object].sections[section].relocations) {
    uint8_t* const field = block.bytes + offsetOf(object, section) + relocation.offset;
    const Detour& detour = plan.detours[relocation.symbol];
    const std::string& name = objects_[object].symbols[relocation.symbol].name;
    const Via via = infoOf(relocation.kind).via;
    uint64_t target = addressOf(block, object, relocation.symbol);
    const bool isNear =
        reaches(block.addressOf(field), relocation.kind, target + relocation.addend);
    if (via == Via::Stub && !isNear && hasIslands_) {
      fillStub(block, island, detour.cell, name);
      target = block.address + std::exchange(island, island + arch_.stub.size());
    } else if (via == Via::Stub && !isNear && detour.hasStub) {
      target = block.address + detour.stub;
    } else if (via == Via::Cell) {
      const bool isBypassed = isNear &&
                              mayFollowOpcode(objects_[object].sections[section], relocation) &&
                              arch_.bypassCell != nullptr && arch_.bypassCell(field);
      if (!isBypassed) target = block.address + detour.cell;
    }
    pointAt(block, field, relocation.kind, target + relocation.addend, name);
  }
}

void Linker::fillStub(Block block, uint64_t stub, uint64_t cell, std::string_view name) const {
  std::ranges::copy(arch_.stub, block.bytes + stub);
  for (const Relocation& relocation : arch_.stubRelocations) {
    pointAt(block, block.bytes + stub + relocation.offset, relocation.kind,
            block.address + cell + relocation.addend, name);
  }
}

void Linker::fillDetours(Block block, size_t object) const {
  for (const SymbolId id : objects_[object].symbols.ids()) {
    const Detour& detour = plans_[object].detours[id];
    if (!detour.hasCell) continue;
    const std::string& name = objects_[object].symbols[id].name;
    uint8_t* const cell = block.bytes + detour.cell;
    pointAt(block, cell, RelocationKind::Absolute64, addressOf(block, object, id), name);
    if (detour.hasStub) fillStub(block, detour.stub, detour.cell, name);
  }
}

void Linker::fillUnwindTable(Block block, size_t object) const {
  const Plan& plan = plans_[object];
  uint8_t* const table = block.bytes + plan.unwindOffset;
  std::ranges::copy(plan.unwind.bytes, table);
  for (const auto& [offset, target] : plan.unwind.fields) {
    pointAt(block, table + offset, UnwindTable::kFieldKind,
            block.address + offsetOf(object, target.section) + target.offset, "");
  }
}

}  // namespace lathe::runtime
