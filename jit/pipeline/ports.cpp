#include "jit/pipeline/ports.h"

#include "isel/aarch64/backend.h"
#include "isel/aarch64/machine.h"
#include "isel/amdgpu/backend.h"
#include "isel/amdgpu/machine.h"
#include "isel/x86/backend.h"
#include "isel/x86/machine.h"
#include "runtime/object/architecture.h"
#include "support/error.h"

namespace lathe::jit {

Arch chooseTarget(std::optional<Arch> requested, std::string_view named) {
  if (requested) return *requested;
  if (!named.empty()) return parseTarget(named);
  if (!runtime::hostArch()) fail("Lathe has no port for this machine, so a target must be named");
  return *runtime::hostArch();
}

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
