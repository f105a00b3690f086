// What the emitters of both CPUs share: the walk over the blocks in their final order, with the
// calls that landing pads guard and the code that the annotator adds.
#pragma once

#include "isel/emit/annotator.h"
#include "isel/emit/block_layout.h"
#include "isel/emit/tail_merging.h"
#include "isel/pass.h"
#include "support/error.h"

namespace lathe::isel {

/// `Port` derives from this, and has these members:
///   kAlignsLoops                  whether the top of a hot loop is padded
///   encoder_, expander_           where the bytes go, and what encodes any one instruction
///   kTrackedTable                 the jump through a table, if its targets need a mark
///   kCall, kTailRules             the opcode of a call, and see `TailMerging`
///   markBranchTarget()            lets an indirect jump land here
///   emitBody(insts)               all of them but the last, each after `annotate`
///   emitTerminator(block, next)   `next` is the block that it may fall into
template <typename Port, typename Stream>
class CpuEmitter {
 public:
  void layOutBlocks(const PassContext& context) {
    layout_.compute(context.function, BlockLayout::Order::ByFrequency, Port::kTailRules.staysApart);
    hasLayout_ = true;
    if (context.options.remarks == nullptr) return;
    *context.options.remarks = "The order is";
    for (const mir::BlockId block : layout_.order())
      *context.options.remarks += concat(" bb.", block.index());
    *context.options.remarks += '\n';
  }

  void mergeTails() {
    if (hasLayout_) tails_.run(*function_, Port::kTailRules, layout_);
  }

 protected:
  /// Before any other pass of the stage.
  void begin(const mir::Function& function) {
    function_ = &function;
    hasLayout_ = false;
    tails_.clear();
  }

  /// Follows the prologue, and completes the output.
  void emitBlocks() {
    if (!hasLayout_) layout_.compute(*function_, BlockLayout::Order::AsGiven);
    const bool marksTargets = function_->attributes.marksBranchTargets;
    if (marksTargets) findBranchTargets();
    for (uint32_t added = 0; added < tails_.addedLabelCount(); ++added) stream_.addLabel();
    layout_.forEachBlock([&](mir::BlockId block, mir::BlockId next) {
      stream_.bind(offset(), block, Port::kAlignsLoops && layout_.deservesAlignment(block));
      if (marksTargets && isBranchTarget_[block]) port().markBranchTarget();
      const std::span<const mir::InstId> insts = function_->blocks[block].insts.span();
      annotator_.setShared(layout_.isShared(block));
      tails_.hasMerged() ? emitWithMergedTails(block, next) : emitRest(block, insts, next);
    });
    stream_.finish(port().encoder_.bytes());
    annotator_.finish();
  }

  /// True if that was all of the instruction's code.
  bool annotate(mir::InstId id) {
    if (!annotator_.isNeeded()) return false;
    port().encoder_.putBytes(annotator_.before(id, offset()));
    return Annotator::handles(function_->insts[id]);
  }

  const mir::Function* function_ = nullptr;
  BlockLayout layout_;
  Stream stream_;
  Annotator annotator_{stream_};

 private:
  friend Port;
  CpuEmitter() = default;

  Port& port() { return static_cast<Port&>(*this); }
  uint32_t offset() { return port().encoder_.offset(); }

  /// The unwinder reaches a landing pad by an indirect jump too.
  void findBranchTargets() {
    isBranchTarget_.assign(function_->blocks.size());
    for (const mir::BlockId block : layout_.order()) {
      if (function_->blocks[block].label) isBranchTarget_[block] = true;
      const mir::Opcode terminator = function_->terminatorOf(block).opcode;
      if (terminator == function_->machine().invoke)
        isBranchTarget_[layout_.destination(block, 1)] = true;
      if (terminator != Port::kTrackedTable) continue;
      for (const mir::Edge& edge : function_->blocks[block].successors)
        isBranchTarget_[layout_.destination(edge.block)] = true;
    }
  }

  void emitWithMergedTails(mir::BlockId block, mir::BlockId next) {
    const std::span<const mir::InstId> insts = function_->blocks[block].insts.span();
    uint32_t done = 0;
    const auto emitUpTo = [&](uint32_t end) {
      port().emitBody(insts.subspan(done, end - done + 1));
      done = end;
    };
    for (const TailMerging::Entry& entry : tails_.entriesOf(block)) {
      emitUpTo(entry.index);
      stream_.bind(offset(), entry.label, false);
      annotator_.setShared(true);
    }
    if (const TailMerging::Cut cut = tails_.cutOf(block); cut.label) {
      emitUpTo(cut.keptCount);
      annotate(insts[done]);
      stream_.jump(offset(), cut.label);
    } else {
      emitRest(block, insts.subspan(done), next);
    }
  }

  /// `insts` are the last of the block.
  void emitRest(mir::BlockId block, std::span<const mir::InstId> insts, mir::BlockId next) {
    const mir::Opcode terminator = function_->insts[insts.back()].opcode;
    if (terminator == function_->machine().invoke) {
      port().emitBody(insts.first(insts.size() - 1));
      emitGuardedCall(block, insts.end()[-2]);
    } else {
      port().emitBody(insts);
    }
    annotate(insts.back());
    if (terminator == function_->machine().jump) {
      const mir::BlockId target = layout_.destination(block, 0);
      if (target != next && layout_.isDispatcher(target))
        return emitRest(target, function_->blocks[target].insts.span(), {});
    }
    // A call that does not return needs no trap after it, but its return address must lie within
    // the function.
    if (terminator == Port::kTailRules.unreachable && next && followsCall(block)) return;
    port().emitTerminator(block, next);
  }

  /// Whether the block's terminator does.
  bool followsCall(mir::BlockId id) const {
    const mir::Block& block = function_->blocks[id];
    for (size_t at = block.insts.size() - 1; at-- > 0;) {
      const mir::Opcode opcode = function_->insts[block.insts[at]].opcode;
      if (!function_->machine().info(opcode).has(mir::kNoCode)) return opcode == Port::kCall;
    }
    if (block.predecessors.size() != 1) return false;
    const mir::Edge arrival = block.predecessors[0];
    return arrival.peer == 0 &&
           function_->terminatorOf(arrival.block).opcode == function_->machine().invoke;
  }

  void emitGuardedCall(mir::BlockId block, mir::InstId call) {
    const uint32_t start = offset();
    if (!annotate(call)) port().expander_.expand(function_->insts[call]);
    stream_.guardCall(start, offset(), function_->terminatorOf(block),
                      layout_.destination(block, 1));
  }

  bool hasLayout_ = false;
  TailMerging tails_;
  Table<mir::BlockId, uint8_t> isBranchTarget_;
};

}  // namespace lathe::isel
