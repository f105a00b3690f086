#include "runtime/debug/printable.h"

#include <array>
#include <bit>
#include <cstdint>

namespace lathe::runtime {
namespace {

/// The length of the printable character that `bytes` starts with, or 0 if there is none.
size_t characterLength(std::string_view bytes) {
  const auto first = static_cast<uint8_t>(bytes[0]);
  if (first < 0x80) return first >= ' ' && first <= '~' ? 1 : 0;
  const size_t length = std::countl_one(first);
  if (length < 2 || length > 4 || length > bytes.size()) return 0;
  uint32_t code = first & 0x7f >> length;
  for (const char byte : bytes.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3f);
  }
  // Indexed by length. What lies below has a shorter form, or is a control character.
  constexpr std::array<uint32_t, 5> kLeast = {0, 0, 0xa0, 0x800, 0x10000};
  const bool isSurrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= kLeast[length] && code <= 0x10ffff && !isSurrogate ? length : 0;
}

}  // namespace

std::string printable(std::string_view name) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string text;
  while (!name.empty()) {
    if (const size_t length = characterLength(name)) {
      text += name.substr(0, length);
      name.remove_prefix(length);
    } else {
      const auto byte = static_cast<uint8_t>(name[0]);
      text += {'\\', kDigits[byte >> 4], kDigits[byte & 15]};
      name.remove_prefix(1);
    }
  }
  return text;
}

}  // namespace lathe::runtime
