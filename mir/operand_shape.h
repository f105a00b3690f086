// The columns of a machine instruction's row that the verifier holds it to: which operands it
// takes, and what it leaves in the upper bits of a general register.
#pragma once

#include <cstdint>
#include <string_view>

namespace lathe::mir {

/// From `Word` on, each is also what `Word` says.
enum class UpperBits : uint8_t {
  /// Nothing is known.
  Junk,
  /// Zeros above the instruction's size, as after a load.
  Sized,
  /// Zeros above 32 bits, whatever its size.
  Int32,
  /// Zeros above 32 bits if its size is 4.
  Word,
  /// Zeros above a bit field, whose width is the last operand.
  Field,
  /// The same for one that starts at the bit that the operand before its width names.
  PlacedField,
  /// As many zeros as its first input has, the input with the most, or the one with the fewest.
  First,
  Narrowest,
  Widest,
  /// As `Widest`, but for one bit that a carry may take.
  Stepped,
};

/// `operands` has a letter for each result, '=', and a letter for each input. '|' starts an
/// alternative. So "r=rp" takes `%a = Add %b, 1` and `$rax = Add $rax, [$rdi + 8]`.
///
///   r  a register    i  an Imm               a  an address from a register or a slot, or else `d`
///   s  a slot        n  an Imm or a Literal  b  an address from a register
///   g  a symbol      k  a keyword            d  an address without an index
///   m  r, s or a     p  m or i               o  r or n, with any shift and its amount
///
/// Before allocation, a value counts as a register. After a letter, '?' makes it optional and '*'
/// repeats it. A '.' is anything. A terminator's shape may end in ':' and the number of successors
/// that it needs, or in ":table" if its inputs after the first are the numbers of successors.
struct OperandShape {
  std::string_view operands;
  UpperBits upperBits = UpperBits::Junk;
};

}  // namespace lathe::mir
