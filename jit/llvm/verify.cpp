#include "jit/llvm/verify.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/raw_ostream.h>

#include "support/error.h"

namespace lathe::jit {
namespace {

/// A report gives each fault as a sentence and then the values concerned, a line for each.
/// Instructions are indented, so the first line after them that is not starts the next fault.
std::string firstFaultIn(llvm::StringRef report) {
  const auto [sentence, rest] = report.split('\n');
  std::string fault = concat("invalid IR: ", std::string_view(sentence.rtrim("!. ")));
  bool sawInstruction = false;
  for (const llvm::StringRef line : llvm::split(rest, '\n')) {
    const bool isInstruction = line.starts_with("  ");
    if (line.empty() || line == sentence || (sawInstruction && !isInstruction)) break;
    sawInstruction |= isInstruction;
    fault += concat("\n  ", std::string_view(line.trim()));
  }
  return fault;
}

}  // namespace

void verifyIr(const llvm::Module& module) {
  std::string moduleReport;
  llvm::raw_string_ostream moduleStream(moduleReport);
  bool hasBrokenDebugInfo = false;
  if (!llvm::verifyModule(module, &moduleStream, &hasBrokenDebugInfo)) return;

  for (const llvm::Function& function : module) {
    std::string report;
    llvm::raw_string_ostream stream(report);
    if (function.isDeclaration() || !llvm::verifyFunction(function, &stream)) continue;
    fail("in function '", function.getName().str(), "': ", firstFaultIn(report));
  }
  fail(firstFaultIn(moduleReport));
}

}  // namespace lathe::jit
