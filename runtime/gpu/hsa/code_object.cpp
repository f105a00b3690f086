#include "runtime/gpu/hsa/code_object.h"

#include <elf.h>

#include <algorithm>
#include <map>

#include "runtime/gpu/hsa/message_pack.h"
#include "runtime/gpu/hsa/records.h"
#include "support/bits.h"
#include "support/error.h"
#include "support/gpu.h"

namespace lathe::runtime::hsa {
namespace {

using Kind = Packed::Kind;

constexpr uint8_t kHsaAbi = 64;
/// The ELF ABI versions of code objects v4 to v6.
constexpr uint8_t kOldestAbiVersion = 2;
constexpr uint8_t kNewestAbiVersion = 4;
constexpr uint64_t kLargestImage = uint64_t{1} << 32;
constexpr size_t kMostSegments = 64;
constexpr uint32_t kMostArgumentBytes = 1 << 20;
/// Headers and symbols can all point at the same bytes. Reading may take this many times the file.
constexpr uint64_t kMostReadings = 16;

enum RelocationType : uint8_t {
  Low32 = 1,
  High32 = 2,
  Absolute64 = 3,
  Absolute32 = 6,
  Relative64 = 13
};

uint32_t numberIn(const Packed& value, std::string_view key) {
  if (value.kind != Kind::Number || value.number > UINT32_MAX)
    fail("the metadata's '", key, "' is out of range");
  return value.number;
}

uint32_t numberAt(const Packed& map, std::string_view key) {
  return numberIn(map.at(key, Kind::Number), key);
}

std::optional<Extent> extentAt(const Packed& map, std::string_view key) {
  if (!map.find(key)) return std::nullopt;
  const std::vector<Packed>& sizes = map.at(key, Kind::Array).items;
  if (sizes.size() != 3) fail("the metadata's '", key, "' does not have three numbers");
  return Extent{numberIn(sizes[0], key), numberIn(sizes[1], key), numberIn(sizes[2], key)};
}

Parameter readParameter(const Packed& entry, uint32_t argumentBytes) {
  Parameter parameter = {.kind = std::string(entry.at(".value_kind", Kind::Text).text),
                         .offset = numberAt(entry, ".offset"),
                         .size = numberAt(entry, ".size")};
  if (entry.find(".pointee_align")) parameter.pointeeAlign = numberAt(entry, ".pointee_align");
  if (!std::has_single_bit(parameter.pointeeAlign)) fail("the metadata has an invalid alignment");
  if (uint64_t{parameter.offset} + parameter.size > argumentBytes) {
    fail("the metadata puts an argument outside the kernel's ", argumentBytes, " bytes of them");
  }
  return parameter;
}

class Reader {
 public:
  explicit Reader(std::string_view bytes) : object_{.bytes = bytes} {}

  CodeObject read() {
    const Elf64_Ehdr header = readHeader();
    readSegments(slice(object_.bytes, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)));
    sections_ = recordsIn<Elf64_Shdr>(
        slice(object_.bytes, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));
    for (const Elf64_Shdr& section : sections_) {
      if (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM) readSymbols(section);
    }
    for (const Elf64_Shdr& section : sections_) {
      if (section.sh_type == SHT_NOTE) readNotes(counted(contentsOf(section)));
      if (section.sh_type == SHT_RELA && section.sh_flags & SHF_ALLOC) readRelocations(section);
    }
    if (object_.gpu.empty()) fail("the code object has no metadata");
    return std::move(object_);
  }

