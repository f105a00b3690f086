#include "runtime/unwind/search_table.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cassert>
#include <cstring>

#include "runtime/loader/mapping.h"
#include "runtime/object/dwarf.h"
#include "support/bytes.h"

namespace lathe::runtime {
namespace {

constexpr uint64_t kRecordBytes = 24;
constexpr uint64_t kEmptyFunctionOffset = kRecordBytes;
constexpr uint64_t kCountOffset = SearchTable::kHeaderOffset + 8;
constexpr uint64_t kEntriesOffset = kCountOffset + 4;

/// Both are distances from the header.
struct alignas(8) Entry {
  int32_t function;
  int32_t record;
};
static_assert(kEntriesOffset % alignof(Entry) == 0);

template <typename T>
void publish(uint8_t* place, T value) {
  std::atomic_ref(*reinterpret_cast<T*>(place)).store(value, std::memory_order_release);
}

}  // namespace

bool SearchTable::reaches(uint64_t codeBytes) { return codeBytes + kHeaderOffset <= INT32_MAX; }

uint64_t SearchTable::sizeFor(uint64_t codeBytes, Align granule) {
  return kEntriesOffset + (codeBytes >> granule.log2()) * sizeof(Entry);
}

std::vector<uint8_t> SearchTable::initialBytes(uint64_t codeBytes) {
  constexpr uint8_t kVersion = 1;
  constexpr uint8_t kUnsigned32 = 0x03;
  constexpr uint8_t kFromHeader32 = 0x3b;
  constexpr uint32_t kLength = kRecordBytes - 4;
  constexpr auto kHeader = static_cast<int32_t>(kHeaderOffset);
  ByteWriter out;
  // A CIE with no rules: its units, its column for the return address, and one byte of data.
  out.put(kLength).put<uint32_t>(0).put(kVersion).putString("zR");
  out.append({1, 1, 0, 1, dwarf::kRelative32}).alignTo(Align(8));
  // An FDE for no bytes, and the end of the .eh_frame.
  out.put(kLength).put<uint32_t>(kEmptyFunctionOffset + 4);
  out.bytes.resize(kHeaderOffset);

  out.append({kVersion, dwarf::kRelative32, kUnsigned32, kFromHeader32});
  out.put<int32_t>(-kHeader - 4).put<uint32_t>(1);
  out.put<int32_t>(-kHeader - static_cast<int32_t>(codeBytes));
  out.put<int32_t>(static_cast<int32_t>(kEmptyFunctionOffset) - kHeader);
  return std::move(out.bytes);
}

SearchTable::SearchTable(std::span<uint8_t> code, std::span<uint8_t> table, Align granule)
    : code_(code), table_(table), granule_(granule) {
  protect(table, Protection::Writable);
}

void SearchTable::set(size_t index, const FrameDescription& function) {
  publish(&table_[kEntriesOffset + index * sizeof(Entry)],
          Entry{static_cast<int32_t>(distanceTo(function.function)),
                static_cast<int32_t>(distanceTo(function.record))});
}

void SearchTable::clear(size_t first, size_t end) {
  for (size_t index = first; index < end; ++index) {
    set(index, {&code_[index << granule_.log2()], &table_[kEmptyFunctionOffset]});
  }
}

void SearchTable::setCount(size_t count) {
  count_ = count;
  publish<uint32_t>(&table_[kCountOffset], count);
}

bool SearchTable::add(std::span<const uint8_t> range, std::span<const FrameDescription> functions) {
  const size_t first = indexOf(range.data());
  const size_t end = indexOf(range.data() + range.size());
  assert(functions.size() < end - first);
  const bool isInReach = std::ranges::all_of(
      functions, [&](const FrameDescription& each) { return fitsInt32(distanceTo(each.record)); });
  if (!isInReach) functions = {};

  // The first entry is for what lies before the first function, and keeps a search for it away from
  // the module below, which another thread may be freeing.
  clear(std::min(first, count_), functions.empty() ? end : first + 1);
  for (size_t index = first + 1; !functions.empty() && index < end; ++index) {
    set(index, functions[std::min(index - first, functions.size()) - 1]);
  }
  if (end > count_) setCount(end);
  return isInReach;
}

void SearchTable::remove(std::span<const uint8_t> range) {
  clear(indexOf(range.data()), std::min(indexOf(range.data() + range.size()), count_));
}

/// A search that read the count before finds zeros there. They stand for the header's own address,
/// which is above all the code, so the entries are still in order.
void SearchTable::shrinkTo(const uint8_t* top) {
  constexpr size_t kLeastSurplus = 8192;
  const size_t count = std::max<size_t>(indexOf(top), 1);
  if (count + kLeastSurplus > count_) return;
  const Align page = Mapping::pageAlign();
  const uint64_t kept = page.roundUp(kEntriesOffset + count * sizeof(Entry));
  const uint64_t used = page.roundUp(kEntriesOffset + count_ * sizeof(Entry));
  setCount(count);
  madvise(table_.data() + kept, used - kept, MADV_DONTNEED);
}

}  // namespace lathe::runtime
