#include "jit/pipeline/ports.h"

#include "isel/aarch64/backend.h"
#include "isel/aarch64/machine.h"
#include "isel/amdgpu/backend.h"
#include "isel/amdgpu/machine.h"
#include "isel/x86/backend.h"
#include "isel/x86/machine.h"

namespace lathe::jit {

const mir::Machine& machineFor(Arch arch) {
  switch (arch) {
    case Arch::X86_64: return x86::machine();
    case Arch::AArch64: return aarch64::machine();
    case Arch::AppleArm64: return aarch64::appleMachine();
    default: return amdgpu::machine(arch);
  }
}

std::unique_ptr<isel::Backend> makeBackend(Arch arch) {
  if (isGpu(arch)) return amdgpu::makeBackend();
  return isArm(arch) ? aarch64::makeBackend() : x86::makeBackend();
}

}  // namespace lathe::jit
