// What the functions of one compilation share: symbols, global data and signatures. Function bodies
// are not in it, so that they can be built and compiled one at a time in the same memory.
//
// Only front ends change a module. One may go on adding symbols and signatures while other threads
// compile the functions that it has finished.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "mir/instruction.h"
#include "mir/machine.h"
#include "mir/signature_table.h"
#include "support/arena.h"
#include "support/gpu_inputs.h"
#include "support/linkage.h"

namespace lathe::mir {

/// What code may assume of a thread-local variable, in ELF's terms.
enum class ThreadModel : uint8_t {
  /// All threads share the symbol.
  None,
  Dynamic,
  /// It is in the program, or in a library that is loaded with it.
  InitialExec,
  /// It is in the program, and so is this module.
  LocalExec,
};

/// What a compiler must say of a call that survives, as for GCC's `warning` and `error` attributes.
enum class CallBan : uint8_t { None, Warning, Error };

struct Symbol {
  /// Empty only for an internal symbol.
  std::string_view name;
  SymbolKind kind = SymbolKind::Function;
  Linkage linkage = Linkage::External;
  Visibility visibility = Visibility::Default;
  /// This module has its body, data, alias or block. Set before any function is compiled.
  bool isDefined = false;
  /// No other shared object can override it (LLVM's dso_local).
  bool isFinal = false;
  /// Weak and all zero, and the largest of such definitions wins.
  bool isCommon = false;
  /// An ifunc: an alias of the function that its target returns when the program starts.
  bool isIndirect = false;
  ThreadModel threadModel = ThreadModel::None;
  Align align;
  /// Empty for the usual section.
  std::string_view section;
  /// If not empty, the linker keeps only one object's definitions that have this name here.
  std::string_view comdat;
  /// What a GPU's function, with all that it calls, may read.
  GpuInputs gpuInputs = kGpuRegisterInputs;
  /// The comdat only ties its members together for a linker's garbage collection.
  bool isNeverDeduplicated = false;
  /// The linker keeps it though nothing refers to it.
  bool isRetained = false;
  /// The linker leaves it out of the program.
  bool isExcluded = false;
  /// Calls go through the GOT, so the dynamic linker binds it at once.
  bool isNonLazy = false;
  /// Any definition that overrides this one does the same: C++'s one-definition rule.
  bool isOdr = false;
  /// Whoever needs it defines it too, so it may be dropped if nothing here does.
  bool isLinkOnce = false;
  /// It is defined elsewhere, and its body is here only to be inlined.
  bool isAvailableExternally = false;
  /// Something may fill it before the program starts, even if it is a constant.
  bool isExternallyInitialized = false;
  /// Though it has the name of a function of the C library, it may do something else.
  bool isNoBuiltin = false;
  CallBan callBan = CallBan::None;
  /// The linker keeps this symbol only as long as it keeps that one.
  SymbolId associated;
  std::string_view callBanReason;
  /// Bytes that lie just before a function's first instruction.
  std::string_view prefix;

  bool isDiscardable() const { return isLinkOnce || linkage == Linkage::Internal; }
  bool isThreadLocal() const { return threadModel != ThreadModel::None; }
};

/// A field of a global that holds `symbol` + `addend`, less `relativeTo` if there is one.
struct DataReference {
  uint64_t offset = 0;
  int64_t addend = 0;
  SymbolId symbol;
  /// The global itself, or a symbol that ends up in the same section as it or as `symbol`.
  SymbolId relativeTo;
  uint8_t size = 8;
};

struct Global {
  SymbolId symbol;
  bool isConstant = false;
  uint64_t size = 0;
  /// The first bytes; the rest are zero.
  std::vector<uint8_t> bytes;
  std::vector<DataReference> references;
};

struct Alias {
  SymbolId symbol;
  /// A defined symbol that is not an alias.
  SymbolId target;
  int64_t offset = 0;
};

/// A function that runs when the module is loaded or the program ends.
struct Initializer {
  static constexpr uint32_t kDefaultPriority = 65535;

  SymbolId function;
  uint32_t priority = kDefaultPriority;
  /// If there is one, the function runs only for the definition of this symbol that is kept.
  SymbolId key;
};

/// Where the value of a canary comes from: a variable, or else a place in the thread's block.
struct StackGuard {
  SymbolId variable;
  int32_t threadOffset = 0;
};

/// What all of a module's code is fit for. A linker turns one on if every object says so.
enum class Protection : uint8_t { BranchTargets, SignedReturns, ShadowStack };
using Protections = BitSet<Protection, 8>;

/// Whose C library the code is linked with, as far as that changes the calls that Lathe adds.
enum class CLibrary : uint8_t { Gnu, Android, Bsd, Other };

struct ModuleDebugInfo;

class Module {
 public:
  explicit Module(const Machine& machine) : machine_(&machine) { names_.expect(kUsualNameBytes); }

  const Machine& machine() const { return *machine_; }

  /// Copies the names. The caller sees to it that no other symbol has this name.
  SymbolId addSymbol(Symbol symbol);
  /// Copies the name.
  void setSection(SymbolId id, std::string_view name) { symbols_[id].section = names_.copy(name); }
  /// None if no symbol has this name.
  SymbolId findSymbol(std::string_view name);
  /// The symbol for a part of the C library or the compiler's runtime, declared if it is new.
  SymbolId librarySymbol(std::string_view name, SymbolKind kind = SymbolKind::Function);
  Symbol& symbol(SymbolId id) { return symbols_[id]; }
  const Symbol& symbol(SymbolId id) const { return symbols_[id]; }
  const StableTable<SymbolId, Symbol>& symbols() const { return symbols_; }

  /// Whether any symbol has a `callBan`.
  bool bansCalls() const { return bansCalls_; }

  /// Equal signatures get the same index.
  SignatureId addSignature(const Signature& signature) { return signatures_.add(signature); }
  /// The reference stays good when more are added.
  const Signature& signature(SignatureId id) const { return signatures_[id]; }
  bool hasSignature(SignatureId id) const { return signatures_.contains(id); }

  std::vector<Global> globals;
  std::vector<Alias> aliases;
  std::vector<Initializer> constructors;
  std::vector<Initializer> destructors;
  /// Text for the assembler, outside every function.
  std::string assembly;
  /// None for the target's usual one.
  std::optional<StackGuard> stackGuard;
  Protections protections;
  /// It will be linked into a program and not a library, so nothing can interpose its definitions.
  bool isProgram = false;
  CLibrary library = CLibrary::Gnu;
  GpuAbi gpuAbi = GpuAbi::Hsa;
  /// Null if there is none.
  std::shared_ptr<ModuleDebugInfo> debug;

 private:
  /// Of a JIT's module, which often has one function.
  static constexpr size_t kUsualNameBytes = 256;

  const Machine* machine_;
  Arena names_;
  StableTable<SymbolId, Symbol> symbols_;
  /// Filled by the first search, since a translated module may never need it.
  std::unordered_map<std::string_view, SymbolId> symbolsByName_;
  uint32_t symbolsIndexed_ = 0;
  std::atomic<bool> bansCalls_ = false;
  SignatureTable signatures_;
};

}  // namespace lathe::mir
