#include "opt/dead_code.h"

#include <algorithm>

#include "mir/edit/editor.h"
#include "mir/effects.h"

namespace lathe::opt {

using namespace mir;

namespace {

/// A debugger can show such a result in its input's register.
bool keepsLowBits(Opcode opcode) {
  return opcode == G_TRUNC || opcode == COPY || infoOf(opcode).shape == Shape::Reinterpret;
}

}  // namespace

void removeDeadCode(Function& function) {
  Editor editor(function);
  const auto isUsed = [&](Operand result) { return function.values[result.value()].uses != 0; };
  for (uint32_t index = function.blocks.size(); index-- > 0;) {
    editor.removeIf(BlockId(index), [&](InstId id) {
      const Inst& inst = function.insts[id];
      // This settles nearly every instruction.
      if (inst.defCount != 0 ? isUsed(*inst.first) : infoOf(inst.opcode).has(kPinned)) return false;
      if (std::ranges::any_of(inst.defs(), isUsed) || effectsOf(function, inst).isPinned)
        return false;
      if (function.debug && keepsLowBits(inst.opcode)) editor.replace(inst.def(), inst.use(0));
      editor.erase(id);
      return true;
    });
  }
  editor.commit();
}

void DeadCycles::remove(Function& function) {
  isLive_.assign(function.insts.size());
  size_t unmarked = 0;
  for (const Block& block : function.blocks) {
    for (const InstId id : block.insts) {
      isLive_[id] = effectsOf(function, function.insts[id]).isPinned ? 1 : 0;
      isLive_[id] != 0 ? pending_.push_back(id) : void(++unmarked);
    }
  }
  while (!pending_.empty()) {
    const Inst inst = function.insts[pending_.back()];
    pending_.pop_back();
    for (const Operand input : inst.inputs()) {
      if (!input.isValue()) continue;
      const ValueInfo& needed = function.values[input.value()];
      if (needed.isRematerializable || std::exchange(isLive_[needed.def], 1) != 0) continue;
      pending_.push_back(needed.def);
      --unmarked;
    }
  }
  if (unmarked == 0) return;
  Editor editor(function);
  for (const BlockId block : function.blocks.ids()) {
    editor.removeIf(block, [&](InstId id) {
      if (isLive_[id] == 0) editor.erase(id);
      return isLive_[id] == 0;
    });
  }
  editor.commit();
}

}  // namespace lathe::opt
