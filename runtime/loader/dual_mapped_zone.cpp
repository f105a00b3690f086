#include "runtime/loader/dual_mapped_zone.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <optional>
#include <utility>

#include "runtime/loader/code_sync.h"
#include "runtime/object/architecture.h"
#include "support/bytes.h"

namespace lathe::runtime {
namespace {

constexpr uint64_t kChunkBytes = Zone::kChunk.bytes();

uint8_t* mapFile(int file, int protection, int sharing) {
  void* const start = mmap(nullptr, kChunkBytes, protection, sharing, file, 0);
  return start == MAP_FAILED ? nullptr : static_cast<uint8_t*>(start);
}

/// A private view shows the file's changes until a page of it is written to. So a debugger can set
/// breakpoints there, and no process can use it to change another's code.
uint8_t* mapExecutableView(int file) {
  // Linux puts a private mapping into a core dump only if it has been written to at some time.
  if (uint8_t* const view = mapFile(file, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE)) {
    *static_cast<volatile uint8_t*>(view) = 0;
    if (madvise(view, kChunkBytes, MADV_DONTNEED) == 0 &&
        mprotect(view, kChunkBytes, PROT_READ | PROT_EXEC) == 0) {
      return view;
    }
    munmap(view, kChunkBytes);
  }
  // A hardened host may not make executable what has been writable.
  return mapFile(file, PROT_READ | PROT_EXEC, MAP_PRIVATE);
}

struct Views {
  uint8_t* writable = nullptr;
  uint8_t* executable = nullptr;

