// The register allocator of every target. It is a linear scan on SSA form that splits live ranges,
// in the manner of second-chance binpacking (Traub, Holloway and Smith, 1998). What it evicts, and
// what a block starts with, it chooses much as Braun and Hack's spiller does (2009).
//
// It builds no interference graph. It walks the blocks once, in order, and keeps track of which
// value each register holds. An instruction that finds no free register evicts the value that is
// needed least; that value gets a register again, perhaps another, at its next use. So a value may
// be in different places at the two ends of an edge, and moves on the edge make up for it. Here `a`
// arrives in rdi, and only one path has a call:
//
//     if (c) {
//       rbx = rdi    evicted by the call, to a callee-saved register
//       call g
//       rdi = rbx    edge resolution: the next block starts as the other path ends
//     }
//     use a in rdi
//
// Copies and phis are coalesced by hints, and constants are rematerialised instead of spilled.
// docs/internals/register-allocation.md has more. The parts run in this order:
//
//     Liveness       live ranges, next uses, coalescing hints and the pressure in loops
//     EntryPlanner   for each block, the registers that it starts with
//     Assigner       for each instruction, its registers and evictions
//     EdgeRepair     the parallel move on each edge, which also replaces the phis
//     Rewriter       spill slots, and the moves as instructions
#pragma once

#include <memory>

#include "mir/function.h"
#include "regalloc/allocator_limits.h"

namespace lathe::regalloc {

struct AllocatorOptions {
  /// Proves the result right with the symbolic checker, which takes far longer than allocating.
  bool check = false;
  AllocatorLimits allocatorLimits;
  /// If there is one, the values and phis of the other banks stay as they are.
  mir::Bank onlyBank = mir::Bank::None;
  /// False where nobody saves them and no call is made, so that they are like the others.
  bool hasCalleeSaved = true;
};

/// Keeps its memory from one function to the next.
class Allocator {
 public:
  Allocator();
  ~Allocator();

  /// Takes selected code, and leaves it with registers and slots for values and with no phis.
  void run(mir::Function& function, const AllocatorOptions& options = {});

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace lathe::regalloc
