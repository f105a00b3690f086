// Decides which section each definition goes to, and with it what a linker may do: the section's
// permissions, its group, and whether garbage collection may drop it.
#pragma once

#include <map>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "isel/emit/object_options.h"
#include "mir/module.h"
#include "runtime/object/object.h"

namespace lathe::isel {

bool isZero(const mir::Global& global);

class SectionChooser {
 public:
  void begin(const mir::Module& module, const ObjectOptions& options, runtime::Object& object);

  /// None for a function that shares the usual section of code.
  runtime::SectionId forFunction(SymbolId function);

  /// Must see all globals before `forGlobal` sees the first.
  void survey(const mir::Global& global);
  runtime::SectionId forGlobal(const mir::Global& global);

  /// `kind` is that of constructors or of destructors.
  runtime::SectionId forInitializer(const mir::Initializer& initializer, runtime::SectionKind kind);

  /// Something outside the symbol's comdat refers to a place in it that has no exported name, so
  /// no linker may drop this copy of the comdat for another.
  void pinComdatOf(SymbolId symbol);

  /// Once every symbol has its place.
  void finish();

 private:
  runtime::SectionKind kindOf(const mir::Global& global) const;
  runtime::SectionId sectionFor(SymbolId symbol, std::string_view usualName,
                                runtime::SectionKind kind, bool isSeparate);
  runtime::GroupId groupNamed(std::string_view name);
  runtime::GroupId groupOf(SymbolId symbol);
  void addPropertyNote();

  const mir::Module* module_ = nullptr;
  runtime::Object* object_ = nullptr;
  SectionOptions options_;
  bool emulatesThreadLocals_ = false;
  bool hasSystemLinker_ = false;
  std::unordered_map<std::string_view, runtime::GroupId> groups_;
  /// A named section stays in one piece, so it allows all that any of its globals needs.
  std::map<std::string_view, runtime::SectionKind> sharedKinds_;
  std::vector<std::pair<runtime::SectionId, SymbolId>> associations_;
};

}  // namespace lathe::isel
