#include "tools/simulator/memory.h"

#include <algorithm>
#include <cstring>

#include "support/error.h"
#include "tools/simulator/numbers.h"

namespace lathe::tools::gpu {
namespace {

/// Each region has a span of addresses to itself, and the first span is empty.
constexpr unsigned kSpanBits = 36;
constexpr uint64_t kWidestScalarRead = 64;

}  // namespace

void fillWithJunk(std::span<std::byte> bytes) {
  // A prime period, so that neighbouring lanes and registers differ.
  size_t filled = std::min<size_t>(bytes.size(), 251);
  for (size_t at = 0; at < filled; ++at) bytes[at] = static_cast<std::byte>((at * 167 + 91) | 0x41);
  for (; filled < bytes.size(); filled *= 2) {
    std::memcpy(&bytes[filled], bytes.data(), std::min(filled, bytes.size() - filled));
  }
}

uint64_t Memory::addZeros(std::string name, uint64_t size, uint64_t writableFrom, uint64_t align) {
  // Starting just below a multiple of 4 GiB exposes address arithmetic that drops its carry.
  const uint64_t address = ((regions_.size() + 1) << kSpanBits) + (uint64_t{1} << 32) - align;
  const Align page = runtime::Mapping::pageAlign();
  auto pages = std::make_unique<runtime::Mapping>(page.roundUp(size + kWidestScalarRead), page);
  fillWithJunk(std::as_writable_bytes(std::span(pages->start() + size, kWidestScalarRead)));
  regions_.push_back({std::move(name), address, size, writableFrom, std::move(pages)});
  return address;
}

uint64_t Memory::add(std::string name, std::string_view contents, uint64_t writableFrom) {
  constexpr uint64_t kAlign = 256;
  const uint64_t address = addZeros(std::move(name), contents.size(), writableFrom, kAlign);
  load(address, contents);
  return address;
}

void Memory::load(uint64_t address, std::string_view bytes) {
  std::ranges::copy(bytes, at(address, bytes.size(), Access::Read));
}

char* Memory::at(uint64_t address, uint64_t size, Access access) {
  const auto refuse = [&](const auto&... why) {
    fail("the ", size, "-byte ", access == Access::Write ? "write" : "read", " at ", hex(address),
         why...);
  };
  const uint64_t index = (address >> kSpanBits) - 1;
  if (index >= regions_.size()) refuse(" is outside every buffer");
  Region& region = regions_[index];
  const uint64_t offset = address - region.address;
  const bool mayPassEnd = access == Access::ScalarRead && address % size == 0;
  if (size > 0 && (offset >= region.size || (size > region.size - offset && !mayPassEnd))) {
    refuse(" is outside ", region.name, ": at offset ", static_cast<int64_t>(offset), " of ",
           region.size, " bytes");
  }
  if (access == Access::Write && offset < region.writableFrom) {
    refuse(" is to a read-only part of ", region.name);
  }
  return reinterpret_cast<char*>(region.pages->start()) + offset;
}

void Memory::store(char* place, const void* bytes, size_t size) {
  changes += std::memcmp(place, bytes, size) != 0;
  std::memcpy(place, bytes, size);
}

}  // namespace lathe::tools::gpu
