// Joins a module's compiled functions and its globals into an Object. The module's symbols keep
// their indices there, and places without a name become symbols of the module too.
#pragma once

#include <map>
#include <span>

#include "isel/compiled_function.h"
#include "isel/emit/section_chooser.h"
#include "mir/module.h"
#include "runtime/object/object.h"

namespace lathe::isel {

class DwarfWriter;

/// It adds to the module, so no function may be under way.
class ObjectBuilder {
 public:
  void begin(mir::Module& module, const ObjectOptions& options = {});
  /// The object depends on the order of these calls, and not on that of compiling.
  void add(const CompiledFunction& function);
  /// Lays out the globals, and resolves what does not need a linker.
  runtime::Object finish();

 private:
  friend DwarfWriter;

  /// What a relocation refers to.
  struct Target {
    SymbolId symbol;
    int64_t offset = 0;
  };
  /// A place that holds a symbol's address once the object is loaded.
  struct GotEntry {
    SymbolId symbol;
    runtime::Place place;
  };

  // Places.
  /// The section for a function's code, padded with `filler` to where the function starts. Its
  /// prefix comes just before that.
  runtime::SectionId startFunction(SymbolId symbol, Align align, uint8_t filler);
  void define(SymbolId symbol, runtime::SectionId section, uint64_t offset, uint64_t size);
  SymbolId addPrivateSymbol(runtime::Place place);
  Target addToPool(std::span<const std::byte> bytes, Align align);
  GotEntry gotEntryFor(SymbolId target);
  runtime::Place addWords(std::string_view name, runtime::SectionKind kind,
                          std::initializer_list<uint64_t> words);
  runtime::Place append(const runtime::Section& source);

  // Functions.
  runtime::Place addCode(const CompiledFunction& function);
  void addUnwindEntry(const CompiledFunction& function, runtime::Place start);
  Target resolve(SymbolId symbol) const;
  Target place(const CompiledFunction::LibrarySymbol& symbol);
  Target place(const CompiledFunction::Constant& constant);
  Target place(const CompiledFunction::JumpTable& table);

  // Asm.
  SymbolId adopt(const runtime::Symbol& symbol, bool isInline);
  /// The instructions of inline asm are at `inlined` already. It is none for the module's asm.
  void absorb(const runtime::Object& assembled, runtime::Place inlined);
  void addModuleAsm();

  // Data.
  void emulateThreadLocals();
  void addGlobal(const mir::Global& global);
  void addAlias(const mir::Alias& alias);
  void addIndirectStub(const mir::Alias& alias);
  void addReference(const mir::Global& global, const mir::DataReference& reference);
  void addInitializers(std::span<const mir::Initializer> initializers, runtime::SectionKind kind);
  void useLocalAliases();
  void describeSymbols();

  mir::Module* module_ = nullptr;
  ObjectOptions options_;
  runtime::Object object_;
  /// Null until a function has debug information.
  std::shared_ptr<DwarfWriter> dwarf_;
  SymbolId pool_;
  /// The section of functions that name none.
  runtime::SectionId text_;
  std::map<CompiledFunction::Constant, Target> constants_;
  std::map<SymbolId, GotEntry> gotEntries_;
  /// Of the function that is being added.
  std::vector<Target> locals_;
  SectionChooser sections_;
};

}  // namespace lathe::isel
