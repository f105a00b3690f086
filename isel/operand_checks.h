// What keeps a CPU's encoder from writing nonsense for operands that its instruction cannot take.
#pragma once

#include <string_view>

#include "mir/function.h"

namespace lathe::isel {

/// For a register where an instruction takes one of the other bank.
[[noreturn, gnu::cold]] void refuseBank(const mir::Machine& machine, mir::Reg reg);

/// What the emitter reads of an allocated instruction. Its operands are a letter for each result,
/// '=', and a letter for each input; '|' starts an alternative.
///   r  a register    i  an Imm               a  an address from a register or a slot, or else `d`
///   s  a slot        n  an Imm or a Literal  b  an address from a register
///   g  a symbol      k  a keyword            d  an address without an index
///   m  r, s or a     p  m or i               o  r or n, with any shift and its amount
/// After a letter, '?' makes it optional and '*' repeats it. A '.' is anything.
struct OperandShape {
  std::string_view operands;
  /// Of a terminator, how many it needs.
  size_t successors = 0;
  /// Its inputs after the first are the numbers of successors.
  bool isTable = false;
};

/// For an instruction that its port has found wrong already: no result is a number.
inline constexpr std::string_view kNoOperandsFit = "i=";

/// The verifier does not know what each row takes, and an emitter takes that on trust. So code from
/// text must pass here first.
void checkOperands(const mir::Function& function, OperandShape (*shapeOf)(mir::Inst));

}  // namespace lathe::isel
