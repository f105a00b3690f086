#include "runtime/loader/zone.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "runtime/loader/code_sync.h"
#include "support/error.h"

namespace lathe::runtime {

Zone::Zone(std::span<uint8_t> addresses, Align granule)
    : addresses_(addresses), allocator_(addresses, granule) {}

std::span<Zone::Page> Zone::pagesOf(const uint8_t* start, uint64_t size) {
  const uint64_t offset = start - addresses_.data();
  const size_t end = std::min<size_t>(page_.roundUp(offset + size) >> page_.log2(), pages_.size());
  const size_t first = std::min<size_t>(offset >> page_.log2(), end);
  return std::span(pages_).subspan(first, end - first);
}

uint8_t* Zone::startOf(const Page& page) const {
  return addresses_.data() + (&page - pages_.data()) * pageBytes();
}

std::span<uint8_t> Zone::chunkAt(const uint8_t* place) const {
  return addresses_.subspan((place - addresses_.data()) & ~(kChunk.bytes() - 1), kChunk.bytes());
}

void Zone::copyUsedPages(std::span<const uint8_t> pages, uint8_t* copy) {
  for (const Page& page : pagesOf(pages.data(), pages.size())) {
    if (page.users != 0)
      std::copy_n(startOf(page), pageBytes(), copy + (startOf(page) - pages.data()));
  }
}

Zone::Range* Zone::allocate(uint64_t size, Align align) {
  Range* const range = allocator_.allocate(size, align);
  try {
    const size_t count = kChunk.roundUp(range->end() - addresses_.data()) >> page_.log2();
    if (count > pages_.size()) pages_.resize(count);
    prepare(*range);
  } catch (...) {
    allocator_.free(range);
    throw;
  }
  for (Page& page : pagesOf(range->start, range->size)) {
    ++page.users;
    page.isDirty = true;
  }
  return range;
}

void Zone::free(Range* range) noexcept {
  retire(*range);
  allocator_.free(range);
}

void Zone::retire(const Range& range) noexcept {
  for (Page& page : pagesOf(range.start, range.size)) {
    page.isOpen = false;
    if (--page.users != 0 || page.isIdle) continue;
    if (idleCount_ == idle_.size()) trim();
    page.isIdle = true;
    idle_[idleCount_++] = &page - pages_.data();
  }
}

void Zone::trim() noexcept {
  const std::span<uint32_t> idle(idle_.data(), std::exchange(idleCount_, 0));
  for (const uint32_t index : idle) pages_[index].isIdle = false;
  const auto isUsedAgain = [&](uint32_t index) { return pages_[index].users != 0; };
  const std::span<uint32_t> unused(idle.begin(), std::ranges::remove_if(idle, isUsedAgain).begin());
  std::ranges::sort(unused);
  for (size_t first = 0, end = 1; first < unused.size(); first = end++) {
    while (end < unused.size() && unused[end] == unused[end - 1] + 1) ++end;
    const std::span<Page> run = std::span(pages_).subspan(unused[first], end - first);
    for (Page& page : run) page.isDirty = false;
    if (discard({startOf(run.front()), run.size() * pageBytes()})) continue;
    for (Page& page : run) page.isDirty = true;
  }
}

void Zone::patch(uint8_t* place, std::span<const uint8_t> bytes) {
  while (!bytes.empty()) {
    const std::span<uint8_t> chunk = chunkAt(place);
    const size_t count = std::min<size_t>(bytes.size(), chunk.data() + chunk.size() - place);
    replaceAround(place, bytes.first(count));
    place += count;
    bytes = bytes.subspan(count);
  }
}

/// Puts a changed copy in the place of the code. Pages that have been moved never join their
/// neighbours' mapping again, so it takes all of the chunk that no other thread is filling.
void Zone::replaceAround(uint8_t* place, std::span<const uint8_t> bytes) {
  const std::span<Page> chunk = pagesOf(chunkAt(place).data(), kChunk.bytes());
  auto first = chunk.begin() + (place - startOf(chunk.front())) / pageBytes();
  const auto end = std::find_if(first, chunk.end(), [](const Page& page) { return page.isOpen; });
  while (first != chunk.begin() && !first[-1].isOpen) --first;
  const std::span<uint8_t> old(startOf(*first), (end - first) * pageBytes());

  const auto refuse = [] {
    fail("cannot patch the code: ", std::generic_category().message(errno));
  };
  const std::span<uint8_t> copy(reserveAddresses(nullptr, old.size()), old.size());
  if (!copy.data()) refuse();
  try {
    protect(copy, Protection::Writable);
    copyUsedPages(old, copy.data());
    std::ranges::copy(bytes, copy.data() + (place - old.data()));
    protect(copy, Protection::Executable);
  } catch (const Error& error) {
    munmap(copy.data(), copy.size());
    throw error.within("cannot patch the code");
  }
  for (const Page& page : std::span(first, end)) {
    if (page.users != 0) flushCaches(copy.subspan(startOf(page) - old.data(), pageBytes()));
  }
  if (!movePages(copy, old.data())) refuse();
  flushCaches({place, bytes.size()});
}

PrivateZone::PrivateZone(std::span<uint8_t> addresses, Protection protection)
    : Zone(addresses, protection == Protection::Writable ? kCacheLine : Mapping::pageAlign()),
      protection_(protection) {}

void PrivateZone::prepare(const Range& range) {
  const uint64_t end = kChunk.roundUp(range.end() - addresses().data());
  if (protection_ != Protection::Writable) {
    protect({range.start, range.size}, Protection::Writable);
  } else if (end > writableBytes_) {
    protect(addresses().first(end).subspan(writableBytes_), Protection::Writable);
    writableBytes_ = end;
  }
  for (Page& page : pagesOf(range.start, range.size)) {
    page.isOpen = protection_ != Protection::Writable;
    if (!page.isDirty) continue;
    uint8_t* const start = startOf(page);
    std::fill(std::max(start, range.start), std::min(start + pageBytes(), range.end()), 0);
  }
}

bool PrivateZone::seal(const Range& range, std::span<const uint8_t> /*staged*/) {
  if (protection_ == Protection::Writable) return true;
  protect({range.start, range.size}, protection_);
  if (protection_ == Protection::Executable) flushCaches({range.start, range.size});
  for (Page& page : pagesOf(range.start, range.size)) page.isOpen = false;
  return true;
}

/// It fails in a host that has locked its memory.
bool PrivateZone::discard(std::span<uint8_t> pages) noexcept {
  return madvise(pages.data(), pages.size(), MADV_DONTNEED) == 0;
}

}  // namespace lathe::runtime
