#include "mir/build/variables.h"

#include <algorithm>
#include <array>
#include <bit>
#include <tuple>

#include "support/error.h"

namespace lathe::mir {
namespace {

// Times within a block. That of an event is its index plus one.
constexpr uint32_t kBlockStart = 0;
constexpr uint32_t kBlockEnd = UINT32_MAX;

/// Values from here on stand for the results of pending phis.
constexpr uint32_t kFirstPendingPhi = uint32_t{1} << 31;

constexpr uint32_t kManySteps = 256;

constexpr int64_t kLeastBudget = 4096;
/// An access counts as an instruction.
constexpr int64_t kWorkPerInstruction = 4;
constexpr int64_t kWorkPerAccess = 4;

bool isPendingPhi(Value value) { return value && value.index() >= kFirstPendingPhi; }

bool mustLeadBlock(Opcode opcode) {
  return opcode == G_PHI || opcode == G_PARAMETERS || opcode == G_LANDINGPAD;
}

}  // namespace

void Variables::begin(Function& function) {
  function_ = &function;
  variables_.clear();
  events_.clear();
  nextSerial_ = 0;
  hasStandIns_ = false;
}

Value Variables::readBefore(Variable variable, BlockId block, uint32_t index, Value spare) {
  Info& info = variables_[variable];
  if (info.last && events_[info.last].block == block) return events_[info.last].value;
  // Nothing folds through a phi, so that is what a stand-in claims to be.
  const Value standIn = spare ? spare : function_->addValue(info.type);
  function_->values[standIn].opcode = G_PHI;
  info.last = events_.add({block, index, standIn, info.last, nextSerial_++, true});
  hasStandIns_ = info.hasStandIns = true;
  return standIn;
}

void Variables::write(Variable variable, BlockId block, Value value) {
  Info& info = variables_[variable];
  const uint32_t index = function_->blocks[block].insts.size();
  Event event = {block, index, value, info.last, nextSerial_++, false};
  if (info.last && events_[info.last].block == block && !events_[info.last].isRead) {
    event.previous = events_[info.last].previous;
    events_[info.last] = event;
  } else {
    info.last = events_.add(event);
  }
}

void Variables::resolve(const ControlFlowAnalysis& flow) {
  if (!hasStandIns_) return;
  for (Event& event : events_) event.block = flow.renumbered(event.block);
  resolve();
}

void Variables::resolve() {
  if (!hasStandIns_) return;
  dominators_ = &function_->dominators();
  frontiers_.compute(*function_, *dominators_);
  editor_.begin(*function_);
  replacements_.assign(function_->values.size());

  // Once instructions are legal, or selected, it is too late to add loads and stores.
  const int64_t size = int64_t{function_->insts.size()} + events_.size();
  const int64_t budget = function_->stage < Stage::Legalize
                             ? kLeastBudget + kWorkPerInstruction * size
                             : INT64_MAX / 2;
  if (!promoteAll(budget)) {
    promoteMostUsed(budget);
    insertSlotAccesses();
  }
  insertPhis();
  replaceStandIns();
}

void Variables::forgetPhis() {
  phis_.clear();
  phiInputs_.clear();
  readsOfPhis_.clear();
  predecessorRanks_.clear();
  joinOf_.assign(function_->blocks.size());
}

/// False if the budget does not suffice.
bool Variables::promoteAll(int64_t budget) {
  forgetPhis();
  workLeft_ = budget;
  for (const Variable variable : variables_.ids()) {
    if (variables_[variable].hasStandIns && !promote(variable)) return false;
  }
  return true;
}

/// Each variable may take work in proportion to its accesses. Only one that a loop uses is worth
/// more, and takes that from the budget.
void Variables::promoteMostUsed(int64_t budget) {
  struct Candidate {
    Variable variable;
    double frequency = 0;
    int64_t ownWork = 0;
    bool isInLoop = false;
  };
  std::vector<Candidate> candidates;
  for (const Variable variable : variables_.ids()) {
    if (!variables_[variable].hasStandIns) continue;
    Candidate& candidate = candidates.emplace_back(Candidate{variable});
    for (EventId id = variables_[variable].last; id; id = events_[id].previous) {
      if (!events_[id].block) continue;
      const Block& block = function_->blocks[events_[id].block];
      candidate.frequency += block.frequency;
      candidate.ownWork += kWorkPerAccess;
      candidate.isInLoop |= static_cast<bool>(block.loop);
    }
  }
  std::ranges::sort(candidates, {}, [](const Candidate& candidate) {
    return std::pair(-candidate.frequency, candidate.variable);
  });

  forgetPhis();
  slotAccesses_.clear();
  for (const Candidate& candidate : candidates) {
    const size_t phiCount = phis_.size();
    const size_t inputCount = phiInputs_.size();
    const int64_t loan = candidate.isInLoop ? budget : 0;
    workLeft_ = candidate.ownWork + loan;
    if (!promote(candidate.variable)) {
      phis_.resize(phiCount);
      phiInputs_.resize(inputCount);
      keepInMemory(candidate.variable);
    }
    budget -= loan - std::clamp<int64_t>(workLeft_, 0, loan);
  }
}

/// False if it takes more work than is left.
bool Variables::promote(Variable variable) {
  gatherAccesses(variable);
  if (reads_.empty() || forwardSoleWrite()) return true;
  placePhis(variable);
  if (workLeft_ < 0) return false;
  buildSteps();
  resolveReads(variables_[variable].type);
  return workLeft_ >= 0;
}

/// Most variables are written once, before any read. False for any other.
bool Variables::forwardSoleWrite() {
  if (definitions_.size() != 1) return false;
  const Definition write = *definitions_.begin();
  const auto followsWrite = [&](EventId read) {
    const BlockId block = events_[read].block;
    return block != write.block && dominators_->dominates(write.block, block);
  };
  if (!std::ranges::all_of(reads_, followsWrite)) return false;
  for (const EventId read : reads_) replacements_[events_[read].value] = write.value;
  return true;
}

void Variables::keepInMemory(Variable variable) {
  const unsigned bytes = variables_[variable].type.bytes();
  const Align align = std::min(Align(std::bit_ceil(bytes)), function_->machine().largestSlotAlign);
  const SlotId slot = function_->slots.add({bytes, align});
  for (EventId id = variables_[variable].last; id; id = events_[id].previous) {
    if (!events_[id].block) continue;
    if (events_[id].isRead) replacements_[events_[id].value] = {};
    slotAccesses_.push_back({id, slot});
  }
}

void Variables::insertSlotAccesses() {
  std::ranges::sort(slotAccesses_, {}, [&](SlotAccess access) {
    const Event& event = events_[access.event];
    return std::tuple(event.block, event.index, uint32_t{event.serial});
  });
  BlockId block;
  uint32_t earliest = 0;
  for (const SlotAccess access : slotAccesses_) {
    const Event& event = events_[access.event];
    const List<InstId>& insts = function_->blocks[event.block].insts;
    if (std::exchange(block, event.block) != event.block) earliest = 0;
    while (mustLeadBlock(function_->insts[insts[earliest]].opcode)) ++earliest;
    editor_.insert(block, std::clamp(event.index, earliest, insts.size() - 1), instFor(access));
  }
  editor_.commit();
}

/// The load defines the stand-in.
InstId Variables::instFor(SlotAccess access) {
  const Event& event = events_[access.event];
  const std::array<Operand, 3> operands = {event.value, function_->addressOf(access.slot),
                                           Access{function_->slots[access.slot].align}};
  return event.isRead ? function_->addInst(G_LOAD, 1, operands)
                      : function_->addInst(G_STORE, 0, operands);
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
    firstRead = std::min(firstRead, dominators_->rank(events_[id].block));
    lastRead = std::max(lastRead, dominators_->rank(events_[id].block));
  }
  BlockId scope = Function::kEntry;
  for (const Definition& write : definitions_) {
    const uint32_t rank = dominators_->rank(write.block);
    if (rank > dominators_->rank(scope) && rank < firstRead &&
        lastRead < dominators_->rankAfter(write.block)) {
      scope = write.block;
    }
  }
  return scope;
}