 private:
  Elf64_Ehdr readHeader() {
    if (!isElf(object_.bytes)) fail("this is not a code object: it has no ELF header");
    const auto header = recordAt<Elf64_Ehdr>(object_.bytes, 0);
    if (header.e_machine != EM_AMDGPU || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_ident[EI_DATA] != ELFDATA2LSB) {
      fail("this ELF file is not for an AMD GPU");
    }
    if (header.e_ident[EI_OSABI] != kHsaAbi) fail("the code object is not for the HSA ABI");
    const uint8_t version = header.e_ident[EI_ABIVERSION];
    if (version < kOldestAbiVersion || version > kNewestAbiVersion) {
      fail("the code object is of version ", version + 2, ", and only 4 to 6 are supported");
    }
    if (header.e_type != ET_DYN) fail("the code object is not linked; use 'ld.lld -shared'");
    if (header.e_phentsize != sizeof(Elf64_Phdr) || header.e_shentsize != sizeof(Elf64_Shdr)) {
      fail("the code object has a damaged ELF header");
    }
    object_.flags = header.e_flags;
    return header;
  }

  void readSegments(std::string_view table) {
    uint64_t end = 0;
    for (const Elf64_Phdr& entry : recordsIn<Elf64_Phdr>(table)) {
      if (entry.p_type != PT_LOAD) continue;
      if (object_.segments.size() == kMostSegments)
        fail("the code object has more than ", kMostSegments, " segments");
      if (entry.p_vaddr < end) fail("the code object's segments overlap or do not ascend");
      if (std::max(entry.p_vaddr, entry.p_memsz) > kLargestImage ||
          entry.p_filesz > entry.p_memsz) {
        fail("the code object has a segment of an impossible size");
      }
      end = entry.p_vaddr + entry.p_memsz;
      object_.segments.push_back({.address = entry.p_vaddr,
                                  .size = entry.p_memsz,
                                  .contents = slice(object_.bytes, entry.p_offset, entry.p_filesz),
                                  .isWritable = (entry.p_flags & PF_W) != 0,
                                  .isExecutable = (entry.p_flags & PF_X) != 0});
    }
    if (object_.segments.empty()) fail("the code object has nothing to load");
  }

  std::string_view contentsOf(const Elf64_Shdr& section) const {
    return slice(object_.bytes, section.sh_offset, section.sh_size);
  }

  std::string_view counted(std::string_view bytes) {
    bytesRead_ += bytes.size();
    if (bytesRead_ > kMostReadings * object_.bytes.size())
      fail("the code object's sections or names overlap");
    return bytes;
  }

  const Elf64_Shdr& linkOf(const Elf64_Shdr& section) const {
    if (section.sh_link >= sections_.size()) fail("the code object has a damaged section header");
    return sections_[section.sh_link];
  }

  std::string_view nameOf(const Elf64_Sym& symbol, const Elf64_Shdr& table) const {
    return nameAt(contentsOf(linkOf(table)), symbol.st_name);
  }

  const Segment& segmentHolding(uint64_t address, uint64_t size, std::string_view what) const {
    for (const Segment& segment : object_.segments) {
      if (size <= segment.size && address - segment.address <= segment.size - size) return segment;
    }
    fail(what, " lies outside the code object's segments");
  }

  void readSymbols(const Elf64_Shdr& table) {
    for (const Elf64_Sym& symbol : recordsIn<Elf64_Sym>(counted(contentsOf(table)))) {
      if (symbol.st_shndx != SHN_UNDEF)
        addresses_.emplace(counted(nameOf(symbol, table)), symbol.st_value);
    }
  }

  uint64_t addressOf(std::string_view name) const {
    const auto found = addresses_.find(name);
    if (found == addresses_.end()) fail("the code object does not define '", name, "'");
    return found->second;
  }

  void readRelocations(const Elf64_Shdr& section) {
    for (const Elf64_Rela& entry : recordsIn<Elf64_Rela>(counted(contentsOf(section)))) {
      AddressField field = {.address = entry.r_offset, .target = uint64_t(entry.r_addend)};
      const uint32_t type = ELF64_R_TYPE(entry.r_info);
      switch (type) {
        case High32: field.shift = 32; [[fallthrough]];
        case Low32:
        case Absolute32: field.bytes = 4; [[fallthrough]];
        case Absolute64: field.target += valueOf(ELF64_R_SYM(entry.r_info), linkOf(section)); break;
        case Relative64: break;
        default:
          fail("the code object has a relocation of type ", type, ", which no loader applies");
      }
      segmentHolding(field.address, field.bytes, "a relocation");
      object_.addressFields.push_back(field);
    }
  }

