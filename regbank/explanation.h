// Tells a person why each open value got its bank, and which moves between banks remain.
#pragma once

#include <string>

#include "mir/text/inst_printer.h"
#include "regbank/ambiguity.h"
#include "regbank/copy_placer.h"

namespace lathe::regbank {

/// For a function whose banks are chosen and whose `copies` are not yet made.
std::string explain(const mir::Function& function, mir::text::InstPrinter& printer,
                    const Demands& demands, AmbiguityResolver& resolver,
                    const Table<CopyPlacer::CopyId, CopyPlacer::Copy>& copies);

}  // namespace lathe::regbank
