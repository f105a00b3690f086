#include "tools/simulator/driver_object.h"

#include <algorithm>
#include <map>

#include "runtime/gpu/hsa/message_pack.h"
#include "runtime/gpu/hsa/records.h"
#include "support/gpu_inputs.h"
#include "tools/simulator/model.h"

namespace lathe::tools::gpu {
namespace {

using namespace runtime::hsa;

constexpr uint8_t kHsaAbi = 64, kPalAbi = 65, kMesaAbi = 66;
constexpr uint8_t kKernelSymbol = 10;
constexpr uint32_t kRsrc1 = 0x2e12, kRsrc2 = 0x2e13, kScratchSize = 0x2e18, kInitiator = 0x2e00;
constexpr uint16_t kWavesOf32 = 1 << 10;
constexpr uint64_t kLargestSection = 1 << 28;

/// By the number of their word.
using Registers = std::map<uint32_t, uint32_t>;

const Model& modelFor(uint32_t flags) {
  const auto* const model = std::ranges::find(kModels, flags & 255, &Model::machine);
  if (model == kModels.end()) fail("the simulator does not have the object's GPU");
  return *model;
}

class Linker {
 public:
  Linker(std::string_view bytes, const Elf64_Ehdr& header)
      : model_(modelFor(header.e_flags)),
        object_{.bytes = bytes, .gpu = std::string(model_.name), .flags = header.e_flags},
        sections_(recordsIn<Elf64_Shdr>(
            slice(bytes, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)))),
        sectionNames_(contentsOf(section(header.e_shstrndx))) {
    const uint8_t abi = header.e_ident[EI_OSABI];
    object_.abi = abi == kPalAbi ? GpuAbi::Pal : abi == kMesaAbi ? GpuAbi::Mesa : GpuAbi::Bare;
  }

  CodeObject link() && {
    placeSections();
    const auto table = std::ranges::find(sections_, SHT_SYMTAB, &Elf64_Shdr::sh_type);
    if (table == sections_.end() || object_.segments.empty())
      fail("the object has nothing to load");
    symbols_ = recordsIn<Elf64_Sym>(contentsOf(*table));
    symbolNames_ = contentsOf(section(table->sh_link));
    for (const Elf64_Shdr& header : sections_) {
      if (header.sh_type == SHT_RELA) fail("the object's relocations are not of type REL");
      if (header.sh_type == SHT_REL && (section(header.sh_info).sh_flags & SHF_ALLOC))
        relocate(header);
      if (header.sh_type == SHT_NOTE && object_.abi == GpuAbi::Pal) {
        for (const std::string_view note : metadataIn(contentsOf(header)))
          readPipeline(unpack(note));
      }
      if (nameAt(sectionNames_, header.sh_name) == ".AMDGPU.config")
        readRegisterList(contentsOf(header));
    }
    return std::move(object_);
  }

 private:
  const Elf64_Shdr& section(size_t index) const {
    if (index >= sections_.size()) fail("the object has a damaged section header");
    return sections_[index];
  }
  std::string_view contentsOf(const Elf64_Shdr& header) const {
    return header.sh_type == SHT_NOBITS ? ""
                                        : slice(object_.bytes, header.sh_offset, header.sh_size);
  }
  std::string_view nameOf(const Elf64_Sym& symbol) const {
    return nameAt(symbolNames_, symbol.st_name);
  }
  uint64_t addressOf(const Elf64_Sym& symbol) const {
    if (symbol.st_shndx == SHN_UNDEF) fail("undefined symbol '", nameOf(symbol), "'");
    return section(symbol.st_shndx).sh_addr + symbol.st_value;
  }

  /// Each on a page of its own, and the writable ones last.
  void placeSections() {
    constexpr Align kPage(4096);
    uint64_t end = kPalTableOffset + 1;
    for (const bool isWritable : {false, true}) {
      for (Elf64_Shdr& header : sections_) {
        if (!(header.sh_flags & SHF_ALLOC) || isWritable != ((header.sh_flags & SHF_WRITE) != 0))
          continue;
        if (std::max(header.sh_size, end) > kLargestSection) fail("the object is too large");
        header.sh_addr = kPage.roundUp(end);
        end = header.sh_addr + header.sh_size;
        object_.segments.push_back({header.sh_addr, header.sh_size, contentsOf(header), isWritable,
                                    (header.sh_flags & SHF_EXECINSTR) != 0});
      }
    }
  }

  void relocate(const Elf64_Shdr& table) {
    enum : uint8_t { Low = 1, High, Whole, Near, Far, Short, RelativeLow = 10, RelativeHigh };
    const Elf64_Shdr& owner = section(table.sh_info);
    for (const Elf64_Rel& entry : recordsIn<Elf64_Rel>(contentsOf(table))) {
      const uint32_t type = ELF64_R_TYPE(entry.r_info);
      if (ELF64_R_SYM(entry.r_info) >= symbols_.size()) fail("a relocation has no symbol");
      if ((type < Low || type > Short) && type != RelativeLow && type != RelativeHigh)
        fail("the object has a relocation of type ", type, ", which no driver applies");
      const Elf64_Sym& symbol = symbols_[ELF64_R_SYM(entry.r_info)];
      const bool isWide = type == Whole || type == Far;
      AddressField field = {.address = owner.sh_addr + entry.r_offset,
                            .target = isWide ? recordAt<uint64_t>(contentsOf(owner), entry.r_offset)
                                             : recordAt<int32_t>(contentsOf(owner), entry.r_offset),
                            .shift = type == High || type == RelativeHigh ? 32U : 0U,
                            .bytes = isWide ? 8U : 4U};
      if (nameOf(symbol).starts_with("SCRATCH_RSRC_DWORD")) {
        field.origin = AddressField::Origin::ScratchDescriptor;
        field.shift = nameOf(symbol).ends_with('1') ? 32 : 0;
      } else if (type == Near || type == Far || type >= RelativeLow) {
        field.origin = AddressField::Origin::Nothing;
        field.target += addressOf(symbol) - field.address;
      } else {
        field.target += addressOf(symbol);
      }
      object_.addressFields.push_back(field);
    }
  }

