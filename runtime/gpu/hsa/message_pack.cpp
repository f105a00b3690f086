#include "runtime/gpu/hsa/message_pack.h"

#include "support/bits.h"
#include "support/error.h"

namespace lathe::runtime::hsa {
namespace {

using Kind = Packed::Kind;

constexpr unsigned kDeepestNesting = 32;

class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  Packed value(unsigned depth) {
    if (depth > kDeepestNesting) fail("the metadata is nested too deeply");
    const auto tag = static_cast<unsigned>(bigEndian(1));
    if (tag < 0x80) return {Kind::Number, tag};
    if (tag < 0x90) return container(Kind::Map, tag - 0x80, depth);
    if (tag < 0xa0) return container(Kind::Array, tag - 0x90, depth);
    if (tag < 0xc0) return text(tag - 0xa0);
    switch (tag) {
      case 0xc0: return {};
      case 0xc2 ... 0xc3: return {Kind::Number, tag - 0xc2};
      case 0xc4 ... 0xc6: return text(bigEndian(1 << (tag - 0xc4)));
      case 0xca ... 0xcb: take(4 << (tag - 0xca)); return {};
      case 0xcc ... 0xcf: return {Kind::Number, bigEndian(1 << (tag - 0xcc))};
      case 0xd0 ... 0xd3: return signedNumber(bigEndian(1 << (tag - 0xd0)), 8 << (tag - 0xd0));
      case 0xd9 ... 0xdb: return text(bigEndian(1 << (tag - 0xd9)));
      case 0xdc ... 0xdd: return container(Kind::Array, bigEndian(2 << (tag - 0xdc)), depth);
      case 0xde ... 0xdf: return container(Kind::Map, bigEndian(2 << (tag - 0xde)), depth);
      case 0xe0 ... 0xff: return signedNumber(tag, 8);
      default: fail("the metadata has a value of the unknown type ", tag);
    }
  }

 private:
  std::string_view take(uint64_t count) {
    if (count > rest_.size()) fail("the metadata is cut short");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  uint64_t bigEndian(unsigned bytes) {
    uint64_t number = 0;
    for (const char byte : take(bytes)) number = number << 8 | static_cast<uint8_t>(byte);
    return number;
  }

  static Packed signedNumber(uint64_t word, unsigned bits) {
    return {Kind::Number, static_cast<uint64_t>(signExtend(word, bits))};
  }

  Packed text(uint64_t size) { return {.kind = Kind::Text, .text = take(size)}; }

  Packed container(Kind kind, uint64_t entries, unsigned depth) {
    Packed result = {kind};
    for (uint64_t left = kind == Kind::Map ? 2 * entries : entries; left > 0; --left) {
      result.items.push_back(value(depth + 1));
    }
    return result;
  }

  std::string_view rest_;
};

}  // namespace

const Packed* Packed::find(std::string_view key) const {
  if (kind != Kind::Map) return nullptr;
  for (size_t index = 0; index < items.size(); index += 2) {
    if (items[index].text == key) return &items[index + 1];
  }
  return nullptr;
}

const Packed& Packed::at(std::string_view key, Kind wanted) const {
  const Packed* value = find(key);
  if (!value || value->kind != wanted) fail("the metadata has no valid '", key, "'");
  return *value;
}

Packed unpack(std::string_view bytes) { return Unpacker(bytes).value(0); }

}  // namespace lathe::runtime::hsa
