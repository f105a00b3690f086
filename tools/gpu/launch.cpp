#include "tools/gpu/launch.h"

namespace lathe::tools::gpu {

void launch(Arguments /*arguments*/) { fail("this build cannot launch GPU kernels"); }

}  // namespace lathe::tools::gpu
