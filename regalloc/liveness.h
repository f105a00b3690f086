// Liveness analysis of a selected function: each value's live range, its chain of uses and its
// coalescing hint, and the register pressure of each loop.
//
// It works by path exploration, which on SSA form needs neither bit sets nor a fixpoint. One
// backward walk chains the uses. On reaching a definition, it searches back from each use through
// the predecessors until it meets the defining block, and the value is live into every other block
// on the way. A value that is defined before a loop and used in its header is thus found to be live
// round the whole loop, by way of the back edge.
//
// The searches share a budget that keeps their time linear. A value that exceeds it is always
// spilled.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "mir/function.h"
#include "support/vector.h"

namespace lathe::regalloc {

/// Counts instructions through the blocks in order. Each block has one more after its terminator,
/// its exit, where the phis of its successors read their inputs.
using Position = uint32_t;
using UseId = Index<struct UseTag>;

template <typename T>
struct PerBank : std::array<T, mir::kBankCount> {
  T& of(mir::Bank bank) { return (*this)[static_cast<size_t>(bank)]; }
  const T& of(mir::Bank bank) const { return (*this)[static_cast<size_t>(bank)]; }
};

/// One for each value and position, however many operands there name the value.
struct Use {
  Position position = 0;
  UseId next;
  mir::BlockId block;
  /// Calls in this block at or after this position.
  uint32_t callsFromHere : 31 = 0;
  /// No register need hold the value after this.
  uint32_t isLast : 1 = 0;
};

struct LiveRange {
  UseId firstUse;
  UseId finalUse;
  Position defPosition = 0;
  mir::BlockId defBlock;
  /// The position of its last use if that is in `defBlock`, as most are; else 0.
  Position localEnd = 0;
  /// How often a call is made while the value is live.
  float callFrequency = 0;
  /// The value to coalesce it with: the phi, tuple or tied result that it most often turns into.
  mir::Value coalescingHint;
  float hintFrequency = 0;
  uint32_t firstLiveIn = 0;
  uint32_t liveInCount = 0;
  /// A register that some use demands.
  mir::Reg fixedHint = mir::Reg::None;
  uint8_t units = 1;
  /// Where it goes in `coalescingHint`, if that is a larger tuple.
  uint8_t unitInHint = 0;
  /// Past the budget: it is stored where it is defined, and is live into no block's registers.
  bool isAlwaysSpilled = false;
  /// It lives through an instruction that names registers, such as a division on x86.
  bool crossesNaming = false;
};

struct LoopSummary {
  float callFrequency = 0;
  /// The most registers needed at once in the loop's own frequent blocks.
  PerBank<int> ownPressure{};
  /// The same, with the loops inside it.
  PerBank<int> pressure{};
  /// Some instruction in it, other than a call, names registers.
  bool namesRegisters = false;
};

class Liveness {
 public:
  /// `stepsPerPosition` sets the budget for following values through blocks.
  void analyze(const mir::Function& function, unsigned stepsPerPosition);

  const LiveRange& rangeOf(mir::Value value) const { return ranges_[value]; }
  const Use& use(UseId id) const { return uses_[id]; }
  const LoopSummary& summaryOf(mir::LoopId loop) const { return summaries_[loop]; }
  /// False if no value takes more than one register, as is the rule on a CPU.
  bool hasTuples() const { return hasTuples_; }
  Position start(mir::BlockId block) const { return blocks_[block].start; }
  Position exit(mir::BlockId block) const { return blocks_[block].exit; }

  /// Without the block's own phis, and without rematerializable or always spilled values.
  std::span<const mir::Value> liveInto(mir::BlockId block) const {
    return {valuesByBlock_.data() + blocks_[block].firstLiveIn, blocks_[block].liveInCount};
  }
  std::span<const mir::BlockId> blocksEntered(mir::Value value) const {
    return {blocksByValue_.data() + ranges_[value].firstLiveIn, ranges_[value].liveInCount};
  }
  /// The rematerializable values that a loop's frequent blocks read, with those of the loops
  /// inside. Some may be listed twice.
  std::span<const mir::Value> constantsOf(const mir::Loop& loop) const {
    const uint32_t first = blocks_[loop.last].firstConstant;
    return {loopConstants_.data() + first, blocks_[loop.header].endConstant - first};
  }
  /// Those that instructions other than calls and returns name.
  const mir::RegSet& namedRegisters() const { return named_; }
  /// False also where finding out would take long.
  bool isSurelyLive(mir::Value value, mir::BlockId block, Position position) const;

 private:
  struct BlockFacts {
    Position start = 0;
    Position exit = 0;
    uint32_t calls = 0;
    /// `calls` times the block's frequency.
    float callFrequency = 0;
    uint32_t loopDepth = 0;
    uint32_t firstLiveIn = 0;
    uint32_t liveInCount = 0;
    /// Its part of `loopConstants_`.
    uint32_t firstConstant = 0;
    uint32_t endConstant = 0;
    /// The latest value that was found to be live there.
    mir::Value enteredBy;
    mir::Value leftBy;
    std::span<const mir::Edge> predecessors;
  };

  void countUnits();
  Position numberPositions();
  void walkBlock(mir::BlockId block);
  void notePhiInputs(mir::BlockId block);
  void noteInst(mir::Inst inst, mir::BlockId block, Position position);
  void noteNaming(mir::Inst inst, mir::BlockId block, Position position);
  void noteConstant(mir::Value value, mir::BlockId block);
  bool isFrequentInLoop(const mir::Block& block) const;
  void noteParts(mir::Inst sequence, mir::BlockId block);
  void noteUse(mir::Value value, mir::BlockId block, Position position);
  void noteCoalescingHint(mir::Value value, mir::Value coalescingHint, mir::BlockId block,
                          unsigned unit = 0);
  void noteDef(mir::Value value, mir::BlockId block, Position position);
  bool findLiveBlocks(mir::Value value);
  void finishGlobal(mir::Value value);
  void changePressure(mir::Value value, Position position, int sign);
  void sortLiveInsByBlock();
  void measureLoops();

  const mir::Function* function_ = nullptr;
  int64_t budget_ = 0;
  bool hasTuples_ = false;
  PerBank<unsigned> unitBits_{};
  Table<mir::Value, LiveRange> ranges_;
  Table<UseId, Use> uses_;
  Table<mir::BlockId, BlockFacts> blocks_;
  Table<mir::LoopId, LoopSummary> summaries_;
  /// The walk's latest instruction that names registers.
  Position nextNaming_ = 0;
  mir::RegSet named_;
  /// Whether the walk is in a frequent block of a loop.
  bool listsConstants_ = false;
  Vector<mir::Value> loopConstants_;
  Vector<mir::Value> globals_;
  /// The blocks that the current search has entered. It has room for all.
  Vector<mir::BlockId> entered_;
  Vector<mir::BlockId> blocksByValue_;
  Vector<mir::Value> valuesByBlock_;
  /// By position; empty in a function without loops.
  Vector<PerBank<int>> pressureChanges_;
};

}  // namespace lathe::regalloc
