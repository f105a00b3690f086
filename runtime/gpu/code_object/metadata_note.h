// Writes the note in which an object tells its driver about its kernels, as MessagePack.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lathe::runtime {

/// It has the few kinds of value that metadata needs. It runs once for a module, so its time goes
/// into fetching its code.
class MetadataNote {
 public:
  MetadataNote() { bytes_.reserve(2048); }

  void number(uint64_t value) { value < 0x80 ? head(value, 0, 0) : head(0xce, value, 4); }
  void boolean(bool value) { head(value ? 0xc3 : 0xc2, 0, 0); }
  void text(std::string_view value);
  /// So many values follow, or so many keys with a value each.
  void array(size_t count) { count < 16 ? head(0x90 | count, 0, 0) : head(0xdd, count, 4); }
  void map(size_t count) { count < 16 ? head(0x80 | count, 0, 0) : head(0xdf, count, 4); }

  void entry(std::string_view key, uint64_t value);
  void entry(std::string_view key, std::string_view value);

  /// With ELF's header for a note.
  std::string finish() const;

 private:
  void head(unsigned tag, uint64_t value, unsigned valueBytes);

  std::string bytes_;
};

}  // namespace lathe::runtime
