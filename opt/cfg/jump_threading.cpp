#include "opt/cfg/jump_threading.h"

#include <algorithm>

#include "mir/switch_case.h"
#include "opt/integer_range.h"
#include "opt/memory/alias_analysis.h"

namespace lathe::opt {

using namespace mir;

namespace {

constexpr unsigned kLargestCopy = 6;
/// With those that take no code.
constexpr size_t kMostInsts = 32;
constexpr size_t kMostCases = 32;
constexpr int kDeepest = 4;

}  // namespace

bool JumpThreading::run() {
  // Which lanes reach a later instruction together must not change.
  if (function().machine().isGpu()) return false;
  budget_ = function().insts.size();
  bool hasThreaded = false;
  for (const BlockId block : function().blocks.ids()) {
    if (function().blocks[block].predecessors.size() > 1 && isWorthCopying(block))
      hasThreaded |= threadEdgesInto(block);
  }
  return hasThreaded;
}

bool JumpThreading::isWorthCopying(BlockId block) const {
  const List<InstId>& insts = function().blocks[block].insts;
  const Inst branch = function().terminatorOf(block);
  if ((branch.opcode != G_BRCOND && branch.opcode != G_SWITCH) || insts.size() > kMostInsts ||
      branch.operandCount > 2 * kMostCases || isLoopHeader(function(), block)) {
    return false;
  }
  unsigned size = 0;
  for (const InstId id : insts.span().first(insts.size() - 1)) {
    if (!isDuplicable(function(), function().insts[id])) return false;
    size += sizeOf(function(), function().insts[id]);
  }
  return size <= kLargestCopy;
}

bool JumpThreading::threadEdgesInto(BlockId block) {
  block_ = block;
  const Inst branch = function().terminatorOf(block);
  const size_t instCount = function().blocks[block].insts.size();
  // A compare that has its own branch need not be made into a value.
  const bool branchesOnPhi =
      branch.opcode == G_BRCOND && function().phisOf(block).size() + 1 == instCount;
  bool hasThreaded = false;
  for (uint32_t entry = function().blocks[block].predecessors.size(); entry-- > 0 && budget_ > 0;) {
    if (!hasPlainEdges(function(), function().blocks[block].predecessors[entry].block)) continue;
    const Value subject = evaluate(branch.use(0), entry, 0);
    const bool isKnown = function().isConstant(subject);
    const bool isEarlierCompare = branchesOnPhi && subject != branch.use(0) &&
                                  infoOf(opcodeOf(function(), subject)).shape == Shape::Compare;
    if (!isKnown && !isEarlierCompare) continue;
    if (!std::exchange(hasThreaded, true)) {
      liveOuts_.clear();
      uses_.count(function(), block, block, LocalUses::ExitPhis::Inside);
      uses_.listLiveOuts(block, liveOuts_);
    }
    copyFor(entry,
            isKnown ? std::optional(successorFor(function(), branch, subject)) : std::nullopt);
    budget_ -= static_cast<int64_t>(instCount);
  }
  if (function().blocks[block].predecessors.empty()) editor_.abandon(block);
  return hasThreaded;
}

std::pair<Value, bool> JumpThreading::conditionBefore(uint32_t entry) const {
  Edge edge = function().blocks[block_].predecessors[entry];
  const Block& source = function().blocks[edge.block];
  if (source.successors.size() == 1 && source.predecessors.size() == 1)
    edge = source.predecessors[0];
  const Inst branch = function().terminatorOf(edge.block);
  if (branch.opcode != G_BRCOND) return {};
  // Threading can make a header of a block of an irreducible loop. What was known of its own values
  // then holds for the round before.
  const Value condition = branch.use(0);
  const auto isOwn = [&](Operand input) { return input.isValue() && isLocal(input.value()); };
  if (isLocal(condition) || (opcodeOf(function(), condition) == G_ICMP &&
                             std::ranges::any_of(function().defOf(condition).inputs(), isOwn))) {
    return {};
  }
  return {condition, edge.peer == 0};
}

bool JumpThreading::isLocal(Value value) const {
  const List<InstId>& insts = function().blocks[block_].insts;
  return std::ranges::find(insts, function().values[value].def) != insts.end();
}

Value JumpThreading::evaluate(Value value, uint32_t entry, int depth) {
  const ValueInfo info = function().values[value];
  if (info.isRematerializable || depth == kDeepest) return value;
  const bool isOwn = isLocal(value);
  const Inst inst = function().insts[info.def];
  if (!isOwn || inst.opcode == G_PHI) {
    if (isOwn) value = inst.use(entry);
    const auto [condition, truth] = conditionBefore(entry);
    return value == condition ? editor_.constant(s1, truth) : value;
  }
  if (inst.opcode == COPY) return evaluate(inst.use(0), entry, depth + 1);
  if (!isWord(info.type)) return value;
  switch (inst.opcode) {
    case G_ICMP: return evaluateCompare(inst, entry, depth);
    case G_TRUNC:
    case G_ZEXT:
    case G_SEXT: {
      const Value input = evaluate(inst.use(0), entry, depth + 1);
      return function().isConstant(input) ? editor_.cast(inst.opcode, info.type, input) : value;
    }
    case G_AND:
    case G_OR:
    case G_XOR: {
      const Value lhs = evaluate(inst.use(0), entry, depth + 1);
      const Value rhs = evaluate(inst.use(1), entry, depth + 1);
      return function().isConstant(lhs) && function().isConstant(rhs)
                 ? editor_.binary(inst.opcode, lhs, rhs)
                 : value;
    }
    default: return value;
  }
}

Value JumpThreading::evaluateCompare(Inst compare, uint32_t entry, int depth) {
  const Predicate predicate = compare.input(0).predicate();
  const Value lhs = evaluate(compare.use(1), entry, depth + 1);
  const Value rhs = evaluate(compare.use(2), entry, depth + 1);
  const unsigned bits = editor_.typeOf(lhs).bits();
  const std::optional<int64_t> bound = function().constantOf(rhs);
  if (bits > 64) return compare.def();
  if (bound && function().isConstant(lhs)) return editor_.compare(predicate, lhs, rhs);
  if (lhs == rhs) return editor_.constant(s1, holdsFor(predicate, outcome::kEqual));
  if (bound == 0 && isEquality(predicate) && isNeverNull(function(), lhs))
    return editor_.constant(s1, predicate == Predicate::Ne);

  const auto [condition, truth] = conditionBefore(entry);
  if (!condition || opcodeOf(function(), condition) != G_ICMP) return compare.def();
  const Inst earlier = function().defOf(condition);
  if (earlier.use(1) != lhs) return compare.def();
  const Predicate known =
      truth ? earlier.input(0).predicate() : inverted(earlier.input(0).predicate());
  std::optional<bool> result;
  if (const std::optional<int64_t> number = function().constantOf(earlier.use(2));
      number && bound) {
    if (const auto range = IntegerRange::where(known, *number, bits))
      result = range->decides(predicate, *bound);
  } else if (earlier.use(2) == rhs && (known == predicate || known == inverted(predicate))) {
    result = known == predicate;
  }
  return result ? editor_.constant(s1, *result) : compare.def();
}

/// With no `successor`, the copy branches as the block does.
void JumpThreading::copyFor(uint32_t entry, std::optional<uint32_t> successor) {
  cloner_.begin();
  for (const InstId id : function().phisOf(block_))
    cloner_.map(function().insts[id].def(), function().insts[id].use(entry));
  const Edge from = function().blocks[block_].predecessors[entry];
  editor_.disconnect({block_, entry});
  editor_.setBlock(editor_.addBlock(function().blocks[from.block].frequency));
  editor_.connect(from.block, from.peer, editor_.block());
  cloner_.visitBody(block_, [&](Inst inst) {
    if (!infoOf(inst.opcode).has(kTerminator)) return cloner_.copy(inst);
    for (const Value value : liveOuts_) cloner_.noteCopy(value);
    if (!successor) {
      cloner_.copy(inst);
      return cloner_.copyEdges(block_);
    }
    editor_.emitEffect(G_BR, {});
    cloner_.copyEdge(function().blocks[block_].successors[*successor]);
  });
}

}  // namespace lathe::opt
