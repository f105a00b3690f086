// What the walk over a function decides, before any stack slot or move exists: which registers each
// block starts and ends with, and which values must change places where.
#pragma once

#include <cstdint>
#include <span>

#include "regalloc/liveness.h"
#include "support/vector.h"

namespace lathe::regalloc {

struct Occupant {
  mir::Value value;
  mir::Reg reg = mir::Reg::None;
  /// The register has the only copy: the value's slot has not been written on every path here.
  bool isDirty = false;
};

/// One unit of a value, in a register or, with Reg::None, in its slot. A rematerializable value has
/// no slot; it is computed again.
struct Place {
  mir::Value value;
  mir::Reg reg = mir::Reg::None;
  uint8_t unit = 0;

  bool isInRegister() const { return reg != mir::Reg::None; }
};

struct Transfer {
  Place from;
  Place to;

  /// It writes a value to its own slot, which storing it at its definition would make needless.
  bool isSave() const { return !to.isInRegister() && from.value == to.value; }
};

/// Transfers that all happen at once.
struct ParallelMove {
  uint32_t firstTransfer = 0;
  uint32_t transferCount = 0;
  /// A register that holds nothing before or after, if there is one.
  PerBank<mir::Reg> spare{};
};

struct InstMove : ParallelMove {
  Position before = 0;
};

struct EdgeMove : ParallelMove {
  mir::BlockId from;
  uint32_t successor = 0;
};

struct SpillFacts {
  /// How often, and in how many places, the value is saved as it leaves a register.
  float saveFrequency = 0;
  uint32_t saves = 0;
  /// None for a phi that starts in its slot.
  mir::Reg defReg = mir::Reg::None;
  bool needsSlot = false;
};

/// An operand that reads its value from the stack.
struct FoldedReload {
  mir::Operand* operand = nullptr;
  mir::Value value;
};

class Plan {
 public:
  void reset(const mir::Function& function) {
    spills.assign(function.values.size());
    spilled.clear();
    transfers.clear();
    instMoves.clear();
    edgeMoves.clear();
    foldedReloads.clear();
    occupants.clear();
    entries.assign(function.blocks.size());
    exits.assign(function.blocks.size());
  }

  /// A run of `occupants`.
  struct Snapshot {
    uint32_t first = 0;
    uint32_t count = 0;
  };

  std::span<const Occupant> occupantsOf(Snapshot snapshot) const {
    return {occupants.data() + snapshot.first, snapshot.count};
  }
  std::span<const Transfer> transfersOf(const ParallelMove& parallelMove) const {
    return {transfers.data() + parallelMove.firstTransfer, parallelMove.transferCount};
  }

  void demandSlot(mir::Value value) {
    if (!std::exchange(spills[value].needsSlot, true)) spilled.push_back(value);
  }

  /// Adds a transfer for each of `units` units, counting on from both places.
  void transfer(Place from, Place to, unsigned units) {
    for (unsigned unit = 0; unit < units; ++unit) {
      transfers.push_back({advanced(from, unit), advanced(to, unit)});
    }
  }

  void save(mir::Value value, mir::Reg reg, unsigned units, float frequency) {
    demandSlot(value);
    spills[value].saveFrequency += frequency;
    ++spills[value].saves;
    transfer({value, reg}, {value}, units);
  }

  Table<mir::Value, SpillFacts> spills;
  /// The values that need a slot.
  Vector<mir::Value> spilled;
  Vector<Transfer> transfers;
  /// In order of position.
  Vector<InstMove> instMoves;
  Vector<EdgeMove> edgeMoves;
  Vector<FoldedReload> foldedReloads;

  Vector<Occupant> occupants;
  /// Kept only for blocks that do not simply go on from their predecessor.
  Table<mir::BlockId, Snapshot> entries;
  Table<mir::BlockId, Snapshot> exits;

 private:
  static Place advanced(Place place, unsigned units) {
    return {place.value, place.isInRegister() ? place.reg + units : place.reg,
            static_cast<uint8_t>(place.unit + units)};
  }
};

/// Whether a block starts with registers of its own choosing, which its edges must then match.
inline bool choosesEntry(const mir::Function& function, mir::BlockId block) {
  const mir::Block& info = function.blocks[block];
  return info.predecessors.size() > 1 || function.insts[info.insts[0]].opcode == mir::G_PHI;
}

/// What computes one unit of a rematerializable value. A rematerializable tuple is a REG_SEQUENCE
/// of rematerializable units, or else has the same in each.
inline mir::Value rematerializableUnitOf(const mir::Function& function, mir::Value value,
                                         unsigned unit) {
  return function.values[value].opcode == mir::REG_SEQUENCE ? function.defOf(value).use(unit)
                                                            : value;
}

/// An instruction that only moves units about. The allocator replaces it with transfers.
inline bool isCopyLike(mir::Opcode opcode) {
  return opcode == mir::COPY || (opcode >= mir::REG_SEQUENCE && opcode <= mir::SUBREG_TO_REG);
}

/// Calls `visit(source, firstSourceUnit, firstResultUnit, units)` for each run that a copy-like
/// instruction copies.
template <typename UnitsOf, typename Visit>
void forEachCopiedRun(mir::Inst inst, UnitsOf unitsOf, Visit visit) {
  const unsigned total = unitsOf(inst.def());
  const mir::Operand last = inst.operands().back();
  const unsigned offset = last.is(mir::OperandKind::Imm) ? last.imm() : 0;
  switch (inst.opcode) {
    case mir::REG_SEQUENCE:
      for (unsigned at = 0, unit = 0; at < inst.inputs().size(); unit += unitsOf(inst.use(at++))) {
        visit(inst.use(at), 0, unit, unitsOf(inst.use(at)));
      }
      return;
    case mir::INSERT_SUBREG: {
      const unsigned end = offset + unitsOf(inst.use(1));
      visit(inst.use(0), 0, 0, offset);
      visit(inst.use(1), 0, offset, end - offset);
      return visit(inst.use(0), end, end, total - end);
    }
    case mir::SUBREG_TO_REG: return visit(inst.use(0), 0, offset, unitsOf(inst.use(0)));
    default: return visit(inst.use(0), offset, 0, total);
  }
}

}  // namespace lathe::regalloc
