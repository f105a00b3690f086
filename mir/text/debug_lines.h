// The lines of a function's text that are for a debugger:
//     loc "file.c", 12, 3
//     dbg value "count", i32, %5
#pragma once

#include <string>

#include "mir/debug_info.h"
#include "mir/text/function_scope.h"
#include "mir/text/inst_printer.h"

namespace lathe::mir::text {

/// Reads such a line at the end of `block`. False if none comes next.
bool acceptDebugLine(FunctionScope& scope, BlockId block);

class DebugPrinter {
 public:
  DebugPrinter(const Function& function, InstPrinter& insts) : function_(function), insts_(insts) {}

  /// The lines that come before an instruction. It must be asked for each in turn.
  std::string linesBefore(BlockId block, size_t index);

 private:
  std::string lineOf(const DebugValue& value);

  const Function& function_;
  InstPrinter& insts_;
  SourceLine last_;
  std::span<const DebugValue> pending_;
};

}  // namespace lathe::mir::text
