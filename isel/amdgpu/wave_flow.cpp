#include "isel/amdgpu/wave_flow.h"

#include <algorithm>

#include "support/error.h"

namespace lathe::amdgpu {

using namespace mir;
using regbank::WaveSchedule;

namespace {

constexpr float kChanceOfLanes = 0.9F;

bool onlyComputes(const Function& function, InstId id) {
  const Inst inst = function.insts[id];
  if (isGeneric(inst.opcode) || inst.opcode == Jump) return true;
  const bool movesStack = inst.defCount > 0 && inst.first[0] == Operand(stackPointer);
  const Format format = encodingOf(inst.opcode).format;
  return !movesStack && (format <= Format::Sopc || isVectorAlu(format) ||
                         (inst.opcode >= ScalarAdd64 && inst.opcode <= SharedAddress));
}

}  // namespace

void WaveFlow::run(Function& function, BlockId firstEdgeBlock) {
  function_ = &function;
  rows_ = &maskRowsOf(gpuOf(function));
  const auto divides = [&](BlockId block) {
    return function.terminatorOf(block).opcode == BranchLanes;
  };
  bool someDivide = false;
  for (const BlockId block : function.blocks.ids()) someDivide |= divides(block);
  if (!someDivide) {
    if (function.blocks.contains(firstEdgeBlock)) controlFlow_.run(function);
    return;
  }

  orderBlocks(firstEdgeBlock);
  schedule_.begin(function, order_);
  for (const BlockId block : order_) {
    if (divides(block)) schedule_.markDivergent(block);
  }
  schedule_.propagate();
  variables_.begin(function);
  planFlowBlocks();
  planScalars();
  addBlocks();
  for (const WaitPointId point : flowBlocks_.ids()) {
    if (flowBlocks_[point].block) emitFlowBlock(point);
    if (!schedule_.points()[point].endsLoop) copyBody(schedule_.points()[point].block);
  }
  controlFlow_.run(function);
  variables_.resolve(controlFlow_);
  finishValues();
}

// The wave must meet the other blocks in the order that uniformity was worked out for. So a block
// on an edge follows its source; but the moves of a loop's exit wait until all lanes have left.
void WaveFlow::orderBlocks(BlockId firstEdgeBlock) {
  Function& function = *function_;
  std::vector<std::pair<uint32_t, BlockId>> ranked;
  for (const BlockId id : function.blocks.ids()) {
    if (id < firstEdgeBlock) {
      ranked.emplace_back(3 * id.index() + 1, id);
      continue;
    }
    Block& block = function.blocks[id];
    const BlockId source = block.predecessors[0].block;
    const BlockId target = block.successors[0].block;
    block.loop = function.blocks[source].loop;
    if (target <= source || !block.loop || function.loops[block.loop].contains(target)) {
      ranked.emplace_back(3 * source.index() + 2, id);
      continue;
    }
    block.loop = function.blocks[target].loop;
    if (block.loop && function.loops[block.loop].header == target)
      block.loop = function.loops[block.loop].parent;
    ranked.emplace_back(3 * target.index(), id);
  }
  std::ranges::sort(ranked);
  order_.clear();
  for (const auto& [rank, block] : ranked) order_.push_back(block);
}

void WaveFlow::planFlowBlocks() {
  originals_.assign(function_->blocks.size());
  for (const BlockId id : order_) {
    const Block& block = originals_[id].block = function_->blocks[id];
    for (size_t at = 0; at < block.successors.size(); ++at)
      originals_[id].targets[at] = schedule_.pointAfter(id, at);
  }
  flowBlocks_.assign(schedule_.points().size());
  for (const WaitPointId id : flowBlocks_.ids()) {
    const WaveSchedule::WaitPoint& point = schedule_.points()[id];
    if (!point.hasFlowBlock) continue;
    // The end of a kernel needs no lanes.
    const List<InstId>& insts = function_->blocks[point.block].insts;
    flowBlocks_[id].isSaved =
        point.frontier.empty() && function_->insts[insts[0]].opcode == EndProgram;
    if (flowBlocks_[id].isSaved) continue;
    if (const BlockId origin = schedule_.originOf(id)) {
      Variable& saved = originals_[origin].savedMask;
      if (!saved) saved = variables_.add(rows_->type);
      flowBlocks_[id] = {.mask = saved, .isSaved = true};
    } else {
      flowBlocks_[id].mask = variables_.add(rows_->type);
    }
  }
}

void WaveFlow::planScalars() {
  Function& function = *function_;
  carriers_.assign(function.values.size());
  arrivals_.assign(function.values.size());
  Table<Value, BlockId> homes;
  homes.assign(function.values.size());
  const auto carry = [&](Value value) {
    if (!carriers_[value] && !function.values[value].isRematerializable)
      carriers_[value] = variables_.add(function.typeOf(value));
  };
  for (const BlockId block : order_) {
    for (const InstId id : function.blocks[block].insts) {
      const Inst inst = function.insts[id];
      if (inst.opcode == G_PHI) {
        arrivals_[inst.def()] = variables_.add(function.typeOf(inst.def()));
        carry(inst.def());
      }
      for (const Operand input : inst.inputs()) {
        if (input.isValue() && (inst.opcode == G_PHI || homes[input.value()] != block))
          carry(input.value());
      }
      for (const Operand def : inst.defs()) {
        if (def.isValue()) homes[def.value()] = block;
      }
    }
  }
  const Operand zero = imm(0);
  noLanes_ = function.addRematerializable(s_mov_b32, rows_->type, {&zero, 1});
}

void WaveFlow::addBlocks() {
  function_->blocks.clear();
  for (const WaitPointId id : flowBlocks_.ids()) {
    const WaveSchedule::WaitPoint& point = schedule_.points()[id];
    if (point.hasFlowBlock) flowBlocks_[id].block = function_->addBlock();
    if (!point.endsLoop) originals_[point.block].body = function_->addBlock();
  }
}

/// What SSA construction has made is scalar, like all that is left to allocate.
void WaveFlow::finishValues() {
  for (ValueInfo& value : function_->values) {
    if (value.bank != Bank::None) continue;
    value.bank = Bank::Scalar;
    if (value.isRematerializable && value.opcode == G_IMPLICIT_DEF) {
      function_->insts[value.def].opcode = value.opcode = Undefined;
    }
  }
}

Value WaveFlow::current(Value value) {
  return carriers_[value] ? variables_.read(carriers_[value], block_) : value;
}

void WaveFlow::copyBody(BlockId original) {
  const Block& block = originals_[original].block;
  block_ = originals_[original].body;
  for (const InstId id : block.insts) {
    const Inst inst = function_->insts[id];
    if (inst.opcode == G_PHI) {
      variables_.write(carriers_[inst.def()], block_,
                       variables_.read(arrivals_[inst.def()], block_));
      continue;
    }
    for (Operand& input : inst.inputs()) {
      if (input.isValue()) input = input.withValue(current(input.value()));
    }
    if (id == block.insts.back()) break;
    function_->append(block_, id);
    for (const Operand def : inst.defs()) {
      if (def.isValue() && carriers_[def.value()])
        variables_.write(carriers_[def.value()], block_, def.value());
    }
  }
  // A scalar phi gets its lanes from one edge at a time, so no write here can spoil another's.
  for (const Edge& edge : block.successors) {
    for (const InstId id : originals_[edge.block].block.insts) {
      const Inst phi = function_->insts[id];
      if (phi.opcode != G_PHI) break;
      variables_.write(arrivals_[phi.def()], block_, current(phi.use(edge.peer)));
    }
  }
  const Inst terminator = function_->insts[block.insts.back()];
  terminator.opcode == BranchLanes ? emitDivergentBranch(original, terminator)
                                   : emitUniformBranch(original, block.insts.back());
}

void WaveFlow::emitUniformBranch(BlockId original, InstId terminator) {
  const Original& from = originals_[original];
  const Frontier& waiting = schedule_.waitingDuring(original);
  if (from.savedMask) variables_.write(from.savedMask, block_, emitMask(rows_->move, {exec}));
  if (from.block.successors.size() == 1) return goTo(from.targets[0], waiting);
  if (function_->insts[terminator].opcode == Return && !waiting.empty()) {
    fail("the function returns while some of its lanes have work left");
  }
  const BlockId branching = block_;
  function_->append(branching, terminator);
  for (size_t at = 0; at < from.block.successors.size(); ++at) {
    block_ = function_->addBlock();
    function_->addEdge(branching, block_, from.block.successors[at].probability);
    goTo(from.targets[at], waiting);
  }
}

/// All the active lanes go.
void WaveFlow::goTo(WaitPointId point, const Frontier& waiting) {
  if (WaveSchedule::isNext(point, waiting)) {
    const BlockId original = schedule_.points()[point].block;
    clearMasks(schedule_.waitingDuring(original), waiting);
    return jump(originals_[original].body);
  }
  park(point, waiting, rows_->move, {});
  enterFlowBlock(WaveSchedule::with(waiting, point));
}

void WaveFlow::emitDivergentBranch(BlockId original, Inst branch) {
  const Original& from = originals_[original];
  const Frontier& waiting = schedule_.waitingDuring(original);
  const Operand lanes = branch.input(0);
  const WaitPointId taken = from.targets[branch.input(1).imm()];
  const auto opcodeFor = [&](WaitPointId point) {
    return point == taken ? rows_->bitAnd : rows_->andNot;
  };
  const auto [first, second] = std::minmax(from.targets[0], from.targets[1]);
  const bool goesOn = WaveSchedule::isNext(first, waiting);
  const bool savesAsItNarrows = from.savedMask && goesOn && first == taken;

  park(second, waiting, opcodeFor(second), lanes);
  if (from.savedMask) {
    variables_.write(
        from.savedMask, block_,
        savesAsItNarrows ? emitMask(rows_->narrowExec, {lanes}) : emitMask(rows_->move, {exec}));
  }
  const Frontier others = WaveSchedule::with(waiting, second);
  if (!goesOn) {
    park(first, waiting, opcodeFor(first), lanes);
    return enterFlowBlock(WaveSchedule::with(others, first));
  }
  if (!savesAsItNarrows) emit(opcodeFor(first), 1, {exec, exec, lanes});
  clearMasks(schedule_.points()[first].frontier, others);
  leaveFlowBlock(first);
}

/// Adds to those that wait at `point` the lanes that `opcode` makes of EXEC and `lanes`.
void WaveFlow::park(WaitPointId point, const Frontier& waiting, Opcode opcode, Operand lanes) {
  const FlowBlock& flow = flowBlocks_[point];
  if (flow.isSaved) return;
  const bool joinsOthers = std::ranges::binary_search(waiting, point);
  Operand mask = exec;
  if (opcode != rows_->move) mask = emitMask(opcode, {exec, lanes});
  if (joinsOthers) {
    mask = emitMask(rows_->bitOr, {variables_.read(flow.mask, block_), mask});
  } else if (!mask.isValue()) {
    mask = emitMask(rows_->move, {exec});
  }
  variables_.write(flow.mask, block_, mask.value());
}

/// Goes to the first of the wait points.
void WaveFlow::enterFlowBlock(const Frontier& waiting) {
  clearMasks(schedule_.points()[waiting.front()].frontier, waiting);
  jump(flowBlocks_[waiting.front()].block);
}

void WaveFlow::emitFlowBlock(WaitPointId point) {
  block_ = flowBlocks_[point].block;
  if (flowBlocks_[point].mask)
    emit(rows_->move, 1, {exec, variables_.read(flowBlocks_[point].mask, block_)});
  leaveFlowBlock(point);
}

/// Goes into the wait point's block if any lane is active, and else on to the next flow block.
void WaveFlow::leaveFlowBlock(WaitPointId point) {
  const auto& [original, endsLoop, hasFlowBlock, others] = schedule_.points()[point];
  const BlockId body = originals_[original].body;
  clearMasks(schedule_.waitingDuring(original), others);
  if (others.empty() || flowBlocks_[point].isSaved || (!endsLoop && runsHarmlessly(point)))
    return jump(body);
  clearMasks(schedule_.points()[others.front()].frontier, others);
  emit(BranchAnyLane, 0, {});
  function_->addEdge(block_, body, kChanceOfLanes);
  function_->addEdge(block_, flowBlocks_[others.front()].block, 1 - kChanceOfLanes);
}

/// Whether the block is cheaper to run with no lanes than to test for that, and ends at a flow
/// block.
bool WaveFlow::runsHarmlessly(WaitPointId point) const {
  constexpr size_t kLongest = 5;
  const BlockId id = schedule_.points()[point].block;
  const Original& original = originals_[id];
  const List<InstId>& insts = original.block.insts;
  return insts.size() <= kLongest && !original.savedMask && original.block.successors.size() == 1 &&
         !WaveSchedule::isNext(original.targets[0], schedule_.waitingDuring(id)) &&
         std::ranges::all_of(insts, [&](InstId inst) { return onlyComputes(*function_, inst); });
}

/// The code ahead expects lanes at more wait points than can have any on this path.
void WaveFlow::clearMasks(const Frontier& expected, const Frontier& waiting) {
  for (const WaitPointId point : expected) {
    if (flowBlocks_[point].isSaved || std::ranges::binary_search(waiting, point)) continue;
    variables_.write(flowBlocks_[point].mask, block_, noLanes_);
  }
}

Value WaveFlow::emitMask(Opcode opcode, std::initializer_list<Operand> inputs) {
  std::array<Operand, 3> operands = {function_->addValue(rows_->type, Bank::Scalar)};
  const auto* end = std::ranges::copy(inputs, operands.begin() + 1).out;
  function_->append(block_, function_->addInst(opcode, 1, {operands.cbegin(), end}));
  return operands[0].value();
}

void WaveFlow::emit(Opcode opcode, size_t defCount, std::initializer_list<Operand> operands) {
  function_->append(block_, function_->addInst(opcode, defCount, operands));
}

void WaveFlow::jump(BlockId target) {
  emit(Jump, 0, {});
  function_->addEdge(block_, target, 1);
}

}  // namespace lathe::amdgpu
