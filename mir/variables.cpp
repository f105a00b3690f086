#include "mir/variables.h"

#include <algorithm>

#include "mir/debug_info.h"
#include "support/error.h"

namespace lathe::mir {
namespace {

// Times within a block. That of an event is its index plus one.
constexpr uint32_t kBlockStart = 0;
constexpr uint32_t kBlockEnd = UINT32_MAX;

}  // namespace

void Variables::begin(Function& function) {
  function_ = &function;
  variables_.clear();
  events_.clear();
  hasStandIns_ = false;
}

Value Variables::read(Variable variable, BlockId block) {
  Info& info = variables_[variable];
  if (info.last && events_[info.last].block == block) return events_[info.last].value;
  // Nothing folds through a phi, so that is what a stand-in claims to be.
  const Value standIn = function_->values.add({.type = info.type, .opcode = G_PHI});
  info.last = events_.add({block, standIn, info.last, true});
  hasStandIns_ = info.hasStandIns = true;
  return standIn;
}

void Variables::write(Variable variable, BlockId block, Value value) {
  Info& info = variables_[variable];
  if (info.last && events_[info.last].block == block && !events_[info.last].isRead) {
    events_[info.last].value = value;
  } else {
    info.last = events_.add({block, value, info.last, false});
  }
}

void Variables::resolve(const ControlFlowAnalysis& flow) {
  if (!hasStandIns_) return;
  for (Event& event : events_) event.block = flow.renumbered(event.block);
  dominators_.compute(*function_);
  frontiers_.compute(*function_, dominators_);
  lastWithPhi_.assign(function_->blocks.size());
  replacements_.assign(function_->values.size());
  phis_.clear();

  for (const Variable variable : variables_.ids()) {
    if (!variables_[variable].hasStandIns) continue;
    gatherAccesses(variable);
    if (reads_.empty()) continue;
    placePhis(variable);
    buildSteps();
    resolveReads(variables_[variable].type);
  }
  insertPhis();
  replaceStandIns();
}

void Variables::gatherAccesses(Variable variable) {
  reads_.clear();
  definitions_.clear();
  for (EventId id = variables_[variable].last; id; id = events_[id].previous) {
    const Event& event = events_[id];
    if (!event.block) continue;
    if (event.isRead) {
      reads_.push_back(id);
    } else {
      definitions_.add({pointOf(event.block, id.index() + 1), event.block, event.value});
    }
  }
}

/// The deepest block that writes the variable and strictly dominates every read, or else the entry.
/// No phi outside the blocks that it strictly dominates can matter.
BlockId Variables::findScope() const {
  uint32_t firstRead = UINT32_MAX;
  uint32_t lastRead = 0;
  for (const EventId id : reads_) {
    firstRead = std::min(firstRead, dominators_.rank(events_[id].block));
    lastRead = std::max(lastRead, dominators_.rank(events_[id].block));
  }
  BlockId scope = Function::kEntry;
  for (const Definition& write : definitions_) {
    const uint32_t rank = dominators_.rank(write.block);
    if (rank > dominators_.rank(scope) && rank < firstRead &&
        lastRead < dominators_.rankAfter(write.block)) {
      scope = write.block;
    }
  }
  return scope;
}

void Variables::placePhis(Variable variable) {
  const BlockId scope = findScope();
  const auto isInScope = [&](BlockId block) {
    return block != scope && dominators_.dominates(scope, block);
  };
  for (uint32_t at = 0; at < definitions_.size(); ++at) {
    const BlockId block = definitions_[DefinitionId(at)].block;
    if (!isInScope(block)) continue;
    joins_.clear();
    frontiers_.collect(block, joins_);
    for (const BlockId join : joins_) {
      if (isInScope(join) && std::exchange(lastWithPhi_[join], variable) != variable) {
        definitions_.add({pointOf(join, kBlockStart), join, {}});
      }
    }
  }
  frontiers_.rewind();
}

void Variables::buildSteps() {
  std::ranges::sort(definitions_, {}, &Definition::point);
  steps_.assign(1, {});
  enclosing_.assign(1, {});
  const auto leaveSubtreesBefore = [&](Point point) {
    while (enclosing_.back()) {
      const Point end = Point{dominators_.rankAfter(definitions_[enclosing_.back()].block)} << 32;
      if (end > point) return;
      enclosing_.pop_back();
      steps_.push_back({end, enclosing_.back()});
    }
  };
  for (const DefinitionId id : definitions_.ids()) {
    leaveSubtreesBefore(definitions_[id].point);
    enclosing_.push_back(id);
    steps_.push_back({definitions_[id].point, id});
  }
  leaveSubtreesBefore(UINT64_MAX);
}

/// A phi that this asks for first is added to `phis_`, with its inputs still to be filled.
Value Variables::valueAt(Point point, Type type) {
  const DefinitionId id =
      (std::ranges::upper_bound(steps_, point, {}, &Step::point) - 1)->definition;
  if (!id) return function_->undefined(type);
  Definition& definition = definitions_[id];
  if (!definition.value) {
    const size_t inputCount = function_->blocks[definition.block].predecessors.size();
    const InstId phi = function_->allocateInst(G_PHI, 1, inputCount + 1);
    function_->insts[phi].defs()[0] = definition.value = function_->addValue(type);
    phis_.emplace_back(definition.block, phi);
  }
  return definition.value;
}

void Variables::resolveReads(Type type) {
  size_t filled = phis_.size();
  for (const EventId id : reads_) {
    const Event& event = events_[id];
    replacements_[event.value] = valueAt(pointOf(event.block, id.index() + 1), type);
  }
  for (; filled < phis_.size(); ++filled) {
    const auto [block, phi] = phis_[filled];
    Operand* input = function_->insts[phi].inputs().data();
    for (const Edge& edge : function_->blocks[block].predecessors) {
      *input++ = valueAt(pointOf(edge.block, kBlockEnd), type);
    }
    function_->link(phi);
  }
}

void Variables::insertPhis() {
  std::ranges::sort(phis_);
  for (auto first = phis_.begin(); first != phis_.end();) {
    const BlockId block = first->first;
    const auto end =
        std::find_if(first, phis_.end(), [&](const auto& phi) { return phi.first != block; });
    const List<InstId> others = std::exchange(function_->blocks[block].insts, {});
    function_->blocks[block].insts.reserve(function_->arena(), (end - first) + others.size());
    for (; first != end; ++first) function_->append(block, first->second);
    for (const InstId inst : others) function_->append(block, inst);
  }
}

/// What one variable reads may have been written from the stand-in of another.
Value Variables::finalValueOf(Value standIn) {
  Value value = standIn;
  for (uint32_t steps = 0; replacements_[value]; value = replacements_[value]) {
    if (++steps > events_.size()) fail("a variable is written with a value that is read later");
  }
  while (standIn != value) standIn = std::exchange(replacements_[standIn], value);
  return value;
}

void Variables::replaceStandIns() {
  replacements_.resize(function_->values.size());
  for (const Event& event : events_) {
    if (!event.isRead || !event.block) continue;
    const uint32_t uses = std::exchange(function_->values[event.value].uses, 0);
    function_->values[finalValueOf(event.value)].uses += uses;
  }
  if (function_->debug)
    function_->debug->replaceValues([&](Value value) { return finalValueOf(value); });
  for (const Inst inst : function_->insts) {
    for (Operand& input : inst.inputs()) {
      if (!input.isValue() || !replacements_[input.value()]) continue;
      input = input.withValue(replacements_[input.value()]);
    }
  }
}

}  // namespace lathe::mir
