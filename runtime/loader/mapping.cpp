#include "runtime/loader/mapping.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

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

Mapping::~Mapping() { munmap(mapped_, mappedSize_); }

/// Without MAP_NORESERVE, Linux keeps pages that have been writable in other mappings than those
/// that have not.
uint8_t* reserveAddresses(uint8_t* place, size_t size) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (place ? MAP_FIXED : 0);
  void* const start = mmap(place, size, PROT_NONE, flags, -1, 0);
  return start == MAP_FAILED ? nullptr : static_cast<uint8_t*>(start);
}

void protect(std::span<uint8_t> pages, Protection protection) {
  if (mprotect(pages.data(), pages.size(), kPermissions[static_cast<size_t>(protection)]) != 0) {
    fail("cannot map ", pages.size(), " bytes for code and data: ", lastSystemError());
  }
}

bool movePages(std::span<uint8_t> pages, uint8_t* place) {
  constexpr int kFlags = MREMAP_MAYMOVE | MREMAP_FIXED;
  if (mremap(pages.data(), pages.size(), pages.size(), kFlags, place) != MAP_FAILED) return true;
  const int error = errno;
  munmap(pages.data(), pages.size());
  errno = error;
  return false;
}

bool fitsFileSizeLimit(uint64_t size) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

}  // namespace lathe::runtime
