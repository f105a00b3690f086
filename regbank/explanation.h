// Tells a person why each open value got its bank, and which moves between banks remain.
#pragma once

#include <span>
#include <string>

#include "regbank/ambiguity.h"
#include "regbank/copy_placer.h"

namespace lathe::regbank {

/// For a function whose banks are chosen and whose `copies` are not yet made, so that its values
/// and blocks have the numbers that they have after `legalize`.
std::string explain(const mir::Function& function, const Demands& demands,
                    AmbiguityResolver& resolver,
                    const Table<CopyPlacer::CopyId, CopyPlacer::Copy>& copies);

}  // namespace lathe::regbank
