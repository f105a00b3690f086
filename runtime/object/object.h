// The compiler's output: sections, symbols, relocations and unwind steps, in no file format.
// The ELF writer and the in-process loader both read it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/object/gpu_function.h"
#include "runtime/sites/stack_maps.h"
#include "support/bits.h"
#include "support/index.h"
#include "support/linkage.h"
#include "support/target.h"

namespace lathe::runtime {

using SectionId = Index<struct SectionTag>;
using GroupId = Index<struct GroupTag>;

/// Emulated thread-local storage, as GCC and LLVM have it: a variable is known by the record with
/// this prefix, from which the function finds the calling thread's copy.
inline constexpr std::string_view kThreadRecordPrefix = "__emutls_v.";
inline constexpr std::string_view kThreadGetter = "__emutls_get_address";

enum class SectionKind : uint8_t {
  Code,
  ReadOnly,
  /// Constant once its relocations are applied.
  ReadOnlyAfterLoad,
  Writable,
  /// Writable and all zero; it has a size but no bytes.
  Zeroed,
  /// Pointers to the functions that run at load, in order.
  Constructors,
  /// Pointers to the functions that run at exit, in reverse order.
  Destructors,
  /// What each thread's variables start as.
  ThreadData,
  ThreadZeroed,
  /// For a debugger or another tool, and not in a program's memory.
  Debug,
};

/// With S the symbol's address, A the addend and P the address of the field.
enum class RelocationKind : uint8_t {
  Absolute64,   ///< S + A
  Absolute32,   ///< S + A, which must fit
  Relative32,   ///< S + A - P
  Relative64,   ///< S + A - P
  RelativeLow,  ///< The halves of that, in a GPU's code
  RelativeHigh,
  X86Signed32,  ///< As Absolute32, in a field that is sign-extended
  X86Call,      ///< As Relative32, but S may be a stub that jumps to the symbol
  X86GotLoad,   ///< As Relative32 to a GOT entry that holds S, in a `mov` with a REX prefix
  A64Call,      ///< As X86Call, in a `bl`
  A64Jump,      ///< The same in a `b`
  A64Page,      ///< The 4 KiB page of S + A less that of P, in an `adrp`
  A64Add,       ///< The low twelve bits of S + A, in an `add`
  A64Access1,   ///< The same in a load or store of so many bytes
  A64Access2,
  A64Access4,
  A64Access8,
  A64Access16,
  A64GotPage,  ///< As A64Page to a GOT entry that holds S
  A64GotLoad,  ///< As A64Access8 to that GOT entry

  // Thread-local storage, which only a system linker resolves.
  X86ThreadIndex,    ///< As Relative32 to the argument of `__tls_get_addr`
  X86ThreadGotLoad,  ///< As X86GotLoad to a GOT entry that holds S's offset from the thread pointer
  X86ThreadOffset,   ///< That offset
  A64ThreadPage,     ///< The `adrp`, `ldr`, `add` and `blr` that go through S's descriptor
  A64ThreadLoad,
  A64ThreadAdd,
  A64ThreadCall,
  A64ThreadGotPage,  ///< The `adrp` and `ldr` of a GOT entry that holds the offset
  A64ThreadGotLoad,
  A64ThreadHigh,  ///< The two `add`s of the offset
  A64ThreadLow,
};

struct Relocation {
  uint64_t offset = 0;
  int64_t addend = 0;
  SymbolId symbol;
  RelocationKind kind = RelocationKind::Absolute64;
};

struct Section {
  std::string name;
  SectionKind kind = SectionKind::Code;
  Align align;
  std::vector<uint8_t> bytes;
  uint64_t zeroedSize = 0;
  std::vector<Relocation> relocations;
  GroupId group;
  /// These three are for a system linker, which keeps the section regardless, drops it, or keeps it
  /// as long as it keeps another.
  bool isRetained = false;
  bool isExcluded = false;
  SectionId associated;
  /// Of constructors and destructors: they do not run if another object overrides this symbol.
  SymbolId key;

