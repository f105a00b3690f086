// Walks a function's blocks once, so that definitions come before uses, and translates its control
// flow. Blocks that nothing reaches are never read, and a chain of jumps becomes one block.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include "jit/llvm/translate/attributes.h"
#include "jit/llvm/translate/context.h"
#include "jit/llvm/translate/debug_info.h"
#include "jit/llvm/versions.h"
#include "support/vector.h"

namespace lathe::jit::translate {

class BodyTranslator {
 public:
  explicit BodyTranslator(Context& context) : context_(context), builder_(context.builder) {}

  /// Fills a function that was just reset. An error names the instruction.
  /// `debugTypes` is null for a module without debug information.
  void translate(const llvm::Function& source, const FunctionSettings& settings,
                 DebugTypes* debugTypes, mir::Function& function);

 private:
  struct BlockState {
    /// Where branches to it go. None until one is made, and for the later parts of a chain.
    mir::BlockId first;
    /// Where its terminator is. None until it is translated.
    mir::BlockId last;
    /// If that is an `invoke`, the block from which it goes on to its landing pad.
    mir::BlockId unwinding;
    /// The walk came by before any branch to it was made.
    bool wasPassed = false;
  };

  BlockState& stateOf(const llvm::BasicBlock& block);
  mir::BlockId reach(const llvm::BasicBlock& block);

  void bindParameters(const llvm::Function& source);
  void translateBlocks(const llvm::Function& source);
  void translateChain(const llvm::BasicBlock& head);
  /// Returns the block that carries on in the same MIR block, if there is one.
  const llvm::BasicBlock* translateBlock(const llvm::BasicBlock& block);
  const llvm::BasicBlock* translateTerminator(const llvm::Instruction& terminator);
  const llvm::BasicBlock* translateJump(const llvm::BasicBlock& target);
  const llvm::BasicBlock* translateInvoke(const llvm::InvokeInst& invoke);
  /// Makes a block in which an exception arrives for the landing pad.
  mir::BlockId addLanding(const llvm::BasicBlock& pad);
  void translateBranch(const llvm::BranchInst& branch);
  void translateSwitch(const llvm::SwitchInst& choice);
  void translateAsmGoto(const llvm::CallBrInst& call);
  void translateIndirectJump(const llvm::Instruction& jump);
  /// Fills `weights_`, if the terminator has them.
  bool readWeights(const llvm::Instruction& terminator, size_t successorCount);
  void translatePhi(const llvm::PHINode& phi);
  void addInputs(const llvm::PHINode& phi);
  Binding bindingAtEnd(const llvm::Value* source, mir::BlockId block);

  Context& context_;
  mir::FunctionBuilder& builder_;
  bool allowsTailCalls_ = true;
  std::span<const unsigned> refusedMetadata_;
  std::optional<DebugTranslator> debug_;
  /// The instruction to blame for an error.
  const llvm::Instruction* current_ = nullptr;
  /// By LLVM's block numbers.
  Vector<BlockState> blocks_;
  BlockNumbers<FlatMap<const llvm::BasicBlock*, uint32_t>> blockNumbers_;
  /// Blocks that were reached after the walk had passed them.
  Vector<const llvm::BasicBlock*> late_;
  Vector<const llvm::BasicBlock*> addressTaken_;
  Vector<const llvm::PHINode*> phis_;
  Vector<mir::SwitchCase> cases_;
  Vector<mir::BlockId> targets_;
  Vector<mir::Operand> clauses_;
  llvm::SmallVector<uint32_t> weights_;
};

}  // namespace lathe::jit::translate
