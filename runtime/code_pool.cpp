#include "runtime/code_pool.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

namespace lathe::runtime {
namespace {

/// One long-lived function keeps this much alive, and the system calls are paid once for it.
constexpr uint64_t kChunkBytes = 32 << 10;
constexpr uint64_t kLargestRoom = kChunkBytes / 4;
constexpr Align kLargestAlign(4096);
/// So that writing new code does not take a line from a core that runs its neighbour.
constexpr Align kCacheLine(64);

std::shared_ptr<uint8_t> mapView(int file, int protection) {
  void* const start = mmap(nullptr, kChunkBytes, protection, MAP_SHARED | MAP_POPULATE, file, 0);
  if (start == MAP_FAILED) return nullptr;
  return {static_cast<uint8_t*>(start), [](uint8_t* view) { munmap(view, kChunkBytes); }};
}

/// Going over the limit on file sizes would end the host with a signal.
bool mayMakeChunk() {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= kChunkBytes;
}

std::optional<CodePool::Room> mapChunk() {
  const int file = mayMakeChunk() ? memfd_create("lathe-code", MFD_CLOEXEC) : -1;
  if (file < 0) return std::nullopt;
  const std::unique_ptr<const int, void (*)(const int*)> closer(
      &file, [](const int* open) { close(*open); });
  if (ftruncate(file, kChunkBytes) != 0) return std::nullopt;
  CodePool::Room chunk = {mapView(file, PROT_READ | PROT_WRITE),
                          mapView(file, PROT_READ | PROT_EXEC)};
  if (!chunk.writable || !chunk.executable) return std::nullopt;
  return chunk;
}

}  // namespace

std::optional<CodePool::Room> CodePool::allocate(uint64_t size, Align align) {
  if (size > kLargestRoom || align > kLargestAlign) return std::nullopt;
  const pid_t process = getpid();
  const std::scoped_lock lock(mutex_);
  uint64_t offset = std::max(align, kCacheLine).roundUp(used_);
  if (process != writer_ || offset + size > kChunkBytes) {
    std::optional<Room> fresh = mapChunk();
    if (!fresh) return std::nullopt;
    chunk_ = std::move(*fresh);
    writer_ = process;
    offset = 0;
  }
  used_ = offset + size;
  return Room{{chunk_.writable, chunk_.writable.get() + offset},
              {chunk_.executable, chunk_.executable.get() + offset}};
}

}  // namespace lathe::runtime
