// Names an instruction in an error message, at a bounded cost whatever it holds.
#pragma once

#include <string>

namespace llvm {
class Instruction;
}

namespace lathe::jit::translate {

/// The start of its text, on one line. Only its opcode if the whole would be too much to print.
std::string quote(const llvm::Instruction& instruction);

}  // namespace lathe::jit::translate