  void readPipeline(const Packed& metadata) {
    using Kind = Packed::Kind;
    for (const Packed& pipeline : metadata.at("amdpal.pipelines", Kind::Array).items) {
      const Packed& stage = pipeline.at(".hardware_stages", Kind::Map).at(".cs", Kind::Map);
      const std::vector<Packed>& pairs = pipeline.at(".registers", Kind::Map).items;
      Registers registers;
      for (size_t at = 0; at + 1 < pairs.size(); at += 2)
        registers[pairs[at].number] = pairs[at + 1].number;
      const std::string_view name = stage.at(".entry_point_symbol", Kind::Text).text;
      for (const Elf64_Sym& symbol : symbols_) {
        if (nameOf(symbol) != name) continue;
        Kernel& entry = addEntry(symbol, registers);
        entry.descriptor.scratchBytes = stage.at(".scratch_memory_size", Kind::Number).number;
        // LLVM states the size of a wave only for a shader.
        if (entry.isShader && !(registers[kInitiator] >> 15 & 1))
          entry.descriptor.properties &= ~kWavesOf32;
      }
    }
  }

  /// LLVM lists every function in the order of their code, and Lathe only the entry points.
  void readRegisterList(std::string_view list) {
    constexpr uint32_t kLastKey = 8;
    std::vector<Registers> records(1);
    for (const auto& [key, value] : recordsIn<std::array<uint32_t, 2>>(list)) {
      records.back()[key / 4] = value;
      if (key == kLastKey) records.emplace_back();
    }
    records.pop_back();
    std::map<uint64_t, Elf64_Sym> functions;
    for (const Elf64_Sym& symbol : symbols_) {
      const uint8_t type = ELF64_ST_TYPE(symbol.st_info);
      if (type == STT_FUNC || type == kKernelSymbol) functions.emplace(addressOf(symbol), symbol);
    }
    if (records.size() != functions.size() && records.size() != 1)
      fail("the object does not say which functions its ", records.size(), " records are for");
    size_t at = 0;
    for (const auto& [address, symbol] : functions)
      addEntry(symbol, records[records.size() == 1 ? 0 : at++]);
  }

  Kernel& addEntry(const Elf64_Sym& symbol, Registers& registers) {
    const uint32_t ldsBlock = model_.series == Series::Gfx950 ? 1280 : 512;
    const uint32_t scratchBlock = model_.series >= Series::Gfx11 ? 256 : 1024;
    Kernel& kernel = object_.kernels.emplace_back(Kernel{.name = std::string(nameOf(symbol)),
                                                         .descriptorAddress = addressOf(symbol),
                                                         .largestGroup = kLargestWorkGroup,
                                                         .mostLdsBytes = 128 * ldsBlock});
    Descriptor& descriptor = kernel.descriptor;
    descriptor.rsrc1 = registers[kRsrc1];
    descriptor.rsrc2 = registers[kRsrc2];
    descriptor.properties = model_.isRdna() ? kWavesOf32 : 0;
    descriptor.ldsBytes = (descriptor.rsrc2 >> 15 & 511) * ldsBlock;
    descriptor.scratchBytes =
        (registers[kScratchSize] >> 12) * scratchBlock / descriptor.waveSize();
    // These records have no place for the start of the accumulation registers.
    if (model_.isCdna()) descriptor.rsrc3 = std::min(2 * (descriptor.rsrc1 & 63) + 1, 63U);
    if (ELF64_ST_TYPE(symbol.st_info) == kKernelSymbol) {
      const std::string_view code = contentsOf(section(symbol.st_shndx));
      descriptor.entryOffset = recordAt<int64_t>(code, symbol.st_value + 16);
      descriptor.rsrc1 = recordAt<uint32_t>(code, symbol.st_value + 48);
      descriptor.rsrc2 = recordAt<uint32_t>(code, symbol.st_value + 52);
      descriptor.properties = recordAt<uint16_t>(code, symbol.st_value + 56);
      descriptor.scratchBytes = recordAt<uint32_t>(code, symbol.st_value + 60);
      descriptor.ldsBytes = recordAt<uint32_t>(code, symbol.st_value + 64);
    } else {
      // Only a kernel counts its user SGPRs itself.
      kernel.isShader = object_.abi == GpuAbi::Mesa || (descriptor.rsrc2 >> 1 & 31) == 0;
    }
    return kernel;
  }

  const Model& model_;
  CodeObject object_;
  std::vector<Elf64_Shdr> sections_;
  std::string_view sectionNames_;
  std::vector<Elf64_Sym> symbols_;
  std::string_view symbolNames_;
};

}  // namespace

CodeObject readGpuObject(std::string_view bytes) {
  if (!isElf(bytes)) return readCodeObject(bytes);
  const auto header = recordAt<Elf64_Ehdr>(bytes, 0);
  const bool isForDriver = header.e_machine == EM_AMDGPU && header.e_type == ET_REL &&
                           header.e_ident[EI_OSABI] != kHsaAbi;
  return isForDriver ? Linker(bytes, header).link() : readCodeObject(bytes);
}

}  // namespace lathe::tools::gpu
