// The locks of what Lathe keeps for the whole process. `fork` holds them all, so a child finds each
// free and what it guards whole, whatever the other threads were doing.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <mutex>

namespace lathe::runtime {

/// A thread that holds one may take only those after it. It must not call the host's code or the
/// dynamic linker, which holds a lock of its own while a library's constructors use Lathe.
enum class ProcessLock : uint8_t {
  ForkDelays,
  SharedFunctions,
  PerfMap,
  Sites,
  ThreadStorage,
  Debugger,
  CodeHeap
};

std::mutex& mutexOf(ProcessLock lock);

/// A fork waits while one lives. It is for the time of a `dlopen` or `dlclose`, which a child would
/// find half done. A thread that holds a ProcessLock may not make one.
class ForkDelay {
 public:
  ForkDelay();
  ~ForkDelay();
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;
};

/// A stretch of one process's life from one fork to the next.
struct ForkEpoch {
  /// It tells a child apart even if it was made by `clone`, which runs no fork handlers.
  pid_t process = 0;
  /// The forks that led to this process, whose number may be that of an ancestor.
  uint64_t depth = 0;
  uint64_t forks = 0;

  /// The caller holds the lock of the code heap.
  static ForkEpoch current();

  bool isOfSameProcess(const ForkEpoch& other) const {
    return process == other.process && depth == other.depth;
  }
  bool operator==(const ForkEpoch&) const = default;
};

}  // namespace lathe::runtime
