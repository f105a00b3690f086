#include "jit/llvm/import/names.h"

#include <llvm/IR/Module.h>
#include <llvm/IR/ValueSymbolTable.h>

namespace lathe::jit::llvm_mir {
namespace {

std::vector<const llvm::BasicBlock*> numberBlocks(const llvm::Function& function) {
  std::vector<const llvm::BasicBlock*> numbered;
  const auto count = [&](const llvm::Value& value) {
    if (value.hasName() || value.getType()->isVoidTy()) return;
    numbered.push_back(llvm::dyn_cast<llvm::BasicBlock>(&value));
  };
  std::ranges::for_each(function.args(), count);
  for (const llvm::BasicBlock& block : function) {
    count(block);
    for (const llvm::Instruction& inst : block) count(inst);
  }
  return numbered;
}

}  // namespace

Names::Names(const llvm::Module& module) : module_(module) {
  const auto number = [&](const auto& globals) {
    for (const llvm::GlobalValue& global : globals) {
      if (!global.hasName()) unnamed_.push_back(&global);
    }
  };
  number(module.globals());
  number(module.aliases());
  number(module.ifuncs());
  number(module.functions());
  for (const llvm::Function& function : module) {
    if (function.isIntrinsic()) intrinsics_[function.getIntrinsicID()].push_back(&function);
  }
}

const llvm::GlobalValue& Names::global(Text text) const {
  Text name = text;
  if (!name.consume_front("@")) failExpecting("a global", text);
  size_t number = 0;
  const llvm::GlobalValue* found = nullptr;
  if (name.getAsInteger(10, number)) {
    found = module_.getNamedValue(unquoted(name));
  } else if (number < unnamed_.size()) {
    found = unnamed_[number];
  }
  if (!found) fail("the IR module has no global '", text.str(), "'");
  return *found;
}

const llvm::BasicBlock& Names::block(const llvm::Function& function, Text text) {
  Text name = text;
  if (!name.consume_front("%ir-block.")) failExpecting("a block of the IR", text);
  size_t number = 0;
  const llvm::Value* found = nullptr;
  if (name.getAsInteger(10, number)) {
    found = function.getValueSymbolTable()->lookup(unquoted(name));
  } else {
    std::vector<const llvm::BasicBlock*>& blocks = unnamedBlocks_[&function];
    if (blocks.empty()) blocks = numberBlocks(function);
    if (number < blocks.size()) found = blocks[number];
  }
  const auto* block = llvm::dyn_cast_or_null<llvm::BasicBlock>(found);
  if (!block) fail("the IR function has no block '", text.str(), "'");
  return *block;
}

std::span<const llvm::Function* const> Names::overloadsOf(unsigned intrinsic) const {
  const auto found = intrinsics_.find(intrinsic);
  if (found == intrinsics_.end()) return {};
  return found->second;
}

}  // namespace lathe::jit::llvm_mir
