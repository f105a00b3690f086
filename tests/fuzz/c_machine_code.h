// Pieces of C whose IR differs by CPU, though what they compute does not: inline asm, variadic
// calls and each CPU's own intrinsics. Each is an expression of type `u64`.
#pragma once

#include <functional>
#include <string>

#include "tests/fuzz/random.h"

namespace lathe::fuzz {

/// Gives another expression of an integer type each time.
using OperandSource = std::function<std::string()>;

std::string randomInlineAsm(Random& random, const OperandSource& operand);
/// Appends the callee to `definitions`.
std::string randomVariadicCall(Random& random, const OperandSource& operand,
                               const std::string& callee, std::string& definitions);
std::string randomSimd(Random& random, const OperandSource& operand);

}  // namespace lathe::fuzz
