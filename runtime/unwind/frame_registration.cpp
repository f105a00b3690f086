#include "runtime/unwind/frame_registration.h"

#include <algorithm>
#include <cstring>

// The unwinders export these in no header. A process has either, or both.
extern "C" {
[[gnu::weak]] void addToLibgcc(const void* table, void* record) __asm__("__register_frame_info");
[[gnu::weak]] void* removeFromLibgcc(const void* table) __asm__("__deregister_frame_info");
[[gnu::weak]] void addToLibunwind(const void* description) __asm__("__unw_add_dynamic_fde");
[[gnu::weak]] void removeFromLibunwind(const void* description) __asm__("__unw_remove_dynamic_fde");
}

namespace lathe::runtime {
namespace {

/// How each record starts (Linux Standard Base, section 10.6.1).
struct RecordHeader {
  /// Of the rest.
  uint32_t length;
  /// Zero in a CIE, which has other fields after it.
  uint32_t distanceToCie;
  /// From this field.
  int32_t function;
  uint32_t functionSize;
};

uint32_t lengthAt(const uint8_t* record) {
  uint32_t length = 0;
  std::memcpy(&length, record, sizeof length);
  return length;
}

}  // namespace

size_t FrameTable::size() const {
  size_t offset = 0;
  while (const uint32_t length = lengthAt(bytes + offset)) offset += sizeof length + length;
  return offset + sizeof(uint32_t);
}

std::vector<FrameDescription> FrameTable::descriptions() const {
  std::vector<FrameDescription> found;
  RecordHeader header = {};
  for (size_t offset = 0; bytes && lengthAt(bytes + offset) != 0;
       offset += sizeof header.length + header.length) {
    std::memcpy(&header, bytes + offset, sizeof header);
    if (header.distanceToCie == 0 || header.functionSize == 0) continue;
    const uint8_t* const record = address + offset;
    found.push_back({record + offsetof(RecordHeader, function) + header.function, record});
  }
  std::ranges::sort(found, {}, &FrameDescription::function);
  return found;
}

FrameRegistration::FrameRegistration(const uint8_t* table, std::vector<FrameDescription> functions)
    : table_(table), functions_(std::move(functions)) {
  if (addToLibgcc && removeFromLibgcc) addToLibgcc(table_, static_cast<void*>(&record_));
  if (!addToLibunwind || !removeFromLibunwind) return;
  for (const FrameDescription& function : functions_) addToLibunwind(function.record);
}

FrameRegistration::~FrameRegistration() {
  if (addToLibgcc && removeFromLibgcc) removeFromLibgcc(table_);
  if (!addToLibunwind || !removeFromLibunwind) return;
  for (const FrameDescription& function : functions_) removeFromLibunwind(function.record);
}

}  // namespace lathe::runtime
