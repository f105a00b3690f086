#include "runtime/object/object.h"

#include <algorithm>
#include <utility>

namespace lathe::runtime {

/// The list is kept sorted, since every function and global may name a section of its own.
SectionId Object::sectionNamed(std::string_view name, SectionKind kind) {
  const std::pair key(kind, name);
  const auto keyOf = [&](SectionId id) {
    return std::pair(sections[id].kind, std::string_view(sections[id].name));
  };
  const auto place = std::ranges::lower_bound(namedSections, key, {}, keyOf);
  if (place != namedSections.end() && keyOf(*place) == key) return *place;
  return *namedSections.insert(place, sections.add({.name = std::string(name), .kind = kind}));
}

}  // namespace lathe::runtime
