// The functions of the C library whose effect Lathe knows, so that a call of one may become an
// instruction.
#pragma once

#include <string_view>

#include "mir/function.h"

namespace lathe::mir {

/// The opcode that does what the function of this name does, apart from setting `errno`; else
/// kNoOpcode.
Opcode builtinNamed(std::string_view name);

/// The same for a G_CALL, which must also have the right signature and not be `nobuiltin`.
Opcode builtinCalledBy(const Function& function, Inst call);

/// Whether it is one of those in <fenv.h> that make the order of float operations matter.
bool accessesFloatEnvironment(std::string_view name);

}  // namespace lathe::mir
