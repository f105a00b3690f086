#include "runtime/loader/process_locks.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <ranges>

namespace lathe::runtime {
namespace {

constinit std::array<std::mutex, static_cast<size_t>(ProcessLock::CodeHeap) + 1> mutexes;
constinit ForkEpoch epoch;

constinit unsigned delayCount = 0;

/// The wait has an end, since a library's constructor may fork, and it holds the lock of the
/// dynamic linker that the other thread is waiting for.
void lockAll() {
  constexpr unsigned kPauseMicroseconds = 100;
  constexpr unsigned kMostPauses = 10'000;
  std::mutex& first = mutexOf(ProcessLock::ForkDelays);
  first.lock();
  for (unsigned pauses = 0; delayCount != 0 && pauses < kMostPauses; ++pauses) {
    first.unlock();
    usleep(kPauseMicroseconds);
    first.lock();
  }
  for (std::mutex& mutex : mutexes | std::views::drop(1)) mutex.lock();
}

void resumeParent() {
  ++epoch.forks;
  for (std::mutex& mutex : mutexes) mutex.unlock();
}

void resumeChild() {
  ++epoch.depth;
  delayCount = 0;
  resumeParent();
}

/// Asking for the number would be the one system call of a small module. So it is kept in a page
/// that the kernel clears in every child.
pid_t processNumber() {
  static pid_t* const kKept = []() -> pid_t* {
    const int size = getpagesize();
    void* const page =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) return nullptr;
    if (madvise(page, size, MADV_WIPEONFORK) == 0) return static_cast<pid_t*>(page);
    munmap(page, size);
    return nullptr;
  }();
  if (!kKept) return getpid();
  if (*kKept == 0) *kKept = getpid();
  return *kKept;
}

/// The handlers that are registered first are the last to run before a fork. So these locks are
/// taken after the host's own, as they are when the host calls Lathe.
[[gnu::constructor(101)]] void guardForks() { pthread_atfork(lockAll, resumeParent, resumeChild); }

}  // namespace

std::mutex& mutexOf(ProcessLock lock) { return mutexes[static_cast<size_t>(lock)]; }

ForkDelay::ForkDelay() {
  const std::scoped_lock lock(mutexOf(ProcessLock::ForkDelays));
  ++delayCount;
}

ForkDelay::~ForkDelay() {
  const std::scoped_lock lock(mutexOf(ProcessLock::ForkDelays));
  if (delayCount != 0) --delayCount;
}

ForkEpoch ForkEpoch::current() { return {processNumber(), epoch.depth, epoch.forks}; }

}  // namespace lathe::runtime
