#include "runtime/gpu/code_object/contents.h"

#include <algorithm>
#include <cstring>

#include "support/error.h"

namespace lathe::runtime {
namespace {

constexpr Align kLargestAlign(4096);
constexpr uint32_t kNop = 0xbf80'0000, kCodeEnd = 0xbf9f'0000;

void fill(std::span<uint8_t> bytes, uint32_t word) {
  for (size_t at = 0; at < bytes.size(); at += sizeof word)
    std::memcpy(&bytes[at], &word, sizeof word);
}

}  // namespace

bool belongsInFile(const Section& section) {
  if (section.name == kSharedSection) {
    const auto isSet = [](uint8_t byte) { return byte != 0; };
    if (!section.relocations.empty() || std::ranges::any_of(section.bytes, isSet))
      fail("LDS cannot be initialised");
    return false;
  }
  if (section.align > kLargestAlign)
    fail("a code object cannot be aligned beyond ", kLargestAlign.bytes(), " bytes");
  if (section.kind == SectionKind::Constructors || section.kind == SectionKind::Destructors)
    fail("constructors and destructors are not supported on a GPU");
  for (const Relocation& relocation : section.relocations) {
    if (relocation.kind == RelocationKind::Absolute32)
      fail("a global cannot hold a 32-bit address on a GPU");
  }
  return true;
}

std::vector<uint8_t> finishedCode(const Object& object, SectionId section,
                                  const ModuleNeeds& needs) {
  std::vector<uint8_t> code = object.sections[section].bytes;
  const Symbol* before = nullptr;
  for (const GpuFunction& function : object.gpuFunctions) {
    const Symbol& owner = object.symbols[function.symbol];
    if (owner.section != section) continue;
    if (before)
      fill(std::span(code).first(owner.offset).subspan(before->offset + before->size), kNop);
    before = &owner;
    for (const GpuReference& reference : function.references) {
      if (!reference.isShared()) continue;
      const uint64_t value =
          reference.addend + uint64_t{needs.sharedAddressOf(function, reference.symbol)};
      const bool isShort = reference.kind == GpuReference::Kind::SharedOffset;
      if (isShort && value > UINT16_MAX)
        fail("function '", owner.name, "' reaches past the end of LDS");
      std::memcpy(&code[owner.offset + reference.offset], &value, isShort ? 2 : 4);
    }
  }
  return code;
}

std::vector<uint8_t> codeTrailer(const Gpu& gpu) {
  const bool isRdna = gpu.has(GpuTrait::WorkgroupProcessors);
  std::vector<uint8_t> trailer(isRdna ? 512 : 1088);
  fill(trailer, isRdna ? kCodeEnd : kNop);
  return trailer;
}

void requireInFile(const Object& object, SymbolId id) {
  const Symbol& symbol = object.symbols[id];
  if (!symbol.section)
    fail("unresolved symbol '", symbol.name, "': a GPU's module must define all that it uses");
  if (object.sections[symbol.section].name == kSharedSection)
    fail("'", symbol.name, "' is in LDS, and has no address in global memory");
}

}  // namespace lathe::runtime
