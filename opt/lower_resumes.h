// Turns each G_RESUME into a call of the unwinder.
#pragma once

#include "mir/function.h"

namespace lathe::opt {

void lowerResumes(mir::Function& function);

}  // namespace lathe::opt
