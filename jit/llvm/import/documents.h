// The YAML documents of a file of LLVM's MIR: the IR module, and then one for each function.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"

namespace lathe::jit::llvm_mir {

/// Text without its indentation. `start` is where its first character is in the file.
struct TextBlock {
  std::string text;
  TextPosition start;
};

struct FrameObject {
  uint32_t offset = 0;
  uint32_t size = 0;
  uint32_t align = 1;
};

struct FunctionDocument {
  std::string name;
  TextPosition position;
  bool hasFailed = false;
  /// A pass after the IR translator has run.
  bool isLowered = false;
  bool callsReturnsTwice = false;
  /// It is variadic, and a `musttail` call passes its extra arguments on.
  bool forwardsArguments = false;
  // These three are by their ids. The fixed objects are the arguments on the stack.
  std::map<uint32_t, FrameObject> stack;
  std::map<uint32_t, FrameObject> fixedStack;
  std::map<uint32_t, std::vector<std::string>> jumpTables;
  TextBlock body;
};

struct Documents {
  TextBlock ir;
  std::vector<FunctionDocument> functions;
};

/// Errors carry their position in the text.
Documents readDocuments(std::string_view text);

}  // namespace lathe::jit::llvm_mir
