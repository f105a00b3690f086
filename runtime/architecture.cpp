#include "runtime/architecture.h"

#include <elf.h>

#include <array>

namespace lathe::runtime {
namespace {

using Via = RelocationInfo::Via;

constexpr auto kRelocations = std::to_array<RelocationInfo>({
    {8, false, Via::Symbol},  // Absolute64
    {4, false, Via::Symbol},  // Absolute32
    {4, true, Via::Symbol},   // Relative32
    {8, true, Via::Symbol},   // Relative64
    {4, true, Via::Stub},     // X86Call
    {4, true, Via::Cell},     // X86GotLoad
});

constexpr std::array<uint32_t, kRelocations.size()> kX86RelocationTypes = {
    R_X86_64_64, R_X86_64_32, R_X86_64_PC32, R_X86_64_PC64, R_X86_64_PLT32, R_X86_64_REX_GOTPCRELX};

/// jmp *cell(%rip); int3; int3
constexpr auto kX86Stub = std::to_array<uint8_t>({0xff, 0x25, 0, 0, 0, 0, 0xcc, 0xcc});
constexpr std::array kX86StubRelocations = {
    Relocation{.offset = 2, .addend = -4, .kind = RelocationKind::Relative32}};

bool bypassX86Cell(uint8_t* field) {
  constexpr uint8_t kMov = 0x8b;
  constexpr uint8_t kLea = 0x8d;
  uint8_t& opcode = field[-2];
  if (opcode != kMov) return false;
  opcode = kLea;
  return true;
}

constexpr uint8_t kDwarfRsp = 7;
constexpr uint8_t kDwarfRip = 16;
constexpr std::array kX86EntryRules = {
    UnwindStep{.kind = UnwindStep::Kind::FrameAt, .reg = kDwarfRsp, .offset = 8},
    UnwindStep{.kind = UnwindStep::Kind::SavedAt, .reg = kDwarfRip, .offset = -8}};

constexpr std::array kArchitectures = {
    ArchInfo{.elfMachine = EM_X86_64,
             .elfUnwindSectionType = SHT_X86_64_UNWIND,
             .elfRelocationTypes = kX86RelocationTypes,
             .stub = kX86Stub,
             .stubRelocations = kX86StubRelocations,
             .bypassCell = bypassX86Cell,
             .codeUnit = 1,
             .stackUnit = -8,
             .returnAddress = kDwarfRip,
             .entryRules = kX86EntryRules},
};

}  // namespace

const RelocationInfo& infoOf(RelocationKind kind) {
  return kRelocations[static_cast<size_t>(kind)];
}

const ArchInfo& infoOf(Arch arch) { return kArchitectures[static_cast<size_t>(arch)]; }

}  // namespace lathe::runtime
