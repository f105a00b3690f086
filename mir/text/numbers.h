// Numbers of any width, to and from text. What is written here reads back to the very same bits,
// whatever the locale.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lathe::mir::text {

/// The bits of a number, lowest word first.
using Bits = std::vector<uint64_t>;

/// The low `width` bits of `words`, as in "0x1f".
std::string hexText(std::span<const uint64_t> words, unsigned width);
/// Decimal, "inf" or "nan" where that is exact, and else the bits in hexadecimal.
std::string floatText(std::span<const uint64_t> words, unsigned width);
/// The shortest decimal that reads back as `number`.
std::string shortestText(float number);

/// Whether a number is written as an integer: in decimal or hexadecimal digits alone.
bool isIntegerText(std::string_view text);
/// None unless `text` is an integer that fits `width` bits, signed or unsigned.
std::optional<Bits> readInteger(std::string_view text, unsigned width);
/// None unless `text` is a float of `width` bits. Hexadecimal digits give its bits.
std::optional<Bits> readFloat(std::string_view text, unsigned width);

}  // namespace lathe::mir::text
