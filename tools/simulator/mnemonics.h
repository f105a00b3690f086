// Some GPUs have their own names for common instructions, or give a common name another meaning.
#pragma once

#include <string>

#include "tools/simulator/model.h"

namespace lathe::tools::gpu {

/// Changes a mnemonic to the one under which the simulator knows what it does on this GPU.
void useCommonName(std::string& mnemonic, const Model& model);

}  // namespace lathe::tools::gpu
