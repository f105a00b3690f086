#include "runtime/gpu/code_object/writer.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "runtime/gpu/code_object/contents.h"
#include "runtime/gpu/code_object/kernel_records.h"
#include "runtime/gpu/code_object/shared_object.h"
#include "support/error.h"

namespace lathe::runtime {
namespace {

using Place = SharedObject::Place;

constexpr uint8_t kHsaAbi = 64;
constexpr uint8_t kVersion5 = 3;
constexpr uint32_t kRelative64 = 13;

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
    for (const SectionId id : object_.sections.ids()) places_.add(addSection(id));
    append(SharedObject::kCode, codeTrailer(gpu_), Align(4));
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
  Place append(SharedObject::Part part, const std::vector<uint8_t>& bytes, Align align) {
    return file_.append(part, {reinterpret_cast<const char*>(bytes.data()), bytes.size()}, align);
  }

  std::optional<Place> addSection(SectionId id) {
    const Section& section = object_.sections[id];
    if (!belongsInFile(section)) return std::nullopt;
    switch (section.kind) {
      case SectionKind::Code:
        return append(SharedObject::kCode, finishedCode(object_, id, needs_), section.align);
      case SectionKind::ReadOnly:
        return append(SharedObject::kConstants, section.bytes, section.align);
      case SectionKind::Zeroed:
        return file_.reserve(SharedObject::kZeroed, section.size(), section.align);
      default: return append(SharedObject::kData, section.bytes, section.align);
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
    const Symbol& owner = object_.symbols[function.symbol];
    for (const GpuReference& reference : function.references) {
      if (reference.isShared()) continue;
      const Place field = placeOf(owner.section, owner.offset + reference.offset);
      put(field, reference.partOf(reference.addend + distance(field, reference.symbol)));
    }
  }

  Place placeOf(SectionId section, uint64_t offset) const {
    return {places_[section]->part, places_[section]->offset + offset};
  }

  Place placeOf(SymbolId id) const {
    requireInFile(object_, id);
    const Symbol& symbol = object_.symbols[id];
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
