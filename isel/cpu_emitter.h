// What the emitters of both CPUs share: the walk over the blocks in their final order, with the
// calls that landing pads guard and the code that the annotator adds.
#pragma once

#include "isel/annotator.h"
#include "isel/block_layout.h"

namespace lathe::isel {

/// `Port` derives from this, and has these members:
///   kAlignsLoops                  whether the top of a hot loop is padded
///   encoder_, expander_           where the bytes go, and what encodes any one instruction
///   emitBody(insts)               all of them but the last, each after `annotate`
///   emitTerminator(block, next)   `next` is the block that it may fall into
template <typename Port, typename Stream>
class CpuEmitter {
 protected:
  void begin(const mir::Function& function) {
    function_ = &function;
    layout_.compute(function);
    stream_.begin(function);
  }

  /// Follows the prologue, and adds the finished function to the object.
  void emitBlocks(ObjectBuilder& object) {
    layout_.forEachBlock([&](mir::BlockId block, mir::BlockId next) {
      const std::span<const mir::InstId> insts = function_->blocks[block].insts.span();
      stream_.bind(offset(), block, Port::kAlignsLoops && layout_.deservesAlignment(block));
      if (function_->insts[insts.back()].opcode == function_->machine().invoke) {
        port().emitBody(insts.first(insts.size() - 1));
        emitGuardedCall(block, insts.end()[-2]);
      } else {
        port().emitBody(insts);
      }
      annotate(insts.back());
      port().emitTerminator(block, next);
    });
    stream_.finish(port().encoder_.bytes(), object);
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

  void emitGuardedCall(mir::BlockId block, mir::InstId call) {
    const uint32_t start = offset();
    if (!annotate(call)) port().expander_.expand(function_->insts[call]);
    stream_.guardCall(start, offset(), function_->terminatorOf(block),
                      layout_.destination(block, 1));
  }
};

}  // namespace lathe::isel
