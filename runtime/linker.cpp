#include "runtime/linker.h"

#include <algorithm>
#include <cstring>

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

uint64_t fieldValue(const uint8_t* field, const RelocationInfo& info, uint64_t target) {
  return info.isRelative ? target - asAddress(field) : target;
}

bool reaches(const uint8_t* field, RelocationKind kind, uint64_t target) {
  const RelocationInfo& info = infoOf(kind);
  const uint64_t value = fieldValue(field, info, target);
  const unsigned bits = 8 * info.fieldBytes;
  return info.isRelative ? fitsSigned(static_cast<int64_t>(value), bits) : value <= lowBits(bits);
}

void pointAt(uint8_t* field, RelocationKind kind, uint64_t target, std::string_view name) {
  if (!reaches(field, kind, target)) {
    fail(name.empty() ? "a private symbol" : concat("symbol '", name, "'"),
         " is out of reach of a ", 8 * infoOf(kind).fieldBytes, "-bit reference");
  }
  const uint64_t value = fieldValue(field, infoOf(kind), target);
  std::memcpy(field, &value, infoOf(kind).fieldBytes);
}

}  // namespace

Linker::Linker(Arch arch, std::span<const Object> objects, const SymbolResolver& resolve)
    : arch_(infoOf(arch)),
      objects_(objects),
      bindings_(bindSymbols(objects, resolve)),
      plans_(objects.size()) {
  for (size_t object = 0; object < objects.size(); ++object) {
    plans_[object].sections.resize(objects[object].sections.size());
    plans_[object].unwind = encodeUnwindTable(objects[object]);
    findDetours(object);
  }
  planSegment(Protection::Executable);
  planSegment(Protection::ReadOnly);
  planSegment(Protection::Writable);
}

void Linker::findDetours(size_t object) {
  Table<SymbolId, Detour>& detours = plans_[object].detours;
  detours.resize(objects_[object].symbols.size());
  for (const Section& section : objects_[object].sections) {
    for (const Relocation& relocation : section.relocations) {
      const Via via = infoOf(relocation.kind).via;
      Detour& detour = detours[relocation.symbol];
      detour.hasStub |= via == Via::Stub && !bindings_[object][relocation.symbol].definition;
      detour.hasCell |= via == Via::Cell || detour.hasStub;
    }
  }
}

void Linker::planSegment(Protection protection) {
  const uint64_t start = size_;
  // Zeroed sections go last: they can be huge, and would push the others out of reach.
  for (const bool zeroed : {false, true}) {
    for (size_t object = 0; object < objects_.size(); ++object) {
      for (const SectionId id : objects_[object].sections.ids()) {
        const Section& section = objects_[object].sections[id];
        if (protectionOf(section.kind) != protection) continue;
        if ((section.kind == SectionKind::Zeroed) != zeroed) continue;
        plans_[object].sections[id] = reserve(section.size(), section.align);
      }
    }
  }
  if (protection == Protection::Executable) planStubs();
  if (protection == Protection::ReadOnly) planCellsAndUnwindTables();
  reserve(0, Mapping::pageAlign());
  segments_[static_cast<size_t>(protection)] = {start, size_ - start};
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

uint64_t Linker::addressOf(const uint8_t* block, size_t object, SymbolId symbol) const {
  const Binding& binding = bindings_[object][symbol];
  if (!binding.definition) return asAddress(binding.hostAddress);
  return asAddress(block) + offsetOf(object, symbol);
}

void Linker::fill(uint8_t* block) const {
  for (size_t object = 0; object < objects_.size(); ++object) {
    for (const SectionId id : objects_[object].sections.ids()) {
      const Section& section = objects_[object].sections[id];
      uint8_t* const start = block + offsetOf(object, id);
      std::ranges::copy(section.bytes, start);
      for (const Relocation& relocation : section.relocations) {
        relocate(block, object, start, relocation);
      }
    }
    fillDetours(block, object);
    fillUnwindTable(block, object);
  }
}

void Linker::relocate(uint8_t* block, size_t object, uint8_t* section,
                      const Relocation& relocation) const {
  uint8_t* const field = section + relocation.offset;
  const Detour& detour = plans_[object].detours[relocation.symbol];
  const Via via = infoOf(relocation.kind).via;
  uint64_t target = addressOf(block, object, relocation.symbol);
  const bool isNear = reaches(field, relocation.kind, target + relocation.addend);
  if (via == Via::Stub && detour.hasStub && !isNear) {
    target = asAddress(block + detour.stub);
  } else if (via == Via::Cell && !(isNear && arch_.bypassCell(field))) {
    target = asAddress(block + detour.cell);
  }
  pointAt(field, relocation.kind, target + relocation.addend,
          objects_[object].symbols[relocation.symbol].name);
}

void Linker::fillDetours(uint8_t* block, size_t object) const {
  for (const SymbolId id : objects_[object].symbols.ids()) {
    const Detour& detour = plans_[object].detours[id];
    if (!detour.hasCell) continue;
    const std::string& name = objects_[object].symbols[id].name;
    uint8_t* const cell = block + detour.cell;
    pointAt(cell, RelocationKind::Absolute64, addressOf(block, object, id), name);
    if (!detour.hasStub) continue;
    uint8_t* const stub = block + detour.stub;
    std::ranges::copy(arch_.stub, stub);
    for (const Relocation& relocation : arch_.stubRelocations) {
      pointAt(stub + relocation.offset, relocation.kind, asAddress(cell) + relocation.addend, name);
    }
  }
}

void Linker::fillUnwindTable(uint8_t* block, size_t object) const {
  const Plan& plan = plans_[object];
  uint8_t* const table = block + plan.unwindOffset;
  std::ranges::copy(plan.unwind.bytes, table);
  for (size_t index = 0; index < plan.unwind.startFields.size(); ++index) {
    const UnwindEntry& entry = objects_[object].unwindEntries[index];
    pointAt(table + plan.unwind.startFields[index], UnwindTable::kStartFieldKind,
            asAddress(block) + offsetOf(object, entry.section) + entry.offset, "");
  }
}

}  // namespace lathe::runtime
