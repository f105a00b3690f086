// What an x86-64 instruction can take in place of a register: an immediate, an address or memory.
// Every matcher is pure.
#pragma once

#include <optional>

#include "isel/select/matchers.h"
#include "isel/x86/machine.h"

namespace lathe::x86 {

// A port's selectors are written in the shared vocabulary.
using namespace isel;

std::optional<mir::Operand> asImm32(const Selector& s, mir::Value value);

/// How a load or store reaches `pointer`.
Address addressOf(const Selector& s, mir::Value pointer);
/// A sum as one `lea`, if that also takes in an instruction that computes one of its terms.
std::optional<Address> asFoldedSum(const Selector& s, mir::Value lhs, mir::Value rhs);
/// The address of a load that the current instruction may do itself.
std::optional<Address> asMemory(const Selector& s, mir::Value value);

/// The best operand that reads `bytes` of the value from a register or memory.
Operands registerOrMemory(const Selector& s, mir::Value value, unsigned bytes);
/// The same, or an immediate.
Operands anyInteger(const Selector& s, mir::Value value, unsigned bytes);
Operands registerOrImmediate(const Selector& s, mir::Value value);
/// A scalar float in a register or memory.
Operands anyFloat(const Selector& s, mir::Value value);

/// Whether the low byte of an s1's register is known to be 0 or 1.
bool isCleanBoolean(const Selector& s, mir::Value value);
/// For `SelectionRules`. Selectors ask `Selector::hasZerosAbove`.
bool predictsZerosAbove(const Selector& s, mir::Value value);

}  // namespace lathe::x86
