#include "jit/llvm/verify.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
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

/// All the nodes that the module's functions and named metadata lead to.
llvm::SetVector<const llvm::MDNode*> metadataOf(const llvm::Module& module) {
  llvm::SetVector<const llvm::MDNode*> nodes;
  const auto add = [&](const llvm::Metadata* metadata) {
    if (const auto* node = llvm::dyn_cast_or_null<llvm::MDNode>(metadata)) nodes.insert(node);
  };
  const auto addAttached = [&](const auto& owner) {
    llvm::SmallVector<std::pair<unsigned, llvm::MDNode*>> attached;
    owner.getAllMetadata(attached);
    llvm::for_each(llvm::make_second_range(attached), add);
  };
  for (const llvm::NamedMDNode& named : module.named_metadata())
    llvm::for_each(named.operands(), add);
  for (const llvm::Function& function : module) {
    addAttached(function);
    for (const llvm::Instruction& inst : llvm::instructions(function)) {
      addAttached(inst);
      for (const llvm::DbgRecord& record : inst.getDbgRecordRange()) {
        add(record.getDebugLoc().getAsMDNode());
        const auto* value = llvm::dyn_cast<llvm::DbgVariableRecord>(&record);
        add(value ? value->getRawVariable()
                  : llvm::cast<llvm::DbgLabelRecord>(record).getRawLabel());
      }
    }
  }
  for (size_t next = 0; next < nodes.size();) llvm::for_each(nodes[next++]->operands(), add);
  return nodes;
}

/// The scope around a block, or the call that a location was inlined at. Null for anything else.
const llvm::Metadata* outerOf(const llvm::Metadata* node) {
  if (const auto* block = llvm::dyn_cast<llvm::DILexicalBlockBase>(node))
    return block->getRawScope();
  const auto* location = llvm::dyn_cast<llvm::DILocation>(node);
  return location ? location->getRawInlinedAt() : nullptr;
}

/// LLVM's verifier would follow such a circle for ever.
void refuseCircularScopes(const llvm::Module& module) {
  llvm::DenseMap<const llvm::Metadata*, const llvm::MDNode*> reachedFrom;
  for (const llvm::MDNode* start : metadataOf(module)) {
    for (const llvm::Metadata* node = outerOf(start); node; node = outerOf(node)) {
      const auto [entry, isNew] = reachedFrom.try_emplace(node, start);
      if (isNew) continue;
      if (entry->second == start) fail("invalid IR: a debug scope lies within itself");
      break;
    }
  }
}

}  // namespace

void verifyIr(llvm::Module& module) {
  refuseCircularScopes(module);
  std::string moduleReport;
  llvm::raw_string_ostream moduleStream(moduleReport);
  bool hasBrokenDebugInfo = false;
  if (!llvm::verifyModule(module, &moduleStream, &hasBrokenDebugInfo)) {
    if (hasBrokenDebugInfo) llvm::StripDebugInfo(module);
    return;
  }

  for (const llvm::Function& function : module) {
    std::string report;
    llvm::raw_string_ostream stream(report);
    if (function.isDeclaration() || !llvm::verifyFunction(function, &stream)) continue;
    fail("in function '", function.getName().str(), "': ", firstFaultIn(report));
  }
  fail(firstFaultIn(moduleReport));
}

}  // namespace lathe::jit
