#include "opt/loops/loop_accesses.h"

#include "mir/effects.h"

namespace lathe::opt {

using namespace mir;

void LoopAccesses::begin(const Function& function, const LoopNest& nest) {
  reads_.clear();
  writes_.clear();
  before_.clear();
  Counts counts;
  for (const BlockId block : function.blocks.ids()) {
    before_.add(counts);
    if (!nest.isBelowPreheader(block)) continue;
    for (const InstId id : function.blocks[block].insts) {
      const Inst inst = function.insts[id];
      const OpcodeInfo& info = infoOf(inst.opcode);
      if (!info.has(kPinned | kReadsMemory) || info.has(kTerminator)) continue;
      if (info.shape == Shape::Lifetime) {
        ++counts.markers;
        continue;
      }
      const Effects effects = effectsOf(function, inst);
      if (effects.readsMemory) reads_.push_back({locateReads(function, inst), id, block});
      if (effects.writesMemory) writes_.push_back({locateWrites(function, inst), id, block});
      const bool isAccess = info.shape == Shape::Load || info.shape == Shape::Store ||
                            info.shape == Shape::BulkMemory;
      if (isAccess ? !inst.access().isPlain() : inst.opcode != G_PREFETCH) ++counts.barriers;
    }
    counts.reads = reads_.size();
    counts.writes = writes_.size();
  }
  before_.add(counts);
}

}  // namespace lathe::opt
