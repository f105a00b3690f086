#include "mir/edit/debug_replay.h"

#include <algorithm>

namespace lathe::mir {

const std::vector<uint32_t>& DebugValueIndex::valuesIn(const FunctionDebugInfo& debug,
                                                       BlockId block) {
  const auto listOf = [&](BlockId id) -> std::vector<uint32_t>& {
    if (!byBlock_.contains(id)) byBlock_.resize(id.index() + 1);
    return byBlock_[id];
  };
  for (; indexed_ < debug.values.size(); ++indexed_) {
    if (debug.values[indexed_].block) listOf(debug.values[indexed_].block).push_back(indexed_);
  }
  return listOf(block);
}

void DebugReplay::begin(Function& function, DebugValueIndex& index) {
  source_ = &function;
  target_ = function.debug.get();
  index_ = &index;
  firstScope_ = firstVariable_ = 0;
}

void DebugReplay::begin(const Function& source, Function& target, DebugValueIndex& index,
                        DebugPoint call) {
  begin(target, index);
  source_ = &source;
  firstScope_ = target_->scopes.size();
  firstVariable_ = target_->variables.size();
  for (DebugScope scope : source.debug->scopes) {
    if (scope.parent) {
      scope.parent = ScopeId(firstScope_ + scope.parent.index());
    } else {
      scope.parent = call.scope;
      scope.place = call.place;
    }
    target_->scopes.add(std::move(scope));
  }
  for (DebugVariable variable : source.debug->variables) {
    variable.scope = ScopeId(firstScope_ + variable.scope.index());
    target_->variables.add(std::move(variable));
  }
}

void DebugReplay::enter(BlockId block, bool moves) {
  pending_.clear();
  reached_ = {};
  for (const uint32_t at : index_->valuesIn(*source_->debug, block)) {
    DebugValue& value = source_->debug->values[at];
    if (value.block != block) continue;
    pending_.push_back(value);
    // They come nearly in order. Those of one point must keep theirs.
    const auto last = pending_.end() - 1;
    std::rotate(
        std::ranges::upper_bound(pending_.begin(), last, value.point, {}, &DebugValue::point), last,
        pending_.end());
    if (moves) value.block = {};
  }
  std::ranges::reverse(pending_);
}

void DebugReplay::reach(InstId inst, BlockId to, const MapPlace& mapPlace) {
  const PointId point = source_->debug->pointOf(inst);
  const bool isLast = infoOf(source_->insts[inst].opcode).has(kTerminator);
  for (; !pending_.empty() && (isLast || (point && point >= pending_.back().point));
       pending_.pop_back()) {
    DebugValue value = pending_.back();
    value.variable = DebugVariableId(firstVariable_ + value.variable.index());
    value.block = to;
    if (mapPlace) value.place = mapPlace(value.place);
    target_->add(value);
  }
  if (!point || (point == reached_ && made_.index() + 1 == target_->points.size())) return;
  reached_ = point;
  made_ = PointId(target_->points.size());
  DebugPoint copy = source_->debug->points[point];
  copy.scope = ScopeId(firstScope_ + copy.scope.index());
  target_->moveTo(copy);
}

}  // namespace lathe::mir
