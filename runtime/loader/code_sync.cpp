#include "runtime/loader/code_sync.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/object/architecture.h"

namespace lathe::runtime {
namespace {

bool barrier(membarrier_cmd command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

}  // namespace

void synchronizeCores() {
  if (barrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE)) return;
  // A process must register before its first.
  if (barrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE) &&
      barrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE)) {
    return;
  }
  // Before Linux 4.16 there is only this one, which waits until each core has taken an exception.
  // x86-64 snoops its pipeline, and is not worth milliseconds.
  if (hostArch() != Arch::X86_64) barrier(MEMBARRIER_CMD_GLOBAL);
}

}  // namespace lathe::runtime
