// Linearises divergent control flow: turns the branches that lanes follow into those of the wave,
// with EXEC masks. It runs between the allocation of vector registers, which is thus of the program
// as written, and that of scalar registers, which hold the masks.
//
// The WaveSchedule says where lanes may wait. Each such point gets a mask of the lanes that wait
// there, and a flow block that loads the mask into EXEC and skips ahead if it is empty. Masks are
// written as variables, and SSA construction makes their phis. `if (c) B else C; D` becomes:
//
//           atC = exec & ~c;  atD = exec;  exec &= c;  if exec == 0 goto flowC
//           B
//   flowC:  exec = atC;  if exec == 0 goto flowD
//           C
//   flowD:  exec = atD
//           D
//
// All the lanes from before the branch reach D, so its mask is the EXEC saved there. Otherwise each
// edge to a point adds its lanes to the mask. docs/internals/amdgpu.md has more.
#pragma once

#include <array>

#include "isel/amdgpu/machine.h"
#include "mir/build/variables.h"
#include "regbank/lanes/wave_schedule.h"
#include "support/vector.h"

namespace lathe::amdgpu {

class WaveFlow {
 public:
  /// The blocks from `firstEdgeBlock` on are those that the allocator has put on edges.
  void run(mir::Function& function, mir::BlockId firstEdgeBlock);

 private:
  using WaitPointId = regbank::WaitPointId;
  using Frontier = regbank::Frontier;

  /// A block of the lanes' control flow.
  struct Original {
    mir::Block block;
    mir::BlockId body;
    std::array<WaitPointId, 2> targets;
    /// The mask that it runs with, if a later block gets that back.
    mir::Variable savedMask;
  };

  struct FlowBlock {
    mir::BlockId block;
    /// The lanes that wait there. If it is a saved mask, nothing needs adding to it.
    mir::Variable mask;
    bool isSaved = false;
  };

  void orderBlocks(mir::BlockId firstEdgeBlock);
  void planFlowBlocks();
  void planScalars();
  void addBlocks();
  void finishValues();

  void copyBody(mir::BlockId original);
  void emitUniformBranch(mir::BlockId original, mir::InstId terminator);
  void emitDivergentBranch(mir::BlockId original, mir::Inst branch);
  void goTo(WaitPointId point, const Frontier& waiting);
  void park(WaitPointId point, const Frontier& waiting, mir::Opcode opcode, mir::Operand lanes);
  void enterFlowBlock(const Frontier& waiting);
  void emitFlowBlock(WaitPointId point);
  void leaveFlowBlock(WaitPointId point);
  bool runsHarmlessly(WaitPointId point) const;
  void clearMasks(const Frontier& expected, const Frontier& waiting);

  mir::Value current(mir::Value value);
  mir::Value emitMask(mir::Opcode opcode, std::initializer_list<mir::Operand> inputs);
  void emit(mir::Opcode opcode, size_t defCount, std::initializer_list<mir::Operand> operands);
  void jump(mir::BlockId target);

  mir::Function* function_ = nullptr;
  const MaskRows* rows_ = nullptr;
  regbank::WaveSchedule schedule_;
  mir::Variables variables_;
  mir::ControlFlowAnalysis controlFlow_;
  Vector<mir::BlockId> order_;
  Table<mir::BlockId, Original> originals_;
  Table<WaitPointId, FlowBlock> flowBlocks_;
  /// For a scalar that leaves its block: skipping blocks can take its definition off some paths.
  Table<mir::Value, mir::Variable> carriers_;
  /// For a phi, what its predecessors write.
  Table<mir::Value, mir::Variable> arrivals_;
  mir::Value noLanes_;
  mir::BlockId block_;
};

}  // namespace lathe::amdgpu
