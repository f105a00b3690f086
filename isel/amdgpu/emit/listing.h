// A function's final instructions, in the order of their addresses and with nothing left to expand.
// Waits and nops are placed on this form, and the encoder reads it.
#pragma once

#include <array>
#include <optional>

#include "isel/amdgpu/machine.h"
#include "runtime/object/gpu_function.h"
#include "support/vector.h"

namespace lathe::amdgpu {

using LabelId = Index<struct LabelTag>;

/// Consecutive registers.
struct RegisterRun {
  mir::Reg first = mir::Reg::None;
  unsigned count = 0;

  bool overlaps(RegisterRun other) const {
    return first < other.first + other.count && other.first < first + count;
  }
};

/// One instruction. An operand is a Reg, an Imm or none.
struct Op {
  mir::Opcode opcode = s_nop;
  std::array<mir::Operand, 2> results;
  std::array<mir::Operand, 3> inputs;
  uint8_t variant = 0;
  /// An address: its scalar part and its vector part.
  mir::Operand base;
  mir::Operand index;
  mir::Reg descriptor = scratchDescriptor;
  /// Its offset, a compare's condition, or the number that follows its inputs.
  int32_t number = 0;
  LabelId target;
  /// The literal, or in LDS the offset, is the addend of a reference to this.
  SymbolId symbol;
  runtime::GpuReference::Kind reference = runtime::GpuReference::Kind::DistanceLow;

  Format format() const { return encodingOf(opcode).format; }
  bool isIn(Segment segment) const {
    return format() == Format::Memory && segmentOf(variant) == segment;
  }

  bool isInBuffer(const Gpu& gpu) const {
    return isIn(Segment::Buffer) || (isIn(Segment::Private) && gpu.hasScratchBuffer());
  }
  bool readsResult() const {
    return encodingOf(opcode).readsResult() && (variant & kStartsAtZero) == 0;
  }
  bool finishesDivision() const { return opcode == v_div_fmas_f32 || opcode == v_div_fmas_f64; }
  bool leavesFunction() const { return opcode == s_setpc_b64 || opcode == s_swappc_b64; }

  void forEachWritten(const Gpu& gpu, auto visit) const {
    visitRuns(gpu, results, encodingOf(opcode).results, visit);
  }
  /// Without EXEC and SCC.
  void forEachRead(const Gpu& gpu, auto visit) const {
    visitRuns(gpu, inputs, encodingOf(opcode).inputs, visit);
    if (readsResult()) forEachWritten(gpu, visit);
    if (finishesDivision()) visit(RegisterRun{vcc, unitsOf('m', gpu)});
    if (!hasAddress(format())) return;
    const bool hasBase = base.is(mir::OperandKind::Reg);
    const bool isOffset = isIn(Segment::Private) || isIn(Segment::Buffer);
    if (hasBase) visit(RegisterRun{base.reg(), isOffset ? 1U : 2U});
    if (isInBuffer(gpu)) visit(RegisterRun{descriptor, 4});
    if (!index.is(mir::OperandKind::Reg)) return;
    visit(RegisterRun{index.reg(), format() == Format::Memory && !isOffset && !hasBase ? 2U : 1U});
  }
  bool reads(const Gpu& gpu, RegisterRun run) const {
    bool found = false;
    forEachRead(gpu, [&](RegisterRun read) { found |= read.overlaps(run); });
    return found;
  }
  bool writes(const Gpu& gpu, RegisterRun run) const {
    bool found = false;
    forEachWritten(gpu, [&](RegisterRun written) { found |= written.overlaps(run); });
    return found;
  }

 private:
  static void visitRuns(const Gpu& gpu, std::span<const mir::Operand> operands,
                        std::string_view letters, auto visit) {
    for (size_t at = 0; at < letters.size(); ++at) {
      if (operands[at].is(mir::OperandKind::Reg))
        visit(RegisterRun{operands[at].reg(), unitsOf(letters[at], gpu)});
    }
  }
};

inline Op waitFor(Awaited awaited) {
  return {.opcode = WaitForAll, .variant = static_cast<uint8_t>(awaited)};
}

/// A basic block: the instructions from one label to the next. Only the last two may be branches.
struct ListingBlock {
  Vector<Op> ops;
  Vector<LabelId> predecessors;
};

using Listing = Table<LabelId, ListingBlock>;

/// A forward data-flow analysis. `visit(label, state)` gives the state after a block, and its last
/// call for each block has the final state before it. `State::merge` tells whether it gained any.
template <typename State, typename Visit>
void flowForward(const Listing& listing, State first, Visit visit) {
  struct States {
    State entry;
    std::optional<State> exit;
  };
  Table<LabelId, States> states;
  states.resize(listing.size());
  states[LabelId(0)].entry = std::move(first);
  for (bool hasChanged = true; std::exchange(hasChanged, false);) {
    for (const LabelId label : listing.ids()) {
      States& own = states[label];
      bool isStale = !own.exit;
      for (const LabelId before : listing[label].predecessors) {
        if (states[before].exit) isStale |= own.entry.merge(*states[before].exit);
      }
      if (isStale) own.exit = visit(label, own.entry);
      hasChanged |= isStale;
    }
  }
}

}  // namespace lathe::amdgpu