  bool isZeroed() const { return kind == SectionKind::Zeroed || kind == SectionKind::ThreadZeroed; }
  uint64_t size() const { return isZeroed() ? zeroedSize : bytes.size(); }
};

struct Place {
  SectionId section;
  uint64_t offset = 0;

  bool operator==(const Place&) const = default;
};

/// Sections that a linker keeps or drops together.
struct Group {
  /// The symbol that has the name, or else the name itself.
  SymbolId key;
  std::string name;
  /// Of all objects' groups with this name, only one is kept.
  bool isDeduplicated = true;
};

/// For the loader, an ifunc is a stub that jumps through a GOT entry, which a call of `resolver`
/// fills.
struct IndirectFunction {
  Place gotEntry;
  SymbolId resolver;
};

struct Symbol {
  /// Empty for a place that only relocations refer to.
  std::string name;
  SymbolKind kind = SymbolKind::Function;
  Linkage linkage = Linkage::External;
  Visibility visibility = Visibility::Default;
  /// None for a symbol that is defined elsewhere. It needs resolving only if a relocation uses it.
  SectionId section;
  uint64_t offset = 0;
  uint64_t size = 0;
  bool isThreadLocal = false;
  /// It is the function that chooses the one that the name stands for.
  bool isIndirect = false;
  /// Set for a common symbol. If that has no section, the linker makes room for it.
  std::optional<Align> commonAlign;
};

/// One change to the rules for finding the caller's frame. Registers have their DWARF numbers.
struct UnwindStep {
  enum class Kind : uint8_t {
    FrameAt,        ///< The canonical frame address is now `reg` + `offset`.
    SavedAt,        ///< `reg` is saved at the canonical frame address + `offset`.
    Unsaved,        ///< `reg` holds the caller's value again.
    Remember,       ///< Pushes the rules, before an epilogue.
    Restore,        ///< Pops them, after it.
    ToggleSigning,  ///< The return address has been signed, or is plain again.
  };

  /// From the start of the function: the first instruction that the step holds for.
  uint32_t codeOffset = 0;
  Kind kind = Kind::FrameAt;
  uint8_t reg = 0;
  int32_t offset = 0;
};

/// A function's code and its run of `Object::unwindSteps`.
struct UnwindEntry {
  SectionId section;
  uint64_t offset = 0;
  uint32_t size = 0;
  uint32_t firstStep = 0;
  uint32_t stepCount = 0;
  /// If it has landing pads: a GOT entry that points at its personality, and its table of call
  /// sites.
  Place personality;
  Place handlers;
  bool signsWithBKey = false;
};

/// The records of an .eh_frame section.
struct UnwindTable {
  static constexpr Align kAlign{8};
  static constexpr RelocationKind kFieldKind = RelocationKind::Relative32;

  /// What the linker must point at a function, a personality's GOT entry or a table of call sites.
  struct Field {
    uint32_t offset = 0;
    Place target;
  };

  /// Without the terminating zero, which is the linker's or the loader's to add.
  std::vector<uint8_t> bytes;
  std::vector<Field> fields;
};

struct Object {
  Arch arch = Arch::X86_64;
  GpuAbi gpuAbi = GpuAbi::Hsa;
  bool needsExecutableStack = false;
  Table<SectionId, Section> sections;
  Table<SymbolId, Symbol> symbols;
  std::vector<UnwindEntry> unwindEntries;
  std::vector<UnwindStep> unwindSteps;
  /// In a JIT, what the directives of module-level asm have made.
  UnwindTable assembledUnwindTable;
  std::vector<StackMap> stackMaps;
  /// On a GPU, one for each function, in the order of their code.
  std::vector<GpuFunction> gpuFunctions;
  Table<GroupId, Group> groups;
  std::vector<IndirectFunction> indirectFunctions;
  /// Those that `sectionNamed` has added. Groups can bring thousands of others.
  std::vector<SectionId> namedSections;

  /// The section of this name, added if it is new.
  SectionId sectionNamed(std::string_view name, SectionKind kind);
};

}  // namespace lathe::runtime
