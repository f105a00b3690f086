// The words that tell the hardware how to start a wave. Every ABI records the same ones, each in a
// place of its own.
#pragma once

#include "runtime/gpu/code_object/needs.h"

namespace lathe::runtime {

struct LaunchRegisters {
  LaunchRegisters(const Gpu& gpu, const KernelNeeds& needs);

  /// COMPUTE_PGM_RSRC1 to 3. The size of LDS is left out, since HSA's packet gives it.
  uint32_t rsrc1 = 0;
  uint32_t rsrc2 = 0;
  uint32_t rsrc3 = 0;
  /// A bit for each kind of user SGPR, for waves of 32 and for a dynamic stack.
  uint32_t properties = 0;
  /// With those that the hardware takes from the same budget.
  uint32_t scalarCount = 0;
};

}  // namespace lathe::runtime
