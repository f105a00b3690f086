#include "runtime/loader/linker.h"

#include <algorithm>
#include <map>
#include <utility>

#include "runtime/sites/site_code.h"
#include "support/error.h"

namespace lathe::runtime {
namespace {

using Via = RelocationInfo::Via;

constexpr uint64_t kGotEntryBytes = 8;
/// Far more than any process can map, and far from making a sum of sizes wrap around.
constexpr uint64_t kSizeLimit = uint64_t{1} << 56;

Protection protectionOf(SectionKind kind) {
  if (kind == SectionKind::Code) return Protection::Executable;
  const bool isWritable = kind == SectionKind::Writable || kind == SectionKind::Zeroed;
  return isWritable ? Protection::Writable : Protection::ReadOnly;
}

uint64_t asAddress(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

bool isCall(const Relocation& relocation) { return infoOf(relocation.kind).via == Via::Stub; }

/// Inline asm can put the distance to a GOT entry in data too.
bool mayFollowOpcode(const Section& section, const Relocation& relocation) {
  constexpr uint64_t kShortestOpcode = 2;
  return section.kind == SectionKind::Code && relocation.offset >= kShortestOpcode;
}

void pointAt(Block::Segment field, RelocationKind kind, uint64_t target, std::string_view name) {
  if (!reaches(asAddress(field.address), kind, target)) {
    fail(name.empty() ? "a private symbol" : concat("symbol '", name, "'"),
         " is out of reach of a ", 8 * infoOf(kind).fieldBytes, "-bit reference");
  }
  fillField(field.bytes, asAddress(field.address), kind, target);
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
  // Zeroed sections go last: they can be huge, and would push the others out of reach.
  for (const bool zeroed : {false, true}) {
    for (size_t object = 0; object < objects.size(); ++object) planSections(object, zeroed);
  }
  planDetours();
  planUnwindTables();
}

/// It counts a stub for every relocation, and all padding at its largest.
bool Linker::outgrowsCalls() const {
  uint64_t size = 0;
  for (const Object& object : objects_) {
    size += 2 * kSiteStubBytes * object.stackMaps.size();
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
      detour.hasGotEntry |= via == Via::GotEntry || (via == Via::Stub && isFar);
      detour.hasStub |= via == Via::Stub && isFar && !hasIslands_;
    }
  }
}

void Linker::planSections(size_t object, bool zeroed) {
  const Object& source = objects_[object];
  Plan& plan = plans_[object];
  // A site's stub comes right after its section, where its call reaches.
  std::multimap<uint32_t, size_t> sitesBySection;
  plan.siteStubs.resize(source.stackMaps.size());
  for (size_t site = 0; !zeroed && site < source.stackMaps.size(); ++site) {
    const StackMap& map = source.stackMaps[site];
    if (map.hasSwitch)
      sitesBySection.emplace(source.unwindEntries[map.unwindEntry].section.index(), site);
  }
  auto site = sitesBySection.begin();
  for (const SectionId id : source.sections.ids()) {
    const Section& section = source.sections[id];
    if ((section.kind == SectionKind::Zeroed) != zeroed) continue;
    plan.sections[id] = reserve(protectionOf(section.kind), section.size(), section.align);
    if (hasIslands_) planIsland(object, id);
    for (; site != sitesBySection.end() && site->first == id.index(); ++site) {
      plan.siteStubs[site->second] =
          reserve(Protection::Executable, kSiteStubBytes, kSiteStubAlign);
    }
  }
}

void Linker::planIsland(size_t object, SectionId section) {
  const size_t calls =
      std::ranges::count_if(objects_[object].sections[section].relocations, isCall);
  plans_[object].islands[section] =
      reserve(Protection::Executable, calls * arch_.stub.size(), Align(arch_.stub.size()));
}

void Linker::planDetours() {
  const uint64_t stubBytes = arch_.stub.size();
  for (Plan& plan : plans_) {
    for (Detour& detour : plan.detours) {
      if (detour.hasStub)
        detour.stub = reserve(Protection::Executable, stubBytes, Align(stubBytes));
      if (detour.hasGotEntry)
        detour.gotEntry = reserve(Protection::ReadOnly, kGotEntryBytes, Align(kGotEntryBytes));
    }
  }
}

void Linker::planUnwindTables() {
  unwindTables_ = reserve(Protection::ReadOnly, 0, UnwindTable::kAlign);
  for (Plan& plan : plans_) {
    plan.unwindPosition = reserve(Protection::ReadOnly, plan.unwind.bytes.size(), Align());
  }
  reserve(Protection::ReadOnly, sizeof(uint32_t), Align());
}

Linker::Position Linker::reserve(Protection segment, uint64_t size, Align align) {
  Block::Extent& extent = extents_[static_cast<size_t>(segment)];
  const uint64_t offset = align.roundUp(extent.size);
  if (size > kSizeLimit || offset > kSizeLimit) fail("the code and data are too large to load");
  extent = {offset + size, std::max(extent.align, align)};
  return {segment, offset};
}

Linker::Position Linker::positionOf(size_t object, SymbolId symbol) const {
  const Binding& binding = bindings_[object][symbol];
  return positionOf(binding.object, binding.definition->section) + binding.definition->offset;
}

uint8_t* Linker::addressOf(const Segments& segments, size_t object, SymbolId symbol) const {
  const Binding& binding = bindings_[object][symbol];
  if (!binding.definition) return static_cast<uint8_t*>(binding.hostAddress);
  return positionOf(object, symbol).in(segments).address;
}

void Linker::fill(const Segments& segments) const {
  for (size_t object = 0; object < objects_.size(); ++object) {
    for (const SectionId id : objects_[object].sections.ids()) {
      copyBytes(objects_[object].sections[id].bytes, positionOf(object, id).in(segments).bytes);
      relocateSection(segments, object, id);
    }
    fillDetours(segments, object);
    fillUnwindTable(segments, object);
  }
}

void Linker::relocateSection(const Segments& segments, size_t object, SectionId section) const {
  const Plan& plan = plans_[object];
  const auto addressAt = [&](Position position) {
    return asAddress(position.in(segments).address);
  };
  Position island = hasIslands_ ? plan.islands[section] : Position();
  for (const Relocation& relocation : objects_[object].sections[section].relocations) {
    const Block::Segment field = (positionOf(object, section) + relocation.offset).in(segments);
    const Detour& detour = plan.detours[relocation.symbol];
    const std::string& name = objects_[object].symbols[relocation.symbol].name;
    const Via via = infoOf(relocation.kind).via;
    uint64_t target = asAddress(addressOf(segments, object, relocation.symbol));
    const bool isNear =
        reaches(asAddress(field.address), relocation.kind, target + relocation.addend);
    if (via == Via::Stub && !isNear && hasIslands_) {
      fillStub(segments, island, detour.gotEntry, name);
      target = addressAt(std::exchange(island, island + arch_.stub.size()));
    } else if (via == Via::Stub && !isNear && detour.hasStub) {
      target = addressAt(detour.stub);
    } else if (via == Via::GotEntry) {
      const bool isBypassed = isNear &&
                              mayFollowOpcode(objects_[object].sections[section], relocation) &&
                              arch_.bypassGotEntry != nullptr && arch_.bypassGotEntry(field.bytes);
      if (!isBypassed) target = addressAt(detour.gotEntry);
    }
    pointAt(field, relocation.kind, target + relocation.addend, name);
  }
}

void Linker::fillStub(const Segments& segments, Position stub, Position gotEntry,
                      std::string_view name) const {
  std::ranges::copy(arch_.stub, stub.in(segments).bytes);
  for (const Relocation& relocation : arch_.stubRelocations) {
    pointAt((stub + relocation.offset).in(segments), relocation.kind,
            asAddress(gotEntry.in(segments).address) + relocation.addend, name);
  }
}

void Linker::fillDetours(const Segments& segments, size_t object) const {
  for (const SymbolId id : objects_[object].symbols.ids()) {
    const Detour& detour = plans_[object].detours[id];
    if (!detour.hasGotEntry) continue;
    const std::string& name = objects_[object].symbols[id].name;
    pointAt(detour.gotEntry.in(segments), RelocationKind::Absolute64,
            asAddress(addressOf(segments, object, id)), name);
    if (detour.hasStub) fillStub(segments, detour.stub, detour.gotEntry, name);
  }
}

void Linker::fillUnwindTable(const Segments& segments, size_t object) const {
  const Plan& plan = plans_[object];
  copyBytes(plan.unwind.bytes, plan.unwindPosition.in(segments).bytes);
  for (const auto& [offset, target] : plan.unwind.fields) {
    const Position position = positionOf(object, target.section) + target.offset;
    pointAt((plan.unwindPosition + offset).in(segments), UnwindTable::kFieldKind,
            asAddress(position.in(segments).address), "");
  }
}

}  // namespace lathe::runtime
