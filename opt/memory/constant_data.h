// Folds loads from the module's constants.
#pragma once

#include "mir/build/builder.h"

namespace lathe::opt {

/// What a load of this type gives, `offset` bytes into the global. None if it would reach outside,
/// or read a part of an address.
mir::Value foldLoad(mir::Builder& builder, const mir::Global& global, int64_t offset,
                    mir::Type type);

}  // namespace lathe::opt