  void unmap() const {
    if (writable) munmap(writable, kChunkBytes);
    if (executable) munmap(executable, kChunkBytes);
  }
};

std::optional<Views> mapNewFile() {
  const int file = fitsFileSizeLimit(kChunkBytes) ? memfd_create("lathe-code", MFD_CLOEXEC) : -1;
  if (file < 0) return std::nullopt;
  Views views;
  if (ftruncate(file, kChunkBytes) == 0) {
    views = {mapFile(file, PROT_READ | PROT_WRITE, MAP_SHARED), mapExecutableView(file)};
  }
  close(file);
  if (views.writable && views.executable &&
      madvise(views.writable, kChunkBytes, MADV_DONTFORK) == 0) {
    return views;
  }
  views.unmap();
  return std::nullopt;
}

std::vector<uint8_t> functionThatReturns(uint16_t number) {
  ByteWriter code;
  // mov eax, number; ret
  if (hostArch() == Arch::X86_64)
    return code.append({0xb8}).put<uint32_t>(number).append({0xc3}).bytes;
  // mov w0, number; ret
  return code.put<uint32_t>(0x5280'0000 | number << 5).put<uint32_t>(0xd65f'03c0).bytes;
}

/// Runs a function, rewrites it and runs it again. Nothing if there can be no second view now.
std::optional<bool> seesRewrittenCode() {
  const std::array versions = {functionThatReturns(0), functionThatReturns(1)};
  const std::optional<Views> views = mapNewFile();
  if (!views) return std::nullopt;
  bool isSeen = true;
  for (int number = 0; isSeen && number < std::ssize(versions); ++number) {
    const std::vector<uint8_t>& code = versions[number];
    std::ranges::copy(code, views->writable);
    flushCaches({views->executable, code.size()});
    isSeen = std::equal(code.begin(), code.end(), views->executable) &&
             reinterpret_cast<int (*)()>(views->executable)() == number;
  }
  views->unmap();
  return isSeen;
}

/// One instruction of AArch64 takes one store.
void store(std::span<const uint8_t> bytes, uint8_t* place) {
  uint32_t word = 0;
  if (bytes.size() != sizeof word || reinterpret_cast<uintptr_t>(place) % sizeof word != 0) {
    return copyBytes(bytes, place);
  }
  std::memcpy(&word, bytes.data(), sizeof word);
  std::atomic_ref(*reinterpret_cast<uint32_t*>(place)).store(word, std::memory_order_relaxed);
}

}  // namespace

bool DualMappedZone::isSupported() {
  static constinit std::optional<bool> verdict;
  if (!verdict) verdict = seesRewrittenCode();
  return verdict.value_or(false);
}

DualMappedZone::DualMappedZone(std::span<uint8_t> addresses)
    : Zone(addresses, kCacheLine), chunks_(addresses.size() / kChunkBytes) {}

DualMappedZone::Chunk& DualMappedZone::stateOf(const uint8_t* place) {
  return chunks_[(place - addresses().data()) / kChunkBytes];
}

/// A child did not inherit the view, and may have something else at its address.
void DualMappedZone::dropView(Chunk& chunk) {
  uint8_t* const view = std::exchange(chunk.writableView, nullptr);
  if (view && chunk.epoch.isOfSameProcess(ForkEpoch::current())) munmap(view, kChunkBytes);
}

bool DualMappedZone::moveToNewFile(std::span<uint8_t> chunk) {
  const std::optional<Views> views = mapNewFile();
  if (!views) return false;
  Chunk& state = stateOf(chunk.data());
  if (state.isMapped) {
    copyUsedPages(chunk, views->writable);
    for (const Page& page : pagesOf(chunk.data(), chunk.size())) {
      if (page.users == 0) continue;
      flushCaches({views->executable + (startOf(page) - chunk.data()), pageBytes()});
    }
  }
  if (!movePages({views->executable, kChunkBytes}, chunk.data())) {
    munmap(views->writable, kChunkBytes);
    return false;
  }
  dropView(state);
  state = {true, views->writable, ForkEpoch::current()};
  return true;
}

bool DualMappedZone::writeInChunk(uint8_t* place, std::span<const uint8_t> bytes) {
  const std::span<uint8_t> chunk = chunkAt(place);
  const Chunk& state = stateOf(place);
  // A page in which a debugger has set a breakpoint no longer follows the file.
  const auto writeThroughView = [&] {
    store(bytes, state.writableView + (place - chunk.data()));
    return std::memcmp(bytes.data(), place, bytes.size()) == 0;
  };
  const bool isOwn = state.writableView && state.epoch == ForkEpoch::current();
  return (isOwn && writeThroughView()) || (moveToNewFile(chunk) && writeThroughView());
}

bool DualMappedZone::write(uint8_t* place, std::span<const uint8_t> bytes) {
  for (size_t done = 0; done < bytes.size();) {
    const size_t room = chunkAt(place + done).data() + kChunkBytes - (place + done);
    const std::span<const uint8_t> part = bytes.subspan(done, std::min(room, bytes.size() - done));
    if (!writeInChunk(place + done, part)) return false;
    done += part.size();
  }
  flushCaches({place, bytes.size()});
  return true;
}

void DualMappedZone::prepare(const Range& /*range*/) {}

bool DualMappedZone::seal(const Range& range, std::span<const uint8_t> staged) {
  return write(range.start, staged);
}

void DualMappedZone::patch(uint8_t* place, std::span<const uint8_t> bytes) {
  if (write(place, bytes)) return;
  // The host has shut itself off from memory files since, as a sandboxed child does. A site is
  // shorter than a chunk, so its two ends name all that it touches.
  dropView(stateOf(place));
  dropView(stateOf(place + bytes.size() - 1));
  Zone::patch(place, bytes);
}

/// A range is overwritten when it is sealed, so it does not matter what the pages keep.
bool DualMappedZone::discard(std::span<uint8_t> pages) noexcept {
  while (!pages.empty()) {
    const std::span<uint8_t> chunk = chunkAt(pages.data());
    const size_t offset = pages.data() - chunk.data();
    const size_t size = std::min<size_t>(pages.size(), kChunkBytes - offset);
    Chunk& state = stateOf(chunk.data());
    if (std::ranges::none_of(pagesOf(chunk.data(), chunk.size()), &Page::isDirty)) {
      dropView(state);
      if (state.isMapped && reserveAddresses(chunk.data(), chunk.size())) state.isMapped = false;
    } else if (state.writableView && state.epoch == ForkEpoch::current()) {
      madvise(state.writableView + offset, size, MADV_REMOVE);
    }
    pages = pages.subspan(size);
  }
  return true;
}

}  // namespace lathe::runtime
