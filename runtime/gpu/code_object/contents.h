// What is done to a GPU's sections under every ABI.
#pragma once

#include <vector>

#include "runtime/gpu/code_object/needs.h"

namespace lathe::runtime {

/// False for LDS. Fails for a section that no driver would load as it is meant.
bool belongsInFile(const Section& section);

/// The bytes of a section of code, with addresses in LDS filled in and the gaps between functions
/// made into instructions.
std::vector<uint8_t> finishedCode(const Object& object, SectionId section,
                                  const ModuleNeeds& needs);
/// The hardware fetches instructions well ahead, and should find these after the last.
std::vector<uint8_t> codeTrailer(const Gpu& gpu);

/// Fails unless the object's file holds the symbol.
void requireInFile(const Object& object, SymbolId id);

}  // namespace lathe::runtime
