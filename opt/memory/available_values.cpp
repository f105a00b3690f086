#include "opt/memory/available_values.h"

#include <algorithm>

#include "opt/matchers.h"

namespace lathe::opt {

using namespace mir;

namespace {

// Budgets for one question.
constexpr int kMostStates = 48;
constexpr int kMostEntries = 6;
constexpr size_t kMostReads = 12;
constexpr size_t kMostMergedEdges = 8;
/// Older accesses are forgotten, so that the search stays in the cache.
constexpr size_t kRecentEntries = 1 << 13;

}  // namespace

void AvailableValues::begin(const Function& function, const Dominators& dominators,
                            const AliasAnalysis& aliases, size_t instCount) {
  function_ = &function;
  dominators_ = &dominators;
  aliases_ = &aliases;
  states_.clear();
  entries_.clear();
  stateAtEnd_.assign(function.blocks.size());
  buckets_.assign(std::bit_ceil(std::min(instCount, 4 * kRecentEntries)), {});
  walkCount_ = entriesBeforeMarker_ = 0;
}

void AvailableValues::enter(BlockId block) {
  block_ = block;
  reads_.clear();
  const List<Edge>& predecessors = function_->blocks[block].predecessors;
  // A loop's writes are yet to be seen, and no edge shows those that a landing pad comes after.
  const auto isHidden = [&](const Edge& edge) {
    return edge.block >= block ||
           (edge.peer == 1 && function_->terminatorOf(edge.block).opcode == G_INVOKE);
  };
  const auto differs = [&](const Edge& edge) {
    return stateAtEnd_[edge.block] != stateAtEnd_[predecessors[0].block];
  };
  if (predecessors.empty() || std::ranges::any_of(predecessors, isHidden)) {
    stateAtEnd_[block] = states_.add({});
  } else if (std::ranges::any_of(predecessors, differs)) {
    stateAtEnd_[block] =
        states_.add({.merge = predecessors.size() <= kMostMergedEdges ? block : BlockId()});
  } else {
    stateAtEnd_[block] = stateAtEnd_[predecessors[0].block];
  }
}

size_t AvailableValues::bucketOf(const Location& location) const {
  const uint64_t names =
      uint64_t{location.base.index() + location.object} << 32 | location.index.index();
  const uint64_t hash =
      (names + static_cast<uint64_t>(location.offset) * 0x10001) * 0x9e3779b97f4a7c15;
  return (hash >> 32) & (buckets_.size() - 1);
}

const AvailableValues::Entry* AvailableValues::latestFor(const Location& location) const {
  EntryId id = buckets_[bucketOf(location)];
  for (int step = 0; id && step < kMostEntries; ++step, id = entries_[id].previous) {
    if (entries_.size() - id.index() > kRecentEntries) break;
    const Entry& entry = entries_[id];
    if (entry.location == location &&
        (entry.block == block_ || dominators_->dominates(entry.block, block_))) {
      return &entry;
    }
  }
  return nullptr;
}

Value AvailableValues::find(const Location& location) {
  const Entry* const entry = latestFor(location);
  return entry != nullptr && survives(*entry) ? entry->value : Value();
}

bool AvailableValues::holds(const Location& location, Value value) {
  const Entry* const entry = latestFor(location);
  return entry != nullptr && isSameValue(*function_, entry->value, value) &&
         entry - &*entries_.begin() >= entriesBeforeMarker_ && survives(*entry);
}

bool AvailableValues::survives(const Entry& entry) {
  if (entry.state == stateAtEnd_[block_] || aliases_->isConstant(entry.location)) return true;
  ++walkCount_;
  pending_.assign(1, stateAtEnd_[block_]);
  for (int budget = kMostStates; !pending_.empty();) {
    const StateId id = pending_.back();
    pending_.pop_back();
    State& state = states_[id];
    if (id == entry.state || std::exchange(state.lastWalk, walkCount_) == walkCount_) continue;
    if (--budget < 0) return false;
    if (state.merge) {
      for (const Edge& edge : function_->blocks[state.merge].predecessors)
        pending_.push_back(stateAtEnd_[edge.block]);
    } else if (state.previous && !aliases_->mayAlias(state.written, entry.location)) {
      pending_.push_back(state.previous);
    } else {
      return false;
    }
  }
  return true;
}

InstId AvailableValues::findOverwritten(const Location& location) const {
  const Entry* const entry = latestFor(location);
  if (entry == nullptr || !entry->store || entry->block != block_) return {};
  const auto since = std::span(reads_).subspan(entry->readCount);
  const auto seesIt = [&](const Location& read) { return aliases_->mayAlias(read, location); };
  return since.size() <= kMostReads && std::ranges::none_of(since, seesIt) ? entry->store
                                                                           : InstId();
}

void AvailableValues::add(const Location& location, Value value, InstId store) {
  EntryId& bucket = buckets_[bucketOf(location)];
  bucket = entries_.add({location, value, store, block_, stateAtEnd_[block_],
                         static_cast<uint32_t>(reads_.size()), bucket});
}

void AvailableValues::noteLoad(const Location& location, Value value) {
  noteRead(location);
  add(location, value, {});
}

void AvailableValues::noteStore(const Location& location, Value value, InstId store) {
  noteWrite(location);
  add(location, value, store);
}

void AvailableValues::noteWrite(const Location& location) {
  stateAtEnd_[block_] = states_.add({location, stateAtEnd_[block_]});
}

}  // namespace lathe::opt
