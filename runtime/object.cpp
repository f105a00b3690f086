#include "runtime/object.h"

namespace lathe::runtime {

SectionId Object::sectionNamed(std::string_view name, SectionKind kind) {
  for (const SectionId id : sections.ids()) {
    if (sections[id].kind == kind && sections[id].name == name) return id;
  }
  return sections.add({.name = std::string(name), .kind = kind});
}

}  // namespace lathe::runtime
