#include "runtime/object/architecture.h"

#include <elf.h>

#include <array>
#include <cstring>

#include "support/error.h"

namespace lathe::runtime {
namespace {

using Field = RelocationInfo::Field;
using Via = RelocationInfo::Via;

constexpr auto kRelocations = std::to_array<RelocationInfo>({
    {8, false, Via::Symbol},                          // Absolute64
    {4, false, Via::Symbol},                          // Absolute32
    {4, true, Via::Symbol},                           // Relative32
    {8, true, Via::Symbol},                           // Relative64
    {4, true, Via::Symbol},                           // RelativeLow
    {4, true, Via::Symbol},                           // RelativeHigh
    {4, false, Via::Symbol},                          // X86Signed32
    {4, true, Via::Stub},                             // X86Call
    {4, true, Via::GotEntry},                         // X86GotLoad
    {4, true, Via::Stub, Field::Branch},              // A64Call
    {4, true, Via::Stub, Field::Branch},              // A64Jump
    {4, true, Via::Symbol, Field::Page},              // A64Page
    {4, false, Via::Symbol, Field::PageOffset},       // A64Add
    {4, false, Via::Symbol, Field::PageOffset, 1},    // A64Access1
    {4, false, Via::Symbol, Field::PageOffset, 2},    // A64Access2
    {4, false, Via::Symbol, Field::PageOffset, 4},    // A64Access4
    {4, false, Via::Symbol, Field::PageOffset, 8},    // A64Access8
    {4, false, Via::Symbol, Field::PageOffset, 16},   // A64Access16
    {4, true, Via::GotEntry, Field::Page},            // A64GotPage
    {4, false, Via::GotEntry, Field::PageOffset, 8},  // A64GotLoad
    {4, true, Via::Thread},                           // X86ThreadIndex
    {4, true, Via::Thread},                           // X86ThreadGotLoad
    {4, false, Via::Thread},                          // X86ThreadOffset
    {4, true, Via::Thread, Field::Page},              // A64ThreadPage
    {4, false, Via::Thread, Field::PageOffset, 8},    // A64ThreadLoad
    {4, false, Via::Thread, Field::PageOffset},       // A64ThreadAdd
    {4, false, Via::Thread, Field::Branch},           // A64ThreadCall
    {4, true, Via::Thread, Field::Page},              // A64ThreadGotPage
    {4, false, Via::Thread, Field::PageOffset, 8},    // A64ThreadGotLoad
    {4, false, Via::Thread, Field::PageOffset},       // A64ThreadHigh
    {4, false, Via::Thread, Field::PageOffset},       // A64ThreadLow
});

using enum RelocationKind;

/// Indexed by RelocationKind, with 0 for the kinds of another architecture.
constexpr auto elfTypes(std::initializer_list<std::pair<RelocationKind, uint32_t>> rows) {
  std::array<uint32_t, kRelocations.size()> types{};
  for (const auto& [kind, type] : rows) types[static_cast<size_t>(kind)] = type;
  return types;
}

constexpr auto kX86RelocationTypes = elfTypes({
    {Absolute64, R_X86_64_64},
    {Absolute32, R_X86_64_32},
    {Relative32, R_X86_64_PC32},
    {Relative64, R_X86_64_PC64},
    {X86Signed32, R_X86_64_32S},
    {X86Call, R_X86_64_PLT32},
    {X86GotLoad, R_X86_64_REX_GOTPCRELX},
    {X86ThreadIndex, R_X86_64_TLSGD},
    {X86ThreadGotLoad, R_X86_64_GOTTPOFF},
    {X86ThreadOffset, R_X86_64_TPOFF32},
});

/// jmp *entry(%rip); int3; int3
constexpr auto kX86Stub = std::to_array<uint8_t>({0xff, 0x25, 0, 0, 0, 0, 0xcc, 0xcc});
constexpr std::array kX86StubRelocations = {
    Relocation{.offset = 2, .addend = -4, .kind = RelocationKind::Relative32}};

bool bypassX86GotEntry(uint8_t* field) {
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

constexpr auto kArmRelocationTypes = elfTypes({
    {Absolute64, R_AARCH64_ABS64},
    {Absolute32, R_AARCH64_ABS32},
    {Relative32, R_AARCH64_PREL32},
    {Relative64, R_AARCH64_PREL64},
    {A64Call, R_AARCH64_CALL26},
    {A64Jump, R_AARCH64_JUMP26},
    {A64Page, R_AARCH64_ADR_PREL_PG_HI21},
    {A64Add, R_AARCH64_ADD_ABS_LO12_NC},
    {A64Access1, R_AARCH64_LDST8_ABS_LO12_NC},
    {A64Access2, R_AARCH64_LDST16_ABS_LO12_NC},
    {A64Access4, R_AARCH64_LDST32_ABS_LO12_NC},
    {A64Access8, R_AARCH64_LDST64_ABS_LO12_NC},
    {A64Access16, R_AARCH64_LDST128_ABS_LO12_NC},
    {A64GotPage, R_AARCH64_ADR_GOT_PAGE},
    {A64GotLoad, R_AARCH64_LD64_GOT_LO12_NC},
    {A64ThreadPage, R_AARCH64_TLSDESC_ADR_PAGE21},
    {A64ThreadLoad, R_AARCH64_TLSDESC_LD64_LO12},
    {A64ThreadAdd, R_AARCH64_TLSDESC_ADD_LO12},
    {A64ThreadCall, R_AARCH64_TLSDESC_CALL},
    {A64ThreadGotPage, R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21},
    {A64ThreadGotLoad, R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC},
    {A64ThreadHigh, R_AARCH64_TLSLE_ADD_TPREL_HI12},
    {A64ThreadLow, R_AARCH64_TLSLE_ADD_TPREL_LO12_NC},
});

/// adrp x16, entry; ldr x16, [x16, :lo12:entry]; br x16; udf
constexpr auto kArmStub = std::bit_cast<std::array<uint8_t, 16>>(
    std::array<uint32_t, 4>{0x9000'0010, 0xf940'0210, 0xd61f'0200, 0});
constexpr std::array kArmStubRelocations = {
    Relocation{.offset = 0, .kind = RelocationKind::A64Page},
    Relocation{.offset = 4, .kind = RelocationKind::A64Access8}};

constexpr uint8_t kDwarfLr = 30;
constexpr uint8_t kDwarfSp = 31;
constexpr std::array kArmEntryRules = {
    UnwindStep{.kind = UnwindStep::Kind::FrameAt, .reg = kDwarfSp, .offset = 0}};

/// nop; mov r11, [rip + entry]; call r11
constexpr auto kX86SiteCall =
    std::to_array<uint8_t>({0x0f, 0x1f, 0x00, 0x4c, 0x8b, 0x1d, 0, 0, 0, 0, 0x41, 0xff, 0xd3});
constexpr std::array kX86SiteCallRelocations = {
    Relocation{.offset = 6, .addend = -4, .kind = RelocationKind::X86GotLoad}};

/// nop; adrp x16, entry; ldr x16, [x16, :lo12:entry]; blr x16
constexpr auto kArmSiteCall = std::bit_cast<std::array<uint8_t, 16>>(
    std::array<uint32_t, 4>{0xd503'201f, 0x9000'0010, 0xf940'0210, 0xd63f'0200});
constexpr std::array kArmSiteCallRelocations = {
    Relocation{.offset = 4, .kind = RelocationKind::A64GotPage},
    Relocation{.offset = 8, .kind = RelocationKind::A64GotLoad}};

constexpr uint32_t kGuardedControlStack = 4;

constexpr ArchInfo kArm = {
    .elfMachine = EM_AARCH64,
    .elfUnwindSectionType = SHT_PROGBITS,
    .elfRelocationTypes = kArmRelocationTypes,
    .callReach = uint64_t{1} << 27,
    .stub = kArmStub,
    .stubRelocations = kArmStubRelocations,
    .siteCall = kArmSiteCall,
    .siteCallRelocations = kArmSiteCallRelocations,
    .codeUnit = 4,
    .stackUnit = -8,
    .returnAddress = kDwarfLr,
    .entryRules = kArmEntryRules,
    .protectionProperty = GNU_PROPERTY_AARCH64_FEATURE_1_AND,
    .protectionBits = {GNU_PROPERTY_AARCH64_FEATURE_1_BTI, GNU_PROPERTY_AARCH64_FEATURE_1_PAC,
                       kGuardedControlStack}};

/// Indexed by Arch.
constexpr std::array kArchitectures = {
    ArchInfo{
        .elfMachine = EM_X86_64,
        .elfUnwindSectionType = SHT_X86_64_UNWIND,
        .elfRelocationTypes = kX86RelocationTypes,
        .stub = kX86Stub,
        .stubRelocations = kX86StubRelocations,
        .siteCall = kX86SiteCall,
        .siteCallRelocations = kX86SiteCallRelocations,
        .bypassGotEntry = bypassX86GotEntry,
        .codeUnit = 1,
        .stackUnit = -8,
        .returnAddress = kDwarfRip,
        .entryRules = kX86EntryRules,
        .protectionProperty = GNU_PROPERTY_X86_FEATURE_1_AND,
        .protectionBits = {GNU_PROPERTY_X86_FEATURE_1_IBT, 0, GNU_PROPERTY_X86_FEATURE_1_SHSTK}},
    kArm,
    kArm,
};

constexpr unsigned kPageBits = 12;

/// The number for a field, before it is cut to size.
int64_t numberFor(uint64_t field, const RelocationInfo& info, uint64_t target) {
  const uint64_t origin = info.isRelative ? field : 0;
  if (info.field == Field::PageOffset) return static_cast<int64_t>(target & lowBits(kPageBits));
  const unsigned dropped = info.field == Field::Page ? kPageBits : 0;
  return static_cast<int64_t>((target >> dropped) - (origin >> dropped));
}

}  // namespace

const RelocationInfo& infoOf(RelocationKind kind) {
  return kRelocations[static_cast<size_t>(kind)];
}

const ArchInfo& infoOf(Arch arch) {
  if (isGpu(arch)) fail(nameOf(arch), " is not a CPU");
  return kArchitectures[static_cast<size_t>(arch)];
}

bool reaches(uint64_t field, RelocationKind kind, uint64_t target) {
  const RelocationInfo& info = infoOf(kind);
  const int64_t number = numberFor(field, info, target);
  switch (info.field) {
    case Field::Branch: return fitsSigned(number, 28) && number % 4 == 0;
    case Field::Page: return fitsSigned(number, 21);
    case Field::PageOffset: return number % info.unitBytes == 0;
    case Field::Whole: break;
  }
  const unsigned bits = 8 * info.fieldBytes;
  return info.isRelative || kind == X86Signed32 ? fitsSigned(number, bits)
                                                : static_cast<uint64_t>(number) <= lowBits(bits);
}

void fillField(uint8_t* bytes, uint64_t field, RelocationKind kind, uint64_t target) {
  const RelocationInfo& info = infoOf(kind);
  const auto number = static_cast<uint64_t>(numberFor(field, info, target));
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, info.fieldBytes);
  switch (info.field) {
    case Field::Whole: bits = number; break;
    case Field::Branch: bits |= number >> 2 & lowBits(26); break;
    case Field::Page: bits |= (number & 3) << 29 | (number >> 2 & lowBits(19)) << 5; break;
    case Field::PageOffset: bits |= number / info.unitBytes << 10; break;
  }
  std::memcpy(bytes, &bits, info.fieldBytes);
}

}  // namespace lathe::runtime
