// Tells the formats that the tools read apart by content, and names the files that people hand
// over by mistake.
#pragma once

#include <cstdint>
#include <string_view>

namespace lathe::tools {

enum class InputFormat : uint8_t { Mir, IrText, Bitcode, LlvmMir };

/// Fails, saying what the file looks like, if it is clearly none of them.
InputFormat formatOf(std::string_view contents);

std::string_view withoutByteOrderMark(std::string_view text);

}  // namespace lathe::tools
