// Knows, during one walk over the blocks in order, which values memory holds. That forwards stores
// to loads, reuses loads, and finds stores that are overwritten before anything reads them.
//
// It keeps a light form of memory SSA: each write is a node that points to the state before it, and
// where different states meet there is a merge. A value that was loaded or stored in one state is
// still there in a later one if a short walk back to it meets no write that may alias.
#pragma once

#include "mir/analysis/dominators.h"
#include "opt/memory/alias_analysis.h"

namespace lathe::opt {

/// Keeps its memory from one function to the next.
class AvailableValues {
 public:
  void begin(const mir::Function& function, const mir::Dominators& dominators,
             const AliasAnalysis& aliases, size_t instCount);
  /// The earlier blocks that lead to it must have been entered.
  void enter(mir::BlockId block);
  /// In its place, for a block that may do anything to memory.
  void skip(mir::BlockId block) { stateAtEnd_[block] = states_.add({}); }

  /// What a load would give, in some type of the location's size. None if that is not known.
  mir::Value find(const Location& location);
  /// Whether storing the value there would change nothing.
  bool holds(const Location& location, mir::Value value);
  /// The earlier store of this block that a store to the location would make dead, if any.
  mir::InstId findOverwritten(const Location& location) const;

  void noteLoad(const Location& location, mir::Value value);
  void noteStore(const Location& location, mir::Value value, mir::InstId store);
  void noteRead(const Location& location) { reads_.push_back(location); }
  void noteWrite(const Location& location);
  /// A slot's contents become undefined. Any value will do for a load of those, but a store must
  /// stay.
  void noteLifetimeMarker() { entriesBeforeMarker_ = entries_.size(); }

 private:
  using StateId = Index<struct StateTag>;
  using EntryId = Index<struct EntryTag>;

  struct State {
    Location written;
    /// None for a merge, and where nothing is known of what came before.
    StateId previous;
    /// For a merge, the block whose predecessors end in the earlier states.
    mir::BlockId merge;
    uint32_t lastWalk = 0;
  };

  struct Entry {
    Location location;
    mir::Value value;
    mir::InstId store;
    mir::BlockId block;
    StateId state;
    /// How many reads came before it in its block.
    uint32_t readCount = 0;
    /// The one before it in its bucket.
    EntryId previous;
  };

  size_t bucketOf(const Location& location) const;
  const Entry* latestFor(const Location& location) const;
  void add(const Location& location, mir::Value value, mir::InstId store);
  bool survives(const Entry& entry);

  const mir::Function* function_ = nullptr;
  const mir::Dominators* dominators_ = nullptr;
  const AliasAnalysis* aliases_ = nullptr;
  Table<StateId, State> states_;
  Table<mir::BlockId, StateId> stateAtEnd_;
  Table<EntryId, Entry> entries_;
  Vector<EntryId> buckets_;
  /// Of the current block.
  Vector<Location> reads_;
  Vector<StateId> pending_;
  mir::BlockId block_;
  uint32_t walkCount_ = 0;
  uint32_t entriesBeforeMarker_ = 0;
};

}  // namespace lathe::opt
