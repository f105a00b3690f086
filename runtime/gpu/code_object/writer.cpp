#include "runtime/gpu/code_object/writer.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "runtime/gpu/code_object/kernel_records.h"
#include "runtime/gpu/code_object/shared_object.h"
#include "support/error.h"

namespace lathe::runtime {
namespace {

using Place = SharedObject::Place;

constexpr uint8_t kHsaAbi = 64;
constexpr uint8_t kVersion5 = 3;
constexpr uint32_t kRelative64 = 13;
constexpr Align kLargestAlign(4096);

class CodeObjectWriter {
 public:
  explicit CodeObjectWriter(const Object& object)
      : object_(object), gpu_(*gpuOf(object.arch)), needs_(object, gpu_) {}

  std::string write() && {
    file_.append(SharedObject::kNote, metadataNoteOf(gpu_, object_, needs_.kernels()), Align(4));
    // Descriptors come first, where a disassembler expects them.
    for (size_t at = 0; at < needs_.kernels().size(); ++at) {
      descriptors_.push_back(
          file_.reserve(SharedObject::kConstants, sizeof(KernelDescriptor), Align(64)));
    }
    for (const Section& section : object_.sections) places_.add(addSection(section));
    padCode();
    addSymbols();
    addPointers();

    file_.layOut();
    for (const GpuFunction& function : object_.gpuFunctions) resolveCode(function);
    resolveData();
    for (size_t at = 0; at < descriptors_.size(); ++at) {
      const KernelNeeds& kernel = needs_.kernels()[at];
      put(descriptors_[at],
          descriptorOf(gpu_, kernel, distance(descriptors_[at], kernel.function->symbol)));
    }
    return std::move(file_).write(
        {.machine = EM_AMDGPU, .osAbi = kHsaAbi, .abiVersion = kVersion5, .flags = gpu_.elfFlags});
  }

 private:
  /// None for LDS, which is not in the file.
  std::optional<Place> addSection(const Section& section) {
    if (section.name == kSharedSection) {
      const auto isSet = [](uint8_t byte) { return byte != 0; };
      if (!section.relocations.empty() || std::ranges::any_of(section.bytes, isSet))
        fail("LDS cannot be initialised");
      return std::nullopt;
    }
    if (section.align > kLargestAlign)
      fail("a code object cannot be aligned beyond ", kLargestAlign.bytes(), " bytes");
    const std::string_view bytes(reinterpret_cast<const char*>(section.bytes.data()),
                                 section.bytes.size());
    switch (section.kind) {
      case SectionKind::Code: return file_.append(SharedObject::kCode, bytes, section.align);
      case SectionKind::ReadOnly:
        return file_.append(SharedObject::kConstants, bytes, section.align);
      case SectionKind::Zeroed:
        return file_.reserve(SharedObject::kZeroed, section.size(), section.align);
      case SectionKind::Constructors:
      case SectionKind::Destructors:
        fail("constructors and destructors are not supported on a GPU");
      default: return file_.append(SharedObject::kData, bytes, section.align);
    }
  }

