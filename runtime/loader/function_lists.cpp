#include "runtime/loader/function_lists.h"

#include <algorithm>
#include <charconv>
#include <tuple>

namespace lathe::runtime {
namespace {

/// The number that ends a name such as ".init_array.00101". A section without one comes last.
uint32_t priorityOf(std::string_view section) {
  const std::string_view suffix = section.substr(section.rfind('.') + 1);
  uint32_t priority = UINT32_MAX;
  std::from_chars(suffix.data(), suffix.data() + suffix.size(), priority);
  return priority;
}

}  // namespace

std::vector<FunctionList> functionListsOf(SectionKind kind, std::span<const Object> objects,
                                          std::span<const Table<SymbolId, Binding>> bindings) {
  std::vector<FunctionList> lists;
  for (size_t object = 0; object < objects.size(); ++object) {
    for (const SectionId id : objects[object].sections.ids()) {
      const Section& section = objects[object].sections[id];
      if (section.kind != kind) continue;
      const Binding key = section.key ? bindings[object][section.key] : Binding();
      if (key.definition == nullptr || key.object == object) lists.push_back({object, id});
    }
  }
  std::ranges::sort(lists, {}, [&](FunctionList list) {
    return std::tuple(priorityOf(objects[list.object].sections[list.section].name), list.object,
                      list.section);
  });
  return lists;
}

}  // namespace lathe::runtime
