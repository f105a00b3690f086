// Which atomic updates an instruction can do. That depends on the memory too: PCIe carries only
// sums, exchanges and compare-exchanges, and private memory loses atomic accesses of 64 bits.
#pragma once

#include "isel/amdgpu/machine.h"
#include "mir/edit/ssa_editor.h"

namespace lathe::amdgpu {

/// For LDS if `isShared`. The GPU may lack the row, which may also be `kNoRow`.
mir::Opcode rowForUpdate(mir::Opcode update, mir::Type type, bool isShared);
/// False if it takes a loop around a compare-exchange.
bool hasAtomicUpdate(const mir::Function& function, mir::Inst update);

/// No other lane sees private memory, so an update there is a load and a store. Where a flat
/// address may be a private one, this adds a test.
void avoidPrivateAtomics(mir::Function& function, mir::SsaEditor& editor);

}  // namespace lathe::amdgpu
