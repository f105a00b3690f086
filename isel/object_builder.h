// Gathers a module's code, constants and globals into an Object. The module's symbols keep their
// indices there, and places without a name become symbols of the module too.
#pragma once

#include <map>
#include <span>
#include <utility>

#include "isel/section_chooser.h"
#include "mir/module.h"
#include "runtime/object.h"

namespace lathe::mir {
struct AsmPlace;
}

namespace lathe::isel {

class DwarfWriter;

class ObjectBuilder {
 public:
  void begin(mir::Module& module, const ObjectOptions& options = {});

  mir::Module& module() const { return *module_; }
  const ObjectOptions& options() const { return options_; }
  runtime::Object& object() { return object_; }
  /// The section for a function's code, padded with `filler` to where the function starts. Its
  /// prefix comes just before that.
  runtime::SectionId startFunction(SymbolId symbol, Align align, uint8_t filler);
  /// For a function that has labels: the data that points at them would outlive its comdat.
  void pinComdatOf(SymbolId symbol) { sections_.pinComdatOf(symbol); }
  void define(SymbolId symbol, runtime::SectionId section, uint64_t offset, uint64_t size);

  /// A place in read-only memory.
  struct Constant {
    SymbolId pool;
    int64_t offset = 0;
  };
  /// One, two or four words, aligned to their size. Equal constants share their place.
  Constant constant(std::span<const uint64_t> words);
  /// Zeros, for the caller to overwrite through `bytesOf`.
  Constant reserveConstant(uint64_t size, Align align);
  /// Good until the object grows.
  uint8_t* bytesOf(Constant constant);

  /// A place that holds the symbol's address once the object is loaded.
  struct Cell {
    SymbolId symbol;
    runtime::Place place;
  };
  Cell cellFor(SymbolId target);

  SymbolId addPrivateSymbol(runtime::Place place);

  /// Instructions for the middle of a function. Offsets count from their start.
  struct Fragment {
    struct Label {
      SymbolId symbol;
      uint32_t offset = 0;
      uint64_t size = 0;
    };

    std::vector<uint8_t> bytes;
    std::vector<runtime::Relocation> relocations;
    /// For the caller to define.
    std::vector<Label> labels;
  };
  /// What the text puts in other sections goes straight into the object.
  Fragment assemble(const mir::InlineAsm& assembly, std::span<const mir::AsmPlace> places);

  DwarfWriter& dwarf();

  /// Lays out the globals, and resolves what does not need a linker.
  runtime::Object finish();

 private:
  runtime::Place addWords(std::string_view name, runtime::SectionKind kind,
                          std::initializer_list<uint64_t> words);
  void emulateThreadLocals();
  void addGlobal(const mir::Global& global);
  void addAlias(const mir::Alias& alias);
  void addIndirectStub(const mir::Alias& alias);
  void addReference(const mir::Global& global, const mir::DataReference& reference);
  void addInitializers(std::span<const mir::Initializer> initializers, runtime::SectionKind kind);
  runtime::Place append(const runtime::Section& source);
  SymbolId adopt(const runtime::Symbol& symbol, bool isInline);
  Fragment absorb(const runtime::Object& assembled, bool isInline);
  void addModuleAsm();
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
  std::map<std::pair<size_t, std::array<uint64_t, 4>>, int64_t> constants_;
  std::map<SymbolId, Cell> cells_;
  SectionChooser sections_;
};

}  // namespace lathe::isel
