#include "opt/cfg/if_conversion.h"

#include <algorithm>

#include "opt/integer_range.h"

namespace lathe::opt {

using namespace mir;

namespace {

/// Of the instructions of both sides and the selects.
constexpr unsigned kMostWork = 5;
constexpr size_t kMostInstsInSide = 12;
constexpr size_t kMostPhis = 16;
/// A branch that its author says goes one way this often is predicted well.
constexpr float kPredictable = 0.97F;

bool isCheap(const Function& function, Inst inst) {
  if (!effectsOf(function, inst).isSpeculatable() || inst.defCount != 1) return false;
  if (function.typeOf(inst.def()).bits() > 64) return false;
  switch (infoOf(inst.opcode).shape) {
    case Shape::Binary:
      return infoOf(inst.opcode).has(kFloat)
                 ? inst.opcode <= G_FMUL && function.typeOf(inst.def()).bits() >= 32
                 : !infoOf(inst.opcode).has(kMayTrap);
    case Shape::Unary:
      return !infoOf(inst.opcode).has(kFloat) || inst.opcode == G_FNEG || inst.opcode == G_FABS;
    case Shape::Compare: return function.typeOf(inst.use(1)).bits() <= 64;
    case Shape::Widen:
    case Shape::Narrow: return !infoOf(inst.opcode).has(kFloat);
    case Shape::PointerOffset:
    case Shape::Reinterpret:
    case Shape::Select: return true;
    default: return false;
  }
}

/// The size of a block that could run whichever way its only predecessor branches, if it is such a
/// one.
std::optional<unsigned> speculationCost(const Function& function, BlockId id) {
  const Block& block = function.blocks[id];
  if (block.predecessors.size() != 1 || block.label || block.insts.size() > kMostInstsInSide)
    return std::nullopt;
  unsigned cost = 0;
  for (const InstId inst : block.insts.span().first(block.insts.size() - 1)) {
    if (!isCheap(function, function.insts[inst])) return std::nullopt;
    cost += sizeOf(function, function.insts[inst]);
  }
  return cost;
}

/// One way from a branch to where the two meet.
struct Side {
  /// None if the branch leads there directly.
  BlockId block;
  /// Into the join.
  Edge arrival;
  unsigned cost = 0;
};

Side sideOf(const Function& function, Edge edge) {
  const std::optional<unsigned> cost = function.terminatorOf(edge.block).opcode == G_BR
                                           ? speculationCost(function, edge.block)
                                           : std::nullopt;
  return cost ? Side{edge.block, function.blocks[edge.block].successors[0], *cost} : Side{{}, edge};
}

bool looksLikeFloat(const Function& function, Value value) {
  if (opcodeOf(function, value) == COPY) value = function.defOf(value).use(0);
  const Opcode opcode = opcodeOf(function, value);
  return opcode == G_FCONSTANT || infoOf(opcode).has(kFloatResult);
}

}  // namespace

bool convertToSelects(GraphEditor& editor, BlockId head) {
  Function& function = editor.function();
  const Inst branch = function.terminatorOf(head);
  const List<Edge> edges = function.blocks[head].successors;
  std::array<Side, 2> sides = {sideOf(function, edges[0]), sideOf(function, edges[1])};
  const BlockId join = sides[0].arrival.block;
  if (join != sides[1].arrival.block || join == head) return false;
  const std::span<const InstId> phis = function.phisOf(join);
  if (phis.size() > kMostPhis) return false;

  const Value condition = branch.use(0);
  const auto inputOf = [&](InstId phi, int side) {
    return function.insts[phi].use(sides[side].arrival.peer);
  };
  unsigned work = sides[0].cost + sides[1].cost;
  for (const InstId phi : phis) {
    if (isSameValue(function, inputOf(phi, 0), inputOf(phi, 1))) continue;
    // A CPU has no cheap way to choose between floats by a condition on integers.
    const bool isFloat =
        looksLikeFloat(function, inputOf(phi, 0)) || looksLikeFloat(function, inputOf(phi, 1));
    if (editor.typeOf(inputOf(phi, 0)).bits() > 64 ||
        (isFloat && opcodeOf(function, condition) != G_FCMP))
      return false;
    ++work;
  }
  const bool isPredictable = !branch.has(kIsGuessed) &&
                             std::max(edges[0].probability, edges[1].probability) > kPredictable;
  if (work > (isPredictable ? 0 : kMostWork)) return false;

  // The first side's edge becomes the head's.
  editor.atEndOf(head, [&] {
    for (const Side& side : sides) {
      if (!side.block) continue;
      editor.forgetDebugValues(side.block, join);
      editor.speculate(side.block);
    }
    for (const InstId phi : phis) {
      const Value chosen = editor.select(condition, inputOf(phi, 0), inputOf(phi, 1));
      editor.setInput(function.insts[phi].input(sides[0].arrival.peer), chosen);
    }
    return true;
  });
  editor.keepOnlyEdge(head, 0);
  if (sides[1].block) editor.abandon(sides[1].block);
  if (sides[0].block) editor.absorbSuccessor(head);
  return true;
}

bool joinRangeTests(GraphEditor& editor, BlockId head) {
  Function& function = editor.function();
  for (const uint32_t onward : {0U, 1U}) {
    const Edge early = function.blocks[head].successors[1 - onward];
    const BlockId second = function.blocks[head].successors[onward].block;
    if (speculationCost(function, second).value_or(3) > 2 ||
        function.terminatorOf(second).opcode != G_BRCOND)
      continue;
    const List<Edge>& edges = function.blocks[second].successors;
    const uint32_t inside = edges[0].block == early.block ? 1 : 0;
    const Edge late = edges[1 - inside];
    const auto agrees = [&](InstId phi) {
      return isSameValue(function, function.insts[phi].use(early.peer),
                         function.insts[phi].use(late.peer));
    };
    if (late.block != early.block || function.phisOf(late.block).size() > kMostPhis ||
        !std::ranges::all_of(function.phisOf(late.block), agrees)) {
      continue;
    }
    const Inst branch = function.terminatorOf(second);
    const std::optional<RangeTest> test = asJointRangeTest(
        function, function.terminatorOf(head).use(0), onward == 0, branch.use(0), inside == 0);
    if (!test) continue;
    editor.keepOnlyEdge(head, onward);
    editor.absorbSuccessor(head);
    editor.setInput(branch.input(0), editor.atEndOf(head, [&] {
      return buildRangeTest(editor, *test, inside == 0);
    }));
    return true;
  }
  return false;
}

}  // namespace lathe::opt
