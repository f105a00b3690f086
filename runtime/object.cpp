#include "runtime/object.h"

namespace lathe::runtime {

SectionId Object::sectionNamed(std::string_view name, SectionKind kind) {
  for (const SectionId id : namedSections) {
    if (sections[id].kind == kind && sections[id].name == name) return id;
  }
  return namedSections.emplace_back(sections.add({.name = std::string(name), .kind = kind}));
}

}  // namespace lathe::runtime
