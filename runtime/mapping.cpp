#include "runtime/mapping.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "support/error.h"

namespace lathe::runtime {
namespace {

/// Indexed by Protection.
constexpr std::array kPermissions = {PROT_READ | PROT_EXEC, PROT_READ, PROT_READ | PROT_WRITE};

std::string lastSystemError() { return std::generic_category().message(errno); }

}  // namespace

Align Mapping::pageAlign() { return Align(getpagesize()); }

Mapping::Mapping(size_t size, Align align)
    : mappedSize_(align > pageAlign() ? size + align.bytes() : size),
      mapped_(
          mmap(nullptr, mappedSize_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
  if (mapped_ == MAP_FAILED) {
    fail("cannot map ", size, " bytes for code and data: ", lastSystemError());
  }
  const auto address = reinterpret_cast<uintptr_t>(mapped_);
  start_ = static_cast<uint8_t*>(mapped_) + (align.roundUp(address) - address);
}

Mapping::~Mapping() {
  constexpr int kReservation = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED;
  if (retainsAddresses_ && mmap(mapped_, mappedSize_, PROT_NONE, kReservation, -1, 0) == mapped_) {
    return;
  }
  munmap(mapped_, mappedSize_);
}

void Mapping::protect(size_t offset, size_t size, Protection protection) {
  if (size == 0) return;
  char* const first = reinterpret_cast<char*>(start_ + offset);
  if (protection == Protection::Executable) __builtin___clear_cache(first, first + size);
  if (mprotect(first, size, kPermissions[static_cast<size_t>(protection)]) != 0) {
    fail("cannot protect the loaded code and data: ", lastSystemError());
  }
}

void replaceCode(uint8_t* place, std::span<const uint8_t> bytes) {
  if (bytes.empty()) return;
  const size_t offset = reinterpret_cast<uintptr_t>(place) % Mapping::pageAlign().bytes();
  const size_t size = Mapping::pageAlign().roundUp(offset + bytes.size());
  auto* const copy = static_cast<uint8_t*>(
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (copy == MAP_FAILED) fail("cannot patch the code: ", lastSystemError());
  std::copy_n(place - offset, size, copy);
  std::ranges::copy(bytes, copy + offset);
  __builtin___clear_cache(reinterpret_cast<char*>(copy), reinterpret_cast<char*>(copy + size));
  if (mprotect(copy, size, PROT_READ | PROT_EXEC) != 0 ||
      mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place - offset) == MAP_FAILED) {
    const int error = errno;
    munmap(copy, size);
    fail("cannot patch the code: ", std::generic_category().message(error));
  }
  __builtin___clear_cache(reinterpret_cast<char*>(place),
                          reinterpret_cast<char*>(place + bytes.size()));
}

}  // namespace lathe::runtime