  uint64_t valueOf(uint64_t index, const Elf64_Shdr& table) const {
    const auto symbol = recordAt<Elf64_Sym>(contentsOf(table), index * sizeof(Elf64_Sym));
    if (symbol.st_shndx == SHN_UNDEF) fail("undefined symbol '", nameOf(symbol, table), "'");
    return symbol.st_value;
  }

  void readNotes(std::string_view notes) {
    for (const std::string_view document : metadataIn(notes)) readMetadata(unpack(document));
  }

  void readMetadata(const Packed& metadata) {
    // The target reads "amdgcn-amd-amdhsa--gfx90a:xnack-".
    std::string_view target = metadata.at("amdhsa.target", Kind::Text).text;
    target = target.substr(0, target.find(':'));
    object_.gpu = target.substr(std::min(target.find("gfx"), target.size()));
    for (const Packed& entry : metadata.at("amdhsa.kernels", Kind::Array).items) {
      object_.kernels.push_back(readKernel(entry));
    }
  }

  Kernel readKernel(const Packed& entry) const {
    Kernel kernel = {.name = std::string(entry.at(".name", Kind::Text).text),
                     .symbol = std::string(entry.at(".symbol", Kind::Text).text),
                     .argumentBytes = numberAt(entry, ".kernarg_segment_size"),
                     .largestGroup = numberAt(entry, ".max_flat_workgroup_size"),
                     .requiredGroup = extentAt(entry, ".reqd_workgroup_size"),
                     .vgprs = numberAt(entry, ".vgpr_count"),
                     .sgprs = numberAt(entry, ".sgpr_count")};
    if (kernel.argumentBytes > kMostArgumentBytes) fail("the metadata asks for too many arguments");
    if (const Packed* parameters = entry.find(".args")) {
      for (const Packed& parameter : parameters->items) {
        kernel.parameters.push_back(readParameter(parameter, kernel.argumentBytes));
      }
    }
    readDescriptor(kernel);
    for (const Gpu& gpu : allGpus()) {
      if (lathe::nameOf(gpu.arch) != object_.gpu) continue;
      kernel.mostLdsBytes = gpu.sharedBytes;
      kernel.mostScratchBytes = std::max(kernel.mostScratchBytes, gpu.privateBytesPerLane);
    }
    return kernel;
  }

  void readDescriptor(Kernel& kernel) const {
    const uint64_t address = addressOf(kernel.symbol);
    const Segment& segment = segmentHolding(address, sizeof(Descriptor), "a kernel descriptor");
    kernel.descriptorAddress = address;
    kernel.descriptor = recordAt<Descriptor>(segment.contents, address - segment.address);
    const uint64_t entry = address + kernel.descriptor.entryOffset;
    if (address % 64 != 0 || entry % 256 != 0) {
      fail("the descriptor or the entry of '", kernel.name, "' is misaligned");
    }
    if (!segmentHolding(entry, 4, "a kernel's entry").isExecutable) {
      fail("the entry of '", kernel.name, "' is not executable");
    }
  }

  CodeObject object_;
  std::vector<Elf64_Shdr> sections_;
  std::map<std::string_view, uint64_t> addresses_;
  uint64_t bytesRead_ = 0;
};

}  // namespace

const Kernel& CodeObject::kernel(std::string_view name) const {
  std::string names;
  for (const Kernel& candidate : kernels) {
    if (candidate.name == name) return candidate;
    names += concat(names.empty() ? "" : ", ", candidate.name);
  }
  fail("there is no kernel '", name, "'; the code object has ", names.empty() ? "none" : names);
}

bool isElf(std::string_view bytes) { return bytes.starts_with(ELFMAG); }

CodeObject readCodeObject(std::string_view bytes) { return Reader(bytes).read(); }

}  // namespace lathe::runtime::hsa
