// All that the ELF writer, the unwind tables and the loader know of a CPU: a row for each kind of
// relocation, and a row for each architecture.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "runtime/object/object.h"

namespace lathe::runtime {

struct RelocationInfo {
  /// What stands for the symbol's address in the field.
  enum class Via : uint8_t {
    Symbol,
    /// The symbol if it is in reach, else a stub that jumps to it.
    Stub,
    /// A GOT entry that holds the address.
    GotEntry,
    /// Nothing that Lathe's own linker can make: the symbol is thread-local.
    Thread,
  };

  /// Where the number goes.
  enum class Field : uint8_t {
    Whole,
    /// The 26 bits of an AArch64 branch, which count instructions.
    Branch,
    /// The 21 bits of an `adrp`, which count pages.
    Page,
    /// The 12 bits of an AArch64 `add`, load or store, which take the offset within a page.
    PageOffset,
  };

  uint8_t fieldBytes = 0;
  /// The field holds a signed distance from itself, not an address.
  bool isRelative = false;
  Via via = Via::Symbol;
  Field field = Field::Whole;
  /// What a page offset counts in.
  uint8_t unitBytes = 1;
};

struct ArchInfo {
  uint16_t elfMachine = 0;
  uint32_t elfUnwindSectionType = 0;
  /// Indexed by RelocationKind.
  std::span<const uint32_t> elfRelocationTypes;

  /// How far a call can go in either direction.
  uint64_t callReach = UINT64_MAX;
  /// Code that jumps to the address in a GOT entry, and the relocations that point it at the GOT
  /// entry.
  std::span<const uint8_t> stub;
  std::span<const Relocation> stubRelocations;
  /// The call of a symbol at a patch point, through its GOT entry.
  std::span<const uint8_t> siteCall;
  std::span<const Relocation> siteCallRelocations;
  /// Rewrites the load from a GOT entry that has its field here, to give the address that the field
  /// points at. False if it is no instruction that can be rewritten, and null if none can.
  bool (*bypassGotEntry)(uint8_t* field) = nullptr;

  /// DWARF's units for code and stack offsets, and its number for the return address.
  uint8_t codeUnit = 1;
  int8_t stackUnit = 1;
  uint8_t returnAddress = 0;
  /// The unwind rules that hold at a function's first instruction.
  std::span<const UnwindStep> entryRules;

  /// The psABI's property in `.note.gnu.property`, and its bits for marked branch targets, signed
  /// returns and a shadow stack.
  uint32_t protectionProperty = 0;
  std::array<uint32_t, 3> protectionBits{};
};

const RelocationInfo& infoOf(RelocationKind kind);
const ArchInfo& infoOf(Arch arch);

/// Whether a relocation's field at this address can refer to `target`.
bool reaches(uint64_t field, RelocationKind kind, uint64_t target);
/// Makes it do so, by changing the bytes that will be there.
void fillField(uint8_t* bytes, uint64_t field, RelocationKind kind, uint64_t target);

/// The architecture of this process, if Lathe has a port for it.
constexpr std::optional<Arch> hostArch() {
#ifdef __x86_64__
  return Arch::X86_64;
#elif defined(__aarch64__) && !defined(__APPLE__)
  return Arch::AArch64;
#else
  return std::nullopt;
#endif
}

}  // namespace lathe::runtime
