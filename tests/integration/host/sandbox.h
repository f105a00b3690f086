// Has the system refuse this process what hardened hosts refuse themselves. There is no way back.
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>

namespace lathe {

/// An emulator has none.
inline bool hasSeccomp() { return prctl(PR_GET_SECCOMP) >= 0; }

/// False if the system has no seccomp.
inline bool refuseSystemCall(uint32_t number) {
  std::array<sock_filter, 4> steps = {{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog filter = {steps.size(), steps.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

inline bool refuseMemoryFiles() { return refuseSystemCall(SYS_memfd_create); }

/// It takes away `dlopen` too.
inline bool refuseAllFiles() { return refuseMemoryFiles() && refuseSystemCall(SYS_openat); }

}  // namespace lathe
