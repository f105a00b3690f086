#include "runtime/gpu/code_object/metadata_note.h"

#include <elf.h>

#include "support/bits.h"

namespace lathe::runtime {

void MetadataNote::head(unsigned tag, uint64_t value, unsigned valueBytes) {
  bytes_ += static_cast<char>(tag);
  while (valueBytes-- > 0) bytes_ += static_cast<char>(value >> (8 * valueBytes));
}

void MetadataNote::text(std::string_view value) {
  value.size() < 32 ? head(0xa0 | value.size(), 0, 0) : head(0xdb, value.size(), 4);
  bytes_ += value;
}

void MetadataNote::entry(std::string_view key, uint64_t value) {
  text(key);
  number(value);
}

void MetadataNote::entry(std::string_view key, std::string_view value) {
  text(key);
  text(value);
}

std::string MetadataNote::finish() const {
  constexpr uint32_t kMetadataType = 32;
  constexpr std::string_view kOwner("AMDGPU\0\0", 8);
  const Elf64_Nhdr header = {7, static_cast<uint32_t>(bytes_.size()), kMetadataType};
  std::string note(reinterpret_cast<const char*>(&header), sizeof header);
  note.append(kOwner).append(bytes_);
  note.resize(Align(4).roundUp(note.size()));
  return note;
}

}  // namespace lathe::runtime
