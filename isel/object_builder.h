// Gathers a module's code, constants and globals into an Object. The module's symbols keep their
// indices there, and places without a name become symbols of the module too.
#pragma once

#include <map>
#include <span>
#include <utility>

#include "mir/module.h"
#include "runtime/object.h"

namespace lathe::isel {

class ObjectBuilder {
 public:
  void begin(mir::Module& module);

  runtime::Object& object() { return object_; }
  /// The section for a function's code, padded with `filler` to where the function starts.
  runtime::SectionId startFunction(SymbolId symbol, Align align, uint8_t filler);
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

  /// Lays out the globals, and resolves what does not need a linker.
  runtime::Object finish();

 private:
  runtime::SectionId sectionFor(const mir::Global& global);
  void addGlobal(const mir::Global& global);
  void addReference(const mir::Global& global, const mir::DataReference& reference);
  void addInitializers(std::span<const mir::Initializer> initializers, std::string_view name,
                       runtime::SectionKind kind);
  void describeSymbols();

  mir::Module* module_ = nullptr;
  runtime::Object object_;
  SymbolId pool_;
  /// The section of functions that name none.
  runtime::SectionId text_;
  std::map<std::pair<size_t, std::array<uint64_t, 4>>, int64_t> constants_;
};

}  // namespace lathe::isel
