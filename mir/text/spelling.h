// The words of MIR text, and how names, strings and types are written. The printer and the parser
// both take them from here, so they cannot disagree.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "mir/function.h"

namespace lathe::mir::text {

inline constexpr unsigned kFormatVersion = 2;
/// Before it, flags such as `nsw` meant nothing, and no callee was a builtin.
inline constexpr unsigned kFirstVersionWithFlags = 2;

/// The word for each value of an enumeration, in order. An empty word is never written.
template <typename Enum, size_t kCount>
struct Words {
  std::array<std::string_view, kCount> words;

  constexpr std::string_view operator[](Enum value) const {
    const auto at = static_cast<size_t>(value);
    return at < kCount ? words[at] : "?";
  }
  constexpr std::optional<Enum> find(std::string_view word) const {
    const auto found = std::ranges::find(words, word);
    if (word.empty() || found == words.end()) return std::nullopt;
    return static_cast<Enum>(found - words.begin());
  }
};

inline constexpr Words<Linkage, 3> kLinkages = {{"internal", "", "weak"}};
inline constexpr Words<Visibility, 3> kVisibilities = {{"", "protected", "hidden"}};
inline constexpr Words<ThreadModel, 4> kThreadModels = {{"", "", "initialexec", "localexec"}};
inline constexpr Words<CallingConvention, 13> kConventions = {
    {"", "fastcc", "amdgpu_kernel", "coldcc", "preserve_mostcc", "preserve_allcc", "anyregcc",
     "amdgpu_cs", "amdgpu_gfx", "swiftcc", "tailcc", "preserve_nonecc", "ghccc"}};
inline constexpr Words<CallKind, 5> kCallKinds = {{"", "tail", "musttail", "invoke", "patchable"}};
inline constexpr Words<CLibrary, 4> kLibraries = {{"gnu", "android", "bsd", "other"}};
inline constexpr Words<GpuAbi, 4> kGpuAbis = {{"amdhsa", "amdpal", "mesa3d", "none"}};
inline constexpr Words<Extension, 3> kExtensions = {{"", "zeroext", "signext"}};
inline constexpr Words<Parameter::Role, 13> kRoles = {
    {"", "byval", "sret", "pair", "joined", "joined16", "nest", "stacked", "sole", "promoted",
     "inreg", "swiftself", "swifterror"}};
inline constexpr Words<Bank, 4> kBanks = {{"_", "gpr", "fpr"}};
inline constexpr Words<Bank, 4> kGpuBanks = {{"_", "sgpr", "vgpr", "vcc"}};
inline const Words<Bank, 4>& banksOf(const Machine& machine) {
  return machine.isGpu() ? kGpuBanks : kBanks;
}
inline constexpr Words<StackSlot::Kind, 4> kSlotKinds = {
    {"local", "spill", "incoming", "outgoing"}};
inline constexpr Words<Exposure, 5> kExposures = {
    {"", "address_taken", "small_array", "large_array", "canary"}};
inline constexpr Words<StackProtector, 4> kStackProtectors = {{"", "ssp", "sspstrong", "sspreq"}};
inline constexpr Words<ReturnSigning, 3> kReturnSignings = {{"", "sign_saved", "sign_always"}};
inline constexpr Words<Inlining, 4> kInlinings = {{"", "inlinehint", "alwaysinline", "noinline"}};
inline constexpr Words<Protection, 3> kProtections = {
    {"branch_targets", "signed_returns", "shadow_stack"}};
inline constexpr Words<CallBan, 3> kCallBans = {{"", "dontcall_warn", "dontcall_error"}};
inline constexpr Words<Ordering, 6> kOrderings = {
    {"", "monotonic", "acquire", "release", "acq_rel", "seq_cst"}};
inline constexpr Words<Constraint, 7> kConstraints = {
    {"", "or_slot", "", "part", "tied", "hinted", "early"}};
inline constexpr Words<Predicate, 16> kFloatPredicates = {{"false", "oeq", "ogt", "oge", "olt",
                                                           "ole", "one", "ord", "uno", "ueq", "ugt",
                                                           "uge", "ult", "ule", "une", "true"}};
inline constexpr auto kIntegerPredicates = [] {
  using enum Predicate;
  Words<Predicate, static_cast<size_t>(Sle) + 1> table{};
  const std::pair<Predicate, std::string_view> rows[] = {
      {Eq, "eq"},   {Ne, "ne"},   {Ugt, "ugt"}, {Uge, "uge"}, {Ult, "ult"},
      {Ule, "ule"}, {Sgt, "sgt"}, {Sge, "sge"}, {Slt, "slt"}, {Sle, "sle"}};
  for (const auto& [predicate, word] : rows) table.words[static_cast<size_t>(predicate)] = word;
  return table;
}();

constexpr bool takesNumber(Constraint constraint) {
  return constraint == Constraint::Part || constraint == Constraint::Tied ||
         constraint == Constraint::Hinted;
}

/// A function attribute that is written, as one word, when `field` is `value`.
struct AttributeWord {
  std::string_view word;
  bool FunctionAttributes::* field;
  bool value;
};
inline constexpr auto kAttributeWords = std::to_array<AttributeWord>({
    {"optnone", &FunctionAttributes::optimize, false},
    {"optimized", &FunctionAttributes::isOptimized, true},
    {"optsize", &FunctionAttributes::prefersSize, true},
    {"strictfp", &FunctionAttributes::hasStrictFloats, true},
    {"framepointer", &FunctionAttributes::keepsFramePointer, true},
    {"calls_setjmp", &FunctionAttributes::callsReturnsTwice, true},
    {"noredzone", &FunctionAttributes::noRedZone, true},
    {"executable_stack", &FunctionAttributes::needsExecutableStack, true},
    {"has_sites", &FunctionAttributes::isPatchable, true},
    {"fixed_features", &FunctionAttributes::hasFixedFeatures, true},
    {"branch_targets", &FunctionAttributes::marksBranchTargets, true},
    {"unmarked_entry", &FunctionAttributes::hasUnmarkedEntry, true},
    {"b_key", &FunctionAttributes::signsWithBKey, true},
    {"no_jump_tables", &FunctionAttributes::noJumpTables, true},
    {"noimplicitfloat", &FunctionAttributes::noImplicitFloat, true},
    {"no_float_registers", &FunctionAttributes::noFloatRegisters, true},
    {"no_x87", &FunctionAttributes::noX87, true},
});

/// A word among a symbol's linkage, which is written when `field` is set.
struct SymbolWord {
  std::string_view word;
  bool Symbol::* field;
};

inline constexpr std::array<SymbolWord, 9> kSymbolWords = {{
    {"linkonce", &Symbol::isLinkOnce},
    {"odr", &Symbol::isOdr},
    {"available_externally", &Symbol::isAvailableExternally},
    {"externally_initialized", &Symbol::isExternallyInitialized},
    {"nobuiltin", &Symbol::isNoBuiltin},
    {"nodeduplicate", &Symbol::isNeverDeduplicated},
    {"retain", &Symbol::isRetained},
    {"exclude", &Symbol::isExcluded},
    {"nonlazybind", &Symbol::isNonLazy},
}};

/// A word before an opcode. LLVM has some that Lathe makes no use of, and those have no bit.
struct FlagWord {
  std::string_view word;
  FlagKind kind = FlagKind::None;
  uint8_t bit = 0;
};
inline constexpr auto kFlagWords = std::to_array<FlagWord>({
    {"nuw", FlagKind::Wrapping, kNoUnsignedWrap},
    {"nsw", FlagKind::Wrapping, kNoSignedWrap},
    {"exact", FlagKind::Exactness, kExact},
    {"nnan", FlagKind::Float, kNoNans},
    {"ninf", FlagKind::Float, kNoInfinities},
    {"nsz", FlagKind::Float, kNoSignedZeros},
    {"arcp", FlagKind::Float, kAllowsReciprocal},
    {"contract", FlagKind::Float, kAllowsContraction},
    {"afn", FlagKind::Float, kAllowsApproximation},
    {"reassoc", FlagKind::Float, kAllowsReassociation},
    {"noinline", FlagKind::Call, kNoInline},
    {"alwaysinline", FlagKind::Call, kAlwaysInline},
    {"nobuiltin", FlagKind::Call, kNoBuiltin},
    {"nounwind", FlagKind::Call, kNoUnwind},
    {"noduplicate", FlagKind::Call, kNoDuplicate},
    {"inbounds", FlagKind::Pointer, kInBounds},
    {"noclobber", FlagKind::Memory, kUnclobbered},
    {"noremote", FlagKind::Memory, kNotRemote},
    {"nofinegrained", FlagKind::Memory, kNotFineGrained},
    {"noprivate", FlagKind::Memory, kNotPrivate},
    {"mayflush", FlagKind::Memory, kMayFlush},
    {"halves", FlagKind::Memory, kOnHalves},
    {"nusw"},
    {"disjoint"},
    {"nneg"},
});

struct FloatWord {
  std::string_view word;
  unsigned bits;
};
inline constexpr std::array<FloatWord, 5> kFloatWords = {
    {{"half", 16}, {"float", 32}, {"double", 64}, {"x86_fp80", 80}, {"fp128", 128}}};

/// A type as signatures and constants write it, which tells integers from floats.
struct DataType {
  Type type;
  bool isFloat = false;
};
void appendTo(std::string& text, DataType data);

constexpr bool isDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool isNumeral(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, isDigit);
}
/// Whether a name that needs no quotes may hold this byte. Those of UTF-8 sequences all pass.
constexpr bool isNameByte(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || isDigit(c) || c == '_' || c == '.' ||
         c == '$' || static_cast<unsigned char>(c) >= 0x80;
}

/// Writes bytes between double quotes, in printable ASCII.
struct Quoted {
  std::string_view bytes;
};
void appendTo(std::string& text, Quoted quoted);

/// `@name`, `@"odd name"`, or for a symbol with no name its index, as in `@7`.
std::string nameOf(const Module& module, SymbolId symbol);
std::string nameOf(const Function& function, SymbolId symbol);
inline std::string caughtTypeText(const Module& module, SymbolId type) {
  return type ? nameOf(module, type) : "null";
}
/// " + 8", " - 8" or nothing.
std::string offsetText(int64_t offset);
/// The linkage and visibility, each word followed by a blank.
std::string linkageText(const Module& module, const Symbol& symbol);

/// The alignment of an access that names its type but no alignment.
inline Align naturalAlignment(Type type) { return Align(std::bit_ceil(type.bytes())); }

}  // namespace lathe::mir::text
