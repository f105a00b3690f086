#include "opt/simplify/simplify.h"

#include <algorithm>

#include "mir/switch_case.h"

namespace lathe::opt {

using namespace mir;

namespace {

/// How many rules may follow from one instruction.
constexpr int kDeepest = 6;

uint16_t shapeOf(const Block& block) {
  return (block.insts.size() << 5 ^ block.predecessors.size() << 1) | 1;
}

}  // namespace

Agenda Simplifier::run(Function& function, const ModuleFacts& facts, Options options) {
  static const Dominators kOfOneBlock;
  facts_ = &facts;
  options_ = options;
  dominators_ = function.blocks.size() > 1 ? &function.dominators() : &kOfOneBlock;
  size_t instCount = 0;
  for (const Block& block : function.blocks) instCount += block.insts.size();
  editor_.begin(function);
  aliases_.begin(function, facts);
  if (!options.isPartial) aliases_.findPrivateSlots();
  memory_.begin(function, *dominators_, aliases_, instCount);
  bits_.begin(function);
  conditions_.begin(function, *dominators_);
  table_.begin(function, *dominators_, instCount);
  headers_.clear();
  scratch_.reset();
  hasChanged_ = hasIdlePhi_ = keepsConstantTest_ = false;
  const uint32_t firstVersion = function.graphVersion();
  chores_ = {};

  for (const BlockId block : function.blocks.ids()) {
    if (isReachable(block)) {
      visitBlock(block);
    } else {
      editor_.abandon(block);
    }
  }
  revisitLoopPhis();
  if (function.graphVersion() != firstVersion) chores_.insert(Chore::SimplifyCfg);
  editor_.finish();
  if (hasIdlePhi_) {
    deadCycles_.remove(function);
  } else if (hasChanged_) {
    removeDeadCode(function);
  }
  if (!keepsConstantTest_) {
    for (Block& block : function.blocks) block.simplifiedShape = shapeOf(block);
  } else {
    chores_.insert(Chore::Tidy);
  }
  if (hasChanged_ && !function.slots.empty()) chores_.insert(Chore::SplitAggregates);
  return chores_;
}

/// An irreducible loop may be reached though its first block has no earlier predecessor left.
bool Simplifier::isReachable(BlockId block) const {
  return block == Function::kEntry ||
         std::ranges::any_of(function().blocks[block].predecessors, [&](const Edge& edge) {
           return edge.block < block || !dominators_->dominates(block, edge.block);
         });
}

bool Simplifier::canSkip(BlockId id) {
  const Block& block = function().blocks[id];
  return block.simplifiedShape == shapeOf(block) &&
         std::ranges::none_of(block.insts, [&](InstId inst) {
           return editor_.forwardInputs(function().insts[inst]);
         });
}

void Simplifier::visitBlock(BlockId block) {
  isInHeader_ = std::ranges::any_of(function().blocks[block].predecessors,
                                    [&](const Edge& edge) { return edge.block >= block; });
  if (isInHeader_) headers_.push_back(block);
  conditions_.enter(block);
  if (options_.isPartial && canSkip(block)) {
    memory_.skip(block);
    return visitTerminator(editor_.takeTerminator(block));
  }
  memory_.enter(block);
  for (const InstId id : editor_.takeInsts(block)) {
    if (function().debug) function().debug->locateLike(id);
    visit(id, 0);
  }
}

void Simplifier::visit(InstId id, int depth) {
  const Inst inst = function().insts[id];
  const bool wasIndirect =
      inst.opcode == G_CALL && opcodeOf(function(), inst.use(1)) != G_GLOBAL_VALUE;
  editor_.forwardInputs(inst);
  const OpcodeInfo& info = infoOf(inst.opcode);
  if (depth == 0 && inst.defCount == 1 && function().values[inst.def()].uses == 0 &&
      !effectsOf(function(), inst).isPinned) {
    hasChanged_ = true;
    return editor_.erase(id);
  }
  if (info.has(kTerminator)) return visitTerminator(id);
  switch (info.shape) {
    case Shape::Phi: return visitPhi(id);
    case Shape::Load: return visitLoad(id, depth);
    case Shape::Store: return visitStore(id);
    case Shape::BulkMemory: return visitBulkMemory(id, depth);
    case Shape::Call:
      if (wasIndirect && opcodeOf(function(), inst.use(1)) == G_GLOBAL_VALUE)
        chores_.insert(Chore::Inline);
      return visitCall(id, depth);
    case Shape::Lifetime: memory_.noteLifetimeMarker(); [[fallthrough]];
    case Shape::Parameters: return editor_.keep(id);
    case Shape::ConstantTest: return visitConstantTest(id);
    case Shape::Intrinsic: return keepEffect(id);
    default: return info.has(kPinned) ? keepEffect(id) : visitPure(id, depth);
  }
}

void Simplifier::visitNew(size_t first, int depth) {
  if (first == builtCount()) return;
  for (const InstId id : editor_.takeLatest(first, scratch_)) visit(id, depth + 1);
}

void Simplifier::replaceBy(InstId id, Value value, size_t first, int depth) {
  const Inst inst = function().insts[id];
  // First, so that the new instructions do not count it among the users of their inputs.
  editor_.erase(id);
  visitNew(first, depth);
  editor_.replace(inst.def(), editor_.resolve(value));
  hasChanged_ = true;
}

void Simplifier::visitPure(InstId id, int depth) {
  const Inst inst = function().insts[id];
  if (inst.defCount == 1 && depth < kDeepest) {
    const size_t first = builtCount();
    if (const Value folded = folder_.fold(inst)) return replaceBy(id, folded, first, depth);
    if (const Value joined = inst.opcode == G_OR ? joinLoads(inst) : Value())
      return replaceBy(id, joined, first, depth);
    if (inst.opcode == G_ADD) function().insts[id].addFlags(folder_.wrapFlagsOf(inst));
  }
  number(id);
}

void Simplifier::visitConstantTest(InstId id) {
  const bool isConstant = function().isConstant(function().insts[id].use(0));
  if (isConstant || options_.isLate)
    return replaceBy(id, editor_.constant(s1, isConstant), builtCount(), 0);
  keepsConstantTest_ = true;
  editor_.keep(id);
}

void Simplifier::number(InstId id) {
  const Inst inst = function().insts[id];
  const InstId equal = table_.findOrAdd(id, editor_.block());
  if (!equal) {
    if (inst.defCount == 1) bits_.learn(inst);
    return editor_.keep(id);
  }
  Inst& leader = function().insts[equal];
  leader.keepFlags(inst.flags());
  for (size_t at = 0; at < inst.defCount; ++at) editor_.replace(inst.def(at), leader.def(at));
  editor_.erase(id);
  hasChanged_ = true;
}

void Simplifier::visitPhi(InstId id) {
  if (const Value sole = soleInputOf(function().insts[id]))
    return replaceBy(id, sole, builtCount(), 0);
  isInHeader_ ? editor_.keep(id) : number(id);
}

/// The one value that the phi can have, if there is one, and that dominates it.
Value Simplifier::soleInputOf(Inst phi) {
  const List<Edge>& predecessors = function().blocks[editor_.block()].predecessors;
  Value sole;
  bool isUndefinedSomewhere = false;
  bool comesFromAbove = false;
  for (size_t at = 0; at < predecessors.size(); ++at) {
    const Value input = phi.use(at);
    if (input == phi.def()) continue;
    if (editor_.isUndefined(input)) {
      isUndefinedSomewhere = true;
      continue;
    }
    if (sole && !isSameValue(function(), sole, input)) return {};
    sole = input;
    comesFromAbove |= predecessors[at].block < editor_.block();
  }
  if (!sole) return editor_.undefined(editor_.typeOf(phi.def()));
  if (function().values[sole].isRematerializable) return sole;
  // Even a parameter, which dominates all, may be poison where the phi is only undefined.
  return comesFromAbove && !isUndefinedSomewhere ? sole : Value();
}

/// Whether it may serve only to compute its own next value. Finding out takes a walk.
bool Simplifier::looksIdle(Inst phi) const {
  if (function().values[phi.def()].uses > 2) return false;
  return std::ranges::any_of(phi.inputs(), [&](Operand input) {
    const ValueInfo& next = function().values[input.value()];
    return next.uses == 1 && !next.isRematerializable && next.def &&
           std::ranges::count(function().insts[next.def].inputs(), Operand(phi.def())) ==
               function().values[phi.def()].uses;
  });
}

/// Their inputs from within the loop are known only now.
void Simplifier::revisitLoopPhis() {
  for (const BlockId header : headers_) {
    editor_.setBlock(header);
    const std::span<const InstId> phis = function().phisOf(header);
    bool isAnyTrivial = false;
    for (const InstId id : phis) {
      const Inst phi = function().insts[id];
      editor_.forwardInputs(phi);
      const Value sole = soleInputOf(phi);
      hasIdlePhi_ |= !sole && looksIdle(phi);
      if (!sole) continue;
      replaceBy(id, sole, builtCount(), 0);
      isAnyTrivial = true;
    }
    if (!isAnyTrivial) continue;
    editor_.removeIf(header,
                     [&](InstId id) { return function().insts[id].opcode == G_IMPLICIT_DEF; });
    chores_.insert(Chore::Tidy);
  }
}

void Simplifier::visitTerminator(InstId id) {
  const Inst inst = function().insts[id];
  const BlockId block = editor_.block();
  editor_.keep(id);
  if (inst.opcode == G_BRCOND) {
    const WithConstant negation = withConstant(function(), G_XOR, inst.use(0));
    if (negation && negation.number != 0) {
      editor_.setInput(inst.input(0), negation.input);
      editor_.swapSuccessors(block);
      hasChanged_ = true;
    }
  }
  if (const std::optional<uint32_t> successor = knownSuccessor(inst)) {
    editor_.keepOnlyEdge(block, *successor);
    hasChanged_ = true;
  }
}

std::optional<uint32_t> Simplifier::knownSuccessor(Inst terminator) const {
  if (terminator.opcode != G_BRCOND && terminator.opcode != G_SWITCH) return std::nullopt;
  const Value subject = terminator.use(0);
  if (function().isConstant(subject)) return successorFor(function(), terminator, subject);
  if (terminator.opcode == G_SWITCH) return std::nullopt;
  const std::optional<bool> truth = conditions_.truthOf(subject);
  return truth ? std::optional<uint32_t>(*truth ? 0 : 1) : std::nullopt;
}

}  // namespace lathe::opt
