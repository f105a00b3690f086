// Reads the parts of an ELF file that may be damaged: a wrong offset is an error, never a crash.
#pragma once

#include <elf.h>

#include <string_view>
#include <vector>

#include "support/bits.h"
#include "support/error.h"

namespace lathe::runtime::hsa {

inline std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    fail("the code object is truncated or damaged");
  }
  return bytes.substr(offset, size);
}

template <typename Record>
Record recordAt(std::string_view bytes, uint64_t offset) {
  Record record;
  slice(bytes, offset, sizeof record).copy(reinterpret_cast<char*>(&record), sizeof record);
  return record;
}

template <typename Record>
std::vector<Record> recordsIn(std::string_view bytes) {
  std::vector<Record> records;
  for (size_t at = 0; at < bytes.size(); at += sizeof(Record)) {
    records.push_back(recordAt<Record>(bytes, at));
  }
  return records;
}

inline std::string_view nameAt(std::string_view names, uint64_t offset) {
  return slice(names, offset, names.find('\0', offset) - offset);
}

/// The MessagePack documents among the notes of a section.
inline std::vector<std::string_view> metadataIn(std::string_view notes) {
  constexpr uint32_t kMetadataNote = 32;
  constexpr Align kPadding(4);
  std::vector<std::string_view> documents;
  for (uint64_t at = 0; at < notes.size();) {
    const auto note = recordAt<Elf64_Nhdr>(notes, at);
    const std::string_view owner = slice(notes, at + sizeof note, note.n_namesz);
    at += sizeof note + kPadding.roundUp(note.n_namesz);
    if (note.n_type == kMetadataNote && owner.starts_with("AMDGPU"))
      documents.push_back(slice(notes, at, note.n_descsz));
    at += kPadding.roundUp(note.n_descsz);
  }
  return documents;
}

}  // namespace lathe::runtime::hsa