  /// The hardware fetches instructions well ahead. It finds `s_code_end` there, or `s_nop`.
  void padCode() {
    const uint32_t filler = gpu_.isGfx11() ? 0xbf9f'0000 : 0xbf80'0000;
    const size_t bytes = gpu_.isGfx11() ? 512 : 1088;
    const Place end = file_.reserve(SharedObject::kCode, bytes, Align(4));
    for (size_t at = 0; at < bytes; at += sizeof filler) put({end.part, end.offset + at}, filler);
    for (size_t at = 1; at < object_.gpuFunctions.size(); ++at) {
      const Symbol& before = object_.symbols[object_.gpuFunctions[at - 1].symbol];
      const Symbol& after = object_.symbols[object_.gpuFunctions[at].symbol];
      if (before.section != after.section) continue;
      for (uint64_t gap = before.offset + before.size; gap < after.offset; gap += sizeof filler) {
        put(placeOf(before.section, gap), uint32_t{0xbf80'0000});
      }
    }
  }

  void addSymbols() {
    std::set<std::string_view> likeDescriptors;
    for (const Symbol& symbol : object_.symbols) {
      if (!symbol.section || symbol.name.empty() || !places_[symbol.section]) continue;
      if (symbol.name.ends_with(kDescriptorSuffix)) likeDescriptors.insert(symbol.name);
      const bool isLocal = symbol.linkage == Linkage::Internal;
      addSymbol(symbol.name, placeOf(symbol.section, symbol.offset), symbol.size, isLocal,
                symbol.kind == SymbolKind::Function ? STT_FUNC : STT_OBJECT);
    }
    for (size_t at = 0; at < descriptors_.size(); ++at) {
      const std::string& name = object_.symbols[needs_.kernels()[at].function->symbol].name;
      if (name.empty()) fail("a kernel needs a name");
      const std::string descriptor = concat(name, kDescriptorSuffix);
      if (likeDescriptors.contains(descriptor))
        fail("'", descriptor, "' is taken by the descriptor of kernel '", name, "'");
      addSymbol(descriptor, descriptors_[at], sizeof(KernelDescriptor), false, STT_OBJECT);
    }
    // To a disassembler a descriptor ends at the next symbol, and private constants have none.
    if (!descriptors_.empty()) {
      const Place last = descriptors_.back();
      addSymbol("$constants", {last.part, last.offset + sizeof(KernelDescriptor)}, 0, true,
                STT_OBJECT);
    }
  }

  void addSymbol(std::string_view name, Place place, uint64_t size, bool isLocal, uint8_t type) {
    if (name.find('\0') != std::string_view::npos) fail("a symbol's name holds a zero byte");
    file_.addSymbol(
        name, place, size,
        {.st_info = static_cast<uint8_t>(ELF64_ST_INFO(isLocal ? STB_LOCAL : STB_GLOBAL, type)),
         .st_other = static_cast<uint8_t>(isLocal ? STV_DEFAULT : STV_PROTECTED)});
  }

  void forEachRelocation(auto visit) const {
    for (const SectionId id : object_.sections.ids()) {
      for (const Relocation& relocation : object_.sections[id].relocations) {
        visit(placeOf(id, relocation.offset), relocation);
      }
    }
  }

  void addPointers() {
    forEachRelocation([&](Place field, const Relocation& relocation) {
      if (relocation.kind == RelocationKind::Absolute32)
        fail("a global cannot hold a 32-bit address on a GPU");
      if (relocation.kind != RelocationKind::Absolute64) return;
      Place target = placeOf(relocation.symbol);
      target.offset += relocation.addend;
      file_.addPointer(field, target, kRelative64);
    });
  }

  void resolveData() {
    forEachRelocation([&](Place field, const Relocation& relocation) {
      const auto value = static_cast<int64_t>(distance(field, relocation.symbol) +
                                              static_cast<uint64_t>(relocation.addend));
      if (relocation.kind == RelocationKind::Relative64) put(field, value);
      if (relocation.kind != RelocationKind::Relative32) return;
      if (!fitsInt32(value))
        fail("the distance to '", object_.symbols[relocation.symbol].name,
             "' does not fit 32 bits");
      put(field, static_cast<int32_t>(value));
    });
  }

  void resolveCode(const GpuFunction& function) {
    using enum GpuReference::Kind;
    const Symbol& owner = object_.symbols[function.symbol];
    for (const GpuReference& reference : function.references) {
      const Place field = placeOf(owner.section, owner.offset + reference.offset);
      const uint64_t value =
          reference.addend + (reference.isShared()
                                  ? uint64_t{needs_.sharedAddressOf(function, reference.symbol)}
                                  : distance(field, reference.symbol));
      if (reference.kind != SharedOffset) {
        put(field, static_cast<int32_t>(reference.kind == DistanceHigh ? value >> 32 : value));
      } else if (value <= UINT16_MAX) {
        put(field, static_cast<uint16_t>(value));
      } else {
        fail("function '", owner.name, "' reaches past the end of LDS");
      }
    }
  }

  Place placeOf(SectionId section, uint64_t offset) const {
    return {places_[section]->part, places_[section]->offset + offset};
  }

  Place placeOf(SymbolId id) const {
    const Symbol& symbol = object_.symbols[id];
    if (!symbol.section)
      fail("unresolved symbol '", symbol.name, "': a GPU's module must define all that it uses");
    if (!places_[symbol.section])
      fail("'", symbol.name, "' is in LDS, and has no address in global memory");
    return placeOf(symbol.section, symbol.offset);
  }

  /// Modulo 2^64, since an alias may lie anywhere.
  uint64_t distance(Place from, SymbolId to) const {
    return file_.addressOf(placeOf(to)) - file_.addressOf(from);
  }

  void put(Place place, const auto& value) {
    std::memcpy(file_.bytesAt(place), &value, sizeof value);
  }

  const Object& object_;
  const Gpu& gpu_;
  const ModuleNeeds needs_;
  SharedObject file_;
  Table<SectionId, std::optional<Place>> places_;
  std::vector<Place> descriptors_;
};

}  // namespace

std::string writeCodeObject(const Object& object) { return CodeObjectWriter(object).write(); }

}  // namespace lathe::runtime
