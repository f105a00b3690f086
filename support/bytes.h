// Appends little-endian numbers, LEB128 numbers and strings to a run of bytes.
#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "support/bits.h"

namespace lathe {

inline void appendUleb128(std::vector<uint8_t>& bytes, uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes.push_back(static_cast<uint8_t>(number | 0x80));
  bytes.push_back(static_cast<uint8_t>(number));
}

inline void appendSleb128(std::vector<uint8_t>& bytes, int64_t number) {
  for (; !fitsSigned(number, 7); number >>= 7) bytes.push_back(static_cast<uint8_t>(number | 0x80));
  bytes.push_back(static_cast<uint8_t>(number & 0x7f));
}

struct ByteWriter {
  size_t size() const { return bytes.size(); }

  template <std::integral T>
  ByteWriter& put(T number) {
    bytes.resize(size() + sizeof number);
    return putAt(size() - sizeof number, number);
  }
  template <std::integral T>
  ByteWriter& putAt(size_t offset, T number) {
    std::memcpy(&bytes[offset], &number, sizeof number);
    return *this;
  }
  ByteWriter& append(std::span<const uint8_t> more) {
    bytes.insert(bytes.end(), more.begin(), more.end());
    return *this;
  }
  ByteWriter& append(std::initializer_list<uint8_t> more) { return append(std::span(more)); }
  /// Up to its first zero byte, and then one.
  ByteWriter& putString(std::string_view text) {
    text = text.substr(0, text.find('\0'));
    bytes.insert(bytes.end(), text.begin(), text.end());
    return put<uint8_t>(0);
  }
  ByteWriter& putUnsigned(uint64_t number) {
    appendUleb128(bytes, number);
    return *this;
  }
  ByteWriter& putSigned(int64_t number) {
    appendSleb128(bytes, number);
    return *this;
  }
  ByteWriter& alignTo(Align align) {
    bytes.resize(align.roundUp(size()));
    return *this;
  }

  std::vector<uint8_t> bytes;
};

}  // namespace lathe