void Variables::placePhis(Variable variable) {
  const BlockId scope = findScope();
  const auto isInScope = [&](BlockId block) {
    return block != scope && dominators_->dominates(scope, block);
  };
  for (uint32_t at = 0; at < definitions_.size() && workLeft_ >= 0; ++at) {
    const BlockId block = definitions_[DefinitionId(at)].block;
    if (!isInScope(block)) continue;
    joins_.clear();
    frontiers_.collect(block, joins_, workLeft_ + 1);
    workLeft_ -= std::ssize(joins_);
    for (const BlockId join : joins_) {
      if (isInScope(join) && std::exchange(joinOf_[join].lastWithPhi, variable) != variable) {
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
      const Point end = Point{dominators_->rankAfter(definitions_[enclosing_.back()].block)} << 32;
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

  firstSteps_.clear();
  if (steps_.size() < std::max(kManySteps, function_->blocks.size() / 8)) return;
  for (uint32_t rank = 0, step = 0; rank <= function_->blocks.size(); ++rank) {
    while (step < steps_.size() && steps_[step].point < Point{rank} << 32) ++step;
    firstSteps_.push_back(step);
  }
}

/// A phi that this asks for first is added to `phis_`, with its inputs still to be filled.
Value Variables::valueAt(Point point, Type type) {
  const Step* first = steps_.data();
  const Step* end = first + steps_.size();
  if (!firstSteps_.empty()) {
    end = first + firstSteps_[(point >> 32) + 1];
    first += firstSteps_[point >> 32];
  }
  const DefinitionId id =
      (std::ranges::upper_bound(first, end, point, {}, &Step::point) - 1)->definition;
  if (!id) return function_->undefined(type);
  Definition& definition = definitions_[id];
  if (!definition.value) {
    workLeft_ -= withPredecessors(definition.block).rankCount;
    definition.value = Value(kFirstPendingPhi + phis_.size());
    phis_.push_back({definition.block, type});
  }
  return definition.value;
}

void Variables::resolveReads(Type type) {
  size_t filled = phis_.size();
  for (const EventId id : reads_) {
    const Event& event = events_[id];
    const Value value = valueAt(pointOf(event.block, id.index() + 1), type);
    replacements_[event.value] = value;
    if (isPendingPhi(value)) readsOfPhis_.push_back(event.value);
  }
  for (; filled < phis_.size() && workLeft_ >= 0; ++filled) {
    phis_[filled].firstInput = phiInputs_.size();
    const Join join = joinOf_[phis_[filled].block];
    for (uint32_t at = join.firstRank; at < join.firstRank + join.rankCount; ++at) {
      phiInputs_.push_back(valueAt(Point{predecessorRanks_[at]} << 32 | kBlockEnd, type));
    }
  }
}

/// Lists them on first use. A block's own list lies among its instructions, where each variable
/// would miss the cache anew.
const Variables::Join& Variables::withPredecessors(BlockId block) {
  Join& join = joinOf_[block];
  if (join.rankCount == 0) {
    const List<Edge>& predecessors = function_->blocks[block].predecessors;
    join.firstRank = predecessorRanks_.size();
    join.rankCount = predecessors.size();
    for (const Edge& edge : predecessors)
      predecessorRanks_.push_back(dominators_->rank(edge.block));
  }
  return join;
}

/// A counting sort, which keeps the order of the variables.
void Variables::sortPhisByBlock() {
  for (const PendingPhi& phi : phis_) ++joinOf_[phi.block].phisEnd;
  uint32_t total = 0;
  for (Join& join : joinOf_) total += std::exchange(join.phisEnd, total);
  phisByBlock_.resize(phis_.size());
  for (uint32_t at = 0; at < phis_.size(); ++at) {
    phisByBlock_[joinOf_[phis_[at].block].phisEnd++] = at;
  }
}

void Variables::insertPhis() {
  if (phis_.empty()) return;
  sortPhisByBlock();
  for (const uint32_t at : phisByBlock_) phis_[at].result = function_->addValue(phis_[at].type);
  for (const Value standIn : readsOfPhis_) {
    replacements_[standIn] = withPhiResult(replacements_[standIn]);
  }

  for (const uint32_t index : phisByBlock_) {
    const PendingPhi& phi = phis_[index];
    const uint32_t inputCount = function_->blocks[phi.block].predecessors.size();
    const InstId inst = function_->allocateInst(G_PHI, 1, inputCount + 1);
    Operand* operands = function_->insts[inst].first;
    std::construct_at(operands, phi.result);
    for (uint32_t at = 0; at < inputCount; ++at)
      std::construct_at(operands + 1 + at, withPhiResult(phiInputs_[phi.firstInput + at]));
    function_->link(inst);
    editor_.insert(phi.block, 0, inst);
  }
}

Value Variables::withPhiResult(Value value) const {
  return isPendingPhi(value) ? phis_[value.index() - kFirstPendingPhi].result : value;
}

void Variables::replaceStandIns() {
  for (const Event& event : events_) {
    if (event.isRead && event.block && replacements_[event.value])
      editor_.replace(event.value, replacements_[event.value]);
  }
  try {
    editor_.commit();
  } catch (const Error&) {
    // The editor has found a cycle of aliases.
    fail("a variable is written with a value that is read later");
  }
}

}  // namespace lathe::mir
