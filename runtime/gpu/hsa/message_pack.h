// Reads MessagePack, the format of a code object's metadata. Damaged input is an error, never a
// crash.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace lathe::runtime::hsa {

/// One value of a document, whose bytes it points into.
struct Packed {
  enum class Kind : uint8_t { Other, Number, Text, Array, Map };

  Kind kind = Kind::Other;
  /// An integer, or a boolean as 0 or 1.
  uint64_t number = 0;
  std::string_view text;
  /// An array's elements, or a map's keys and values in turn.
  std::vector<Packed> items;

  /// The value of `key` in a map, or null.
  const Packed* find(std::string_view key) const;
  /// The same, but fails unless it is there and of the `wanted` kind.
  const Packed& at(std::string_view key, Kind wanted) const;
};

Packed unpack(std::string_view bytes);

}  // namespace lathe::runtime::hsa
