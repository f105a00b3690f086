#include "opt/memory/constant_data.h"

#include <algorithm>

namespace lathe::opt {

using namespace mir;

namespace {

/// They are in no order, so each load looks at all.
constexpr size_t kMostReferences = 256;

Value addressIn(Builder& builder, const DataReference& reference, Type type) {
  const Function& function = builder.function();
  const Symbol& target = function.symbolOf(reference.symbol);
  // A label has no name. Its address is for its own function alone.
  const bool isLabel = target.kind == SymbolKind::Function && target.name.empty();
  if (type != p0 || reference.size != type.bytes() || reference.relativeTo || isLabel ||
      target.isThreadLocal() || function.machine().isGpu()) {
    return {};
  }
  return builder.pointerAdd(builder.function().addressOf(reference.symbol), reference.addend);
}

}  // namespace

Value foldLoad(Builder& builder, const Global& global, int64_t offset, Type type) {
  const auto start = static_cast<uint64_t>(offset);
  if (type.isVector() || type.bits() > 64 || type.bits() % 8 != 0 || start > global.size ||
      type.bytes() > global.size - start || global.references.size() > kMostReferences) {
    return {};
  }
  const uint64_t end = start + type.bytes();
  for (const DataReference& reference : global.references) {
    if (reference.offset >= end || reference.offset + reference.size <= start) continue;
    return reference.offset == start ? addressIn(builder, reference, type) : Value();
  }
  uint64_t bits = 0;
  for (uint64_t at = start; at < std::min<uint64_t>(end, global.bytes.size()); ++at)
    bits |= uint64_t{global.bytes[at]} << 8 * (at - start);
  return builder.constant(type, static_cast<int64_t>(bits));
}

}  // namespace lathe::opt
