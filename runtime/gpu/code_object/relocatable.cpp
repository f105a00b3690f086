#include "runtime/gpu/code_object/relocatable.h"

#include <algorithm>
#include <cstring>

#include "runtime/gpu/code_object/contents.h"
#include "runtime/gpu/code_object/driver_records.h"
#include "runtime/object/elf_writer.h"
#include "support/error.h"

namespace lathe::runtime {
namespace {

constexpr uint8_t kPalAbi = 65, kMesaAbi = 66;

/// Indexed by RelocationKind. Only code has 32-bit addresses, which are low halves.
constexpr auto kRelocationTypes = std::to_array<uint32_t>({3, 1, 4, 5, 10, 11});

class DriverObjectWriter {
 public:
  explicit DriverObjectWriter(const Object& object)
      : object_(object), gpu_(*gpuOf(object.arch)), needs_(object, gpu_) {}

  std::string write() && {
    for (const SectionId id : object_.sections.ids()) kept_.add(copySection(id));
    for (Symbol symbol : object_.symbols) {
      if (symbol.section) symbol.section = kept_[symbol.section];
      file_.symbols.add(std::move(symbol));
    }
    for (const GpuFunction& function : object_.gpuFunctions) addReferences(function);
    describeEntries();
    for (Symbol& symbol : file_.symbols) {
      if (!symbol.section) symbol.linkage = Linkage::External;
    }
    const GpuAbi abi = object_.gpuAbi;
    const uint8_t osAbi = abi == GpuAbi::Pal ? kPalAbi : abi == GpuAbi::Mesa ? kMesaAbi : 0;
    // Mesa's linker knows no other kind of relocation table.
    return writeRelocatable(
        file_, {.header = {.machine = EM_AMDGPU, .osAbi = osAbi, .flags = gpu_.elfFlags},
                .relocationTypes = kRelocationTypes,
                .hasImplicitAddends = true});
  }

 private:
  SectionId copySection(SectionId id) {
    Section section = object_.sections[id];
    if (!belongsInFile(section)) return {};
    for (const Relocation& relocation : section.relocations)
      requireInFile(object_, relocation.symbol);
    section.group = {};
    section.associated = {};
    if (section.kind == SectionKind::Code) {
      section.bytes = finishedCode(object_, id, needs_);
      std::ranges::copy(codeTrailer(gpu_), std::back_inserter(section.bytes));
    }
    return file_.sections.add(std::move(section));
  }

  void addReferences(const GpuFunction& function) {
    using enum GpuReference::Kind;
    const Symbol& owner = file_.symbols[function.symbol];
    Section& code = file_.sections[owner.section];
    for (const GpuReference& reference : function.references) {
      if (reference.isShared()) continue;
      if (reference.kind != AddressLow) requireInFile(object_, reference.symbol);
      const uint64_t field = owner.offset + reference.offset;
      const Symbol& target = file_.symbols[reference.symbol];
      if (target.section == owner.section) {
        const uint32_t part = reference.partOf(target.offset + reference.addend - field);
        std::memcpy(&code.bytes[field], &part, sizeof part);
        continue;
      }
      const RelocationKind kind = reference.kind == AddressLow    ? RelocationKind::Absolute32
                                  : reference.kind == DistanceLow ? RelocationKind::RelativeLow
                                                                  : RelocationKind::RelativeHigh;
      code.relocations.push_back({field, reference.addend, reference.symbol, kind});
    }
  }

  void addRecord(std::string name, std::string_view contents) {
    file_.sections.add({.name = std::move(name),
                        .kind = SectionKind::Debug,
                        .align = Align(4),
                        .bytes = {contents.begin(), contents.end()}});
  }

  void describeEntries() {
    const std::vector<KernelNeeds>& entries = needs_.kernels();
    if (object_.gpuAbi == GpuAbi::Pal) {
      if (entries.size() != 1)
        fail("a PAL pipeline has one compute entry point, and the module has ", entries.size());
      const std::string& name = file_.symbols[entries[0].function->symbol].name;
      return addRecord(".note", palNoteOf(gpu_, name, entries[0]));
    }
    addRecord(".AMDGPU.config", registerListOf(gpu_, entries));
    for (const KernelNeeds& entry : entries) {
      if (object_.gpuAbi != GpuAbi::Mesa || entry.function->kernel->isShader) continue;
      Symbol& symbol = file_.symbols[entry.function->symbol];
      std::ranges::copy(mesaHeaderOf(gpu_, entry),
                        &file_.sections[symbol.section].bytes[symbol.offset]);
      // STT_AMDGPU_HSA_KERNEL has the number that STT_GNU_IFUNC has on a CPU.
      symbol.isIndirect = true;
    }
  }

  const Object& object_;
  const Gpu& gpu_;
  const ModuleNeeds needs_;
  Object file_;
  Table<SectionId, SectionId> kept_;
};

}  // namespace

std::string writeDriverObject(const Object& object) { return DriverObjectWriter(object).write(); }

}  // namespace lathe::runtime
