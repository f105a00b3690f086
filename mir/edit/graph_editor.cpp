#include "mir/edit/graph_editor.h"

#include <algorithm>

#include "mir/analysis/dominators.h"

namespace lathe::mir {

void GraphEditor::begin(Function& function) {
  SsaEditor::begin(function);
  capacities_.clear();
  copies_.clear();
  debugIndex_.clear();
}

void GraphEditor::finish(Estimates estimates) {
  for (const Copy& copy : copies_) {
    ValueInfo& original = function().values[copy.original];
    if (original.def) original.opcode = function().insts[original.def].opcode;
  }
  if (function().debug)
    std::erase_if(function().debug->values, [](const DebugValue& value) { return !value.block; });
  const bool renews = estimates == Estimates::Renew;
  if (renews) {
    forgetGuesses();
    function().noteChangedEdges();
  }
  const bool reorders = hasChangedGraph();
  finishWith({.keepsValidOrder = !renews, .estimates = renews});
  assert(reorders || copies_.empty());
  if (!copies_.empty()) updateSsa();
  if (!function().debug) return;
  if (reorders) dropUnreachedDebugValues();
  function().debug->sortValues();
}

/// A debug value is no use, so nothing else sees to it that its definition comes first.
void GraphEditor::dropUnreachedDebugValues() const {
  const Function& edited = function();
  Table<InstId, BlockId> homes;
  homes.assign(edited.insts.size());
  for (const BlockId id : edited.blocks.ids()) {
    for (const InstId inst : edited.blocks[id].insts) homes[inst] = id;
  }
  for (DebugValue& value : edited.debug->values) {
    if (!value.place.isValue()) continue;
    const InstId def = edited.values[value.place.value()].def;
    if (!def || !homes[def] || !edited.dominators().dominates(homes[def], value.block))
      value.place = {};
  }
}

BlockId GraphEditor::addBlock(float frequency) {
  constexpr float kLeast = 1e-12F;
  const BlockId added = addBlock();
  function().blocks[added].frequency = std::clamp(frequency, kLeast, 1 / kLeast);
  return added;
}

void GraphEditor::forgetGuesses() const {
  for (const Block& each : function().blocks) {
    if (each.successors.size() != 2) continue;
    const Inst branch = function().insts[each.insts.back()];
    if (branch.opcode == G_BRCOND && branch.has(kIsGuessed))
      each.successors[0].probability = each.successors[1].probability = 0;
  }
}

void GraphEditor::disconnect(Edge successor) {
  Function& edited = function();
  List<Edge>& predecessors = edited.blocks[successor.block].predecessors;
  const uint32_t last = predecessors.size() - 1;
  for (const InstId id : edited.phisOf(successor.block)) {
    Inst& phi = edited.insts[id];
    --edited.values[phi.use(successor.peer)].uses;
    phi.input(successor.peer) = phi.input(last);
    --phi.operandCount;
  }
  if (successor.peer != last) {
    const Edge moved = predecessors[successor.peer] = predecessors[last];
    edited.blocks[moved.block].successors[moved.peer].peer = successor.peer;
  }
  predecessors.truncate(last);
  edited.noteChangedEdges();
}

void GraphEditor::connect(BlockId from, uint32_t successor, BlockId to) {
  List<Edge>& predecessors = function().blocks[to].predecessors;
  Edge& edge = function().blocks[from].successors[successor];
  edge.block = to;
  edge.peer = predecessors.size();
  predecessors.append(function().arena(), {from, successor});
}

InstId GraphEditor::makePhi(Type type, uint32_t capacity) {
  const InstId id = function().allocateInst(G_PHI, 1, capacity + 1);
  Inst& phi = function().insts[id];
  phi.operandCount = 1;
  std::construct_at(phi.first, function().addValue(type));
  function().link(id);
  capacities_.resize(function().insts.size());
  capacities_[id] = capacity;
  return id;
}

void GraphEditor::addPhiInput(InstId phi, Value input) {
  if (!capacities_.contains(phi)) capacities_.resize(function().insts.size());
  Inst& inst = function().insts[phi];
  const uint32_t count = inst.inputs().size();
  if (count >= capacities_[phi]) growPhi(phi, capacities_[phi] = 2 * count + 1);
  inst.operandCount = count + 2;
  std::construct_at(&inst.input(count), input);
  ++function().values[input].uses;
}

void GraphEditor::keepOnlyEdge(BlockId from, uint32_t successor) {
  List<Edge>& successors = function().blocks[from].successors;
  for (uint32_t at = 0; at < successors.size(); ++at) {
    if (at != successor) disconnect(successors[at]);
  }
  const Edge kept = successors[successor];
  successors[0] = {kept.block, kept.peer, 1};
  successors.truncate(1);
  function().blocks[kept.block].predecessors[kept.peer].peer = 0;
  // The jump takes the place of the old terminator, in the source too.
  Inst& terminator = function().insts[function().blocks[from].insts.back()];
  release(std::exchange(terminator, {.opcode = G_BR}));
  setBlock(from);
}

void GraphEditor::swapSuccessors(BlockId of) const {
  const List<Edge>& successors = function().blocks[of].successors;
  std::swap(successors[0], successors[1]);
  for (const Edge& edge : successors)
    function().blocks[edge.block].predecessors[edge.peer].peer ^= 1;
}

void GraphEditor::forgetDebugValues(BlockId of, BlockId later) {
  if (!function().debug) return;
  std::vector<DebugValue>& values = function().debug->values;
  for (const uint32_t at : debugIndex_.valuesIn(*function().debug, of)) {
    DebugValue value = values[at];
    if (value.block != of) continue;
    if (!value.isAddress || value.place.isValue()) value.place = {};
    value.block = later;
    value.point = PointId(0);
    values.push_back(value);
  }
}

void GraphEditor::abandon(BlockId block) {
  List<Edge>& successors = function().blocks[block].successors;
  for (const Edge& edge : successors) disconnect(edge);
  successors.truncate(0);
}

void GraphEditor::speculate(BlockId from) {
  List<InstId>& insts = function().blocks[from].insts;
  for (const InstId id : insts.span().first(insts.size() - 1)) keep(id);
  removeFirst(from, insts.size() - 1);
}

void GraphEditor::enterForDebug(BlockId from) {
  if (!function().debug) return;
  replay_.begin(function(), debugIndex_);
  replay_.enter(from, /*moves=*/true);
}

void GraphEditor::moveForDebug(InstId id) {
  replay_.reach(id, block());
  if (function().debug->pointOf(id)) function().debug->relocate(id);
}

void GraphEditor::absorbSuccessor(BlockId into) {
  Function& edited = function();
  const BlockId absorbed = edited.blocks[into].successors[0].block;
  erase(takeTerminator(into));
  enterForDebug(absorbed);
  const Block old = std::exchange(edited.blocks[absorbed], {});
  for (const InstId id : old.insts) {
    // An alias would take a search for its uses.
    if (Inst& inst = edited.insts[id]; inst.opcode == G_PHI)
      inst.opcode = edited.values[inst.def()].opcode = COPY;
    if (edited.debug) moveForDebug(id);
    keep(id);
  }
  edited.blocks[into].isCold |= old.isCold;
  edited.blocks[into].successors = old.successors;
  for (const Edge& edge : old.successors)
    edited.blocks[edge.block].predecessors[edge.peer].block = into;
  edited.noteChangedEdges();
}

/// Each original becomes a variable, which its own block and those with its copies write.
void GraphEditor::updateSsa() {
  Function& edited = function();
  for (Copy& copy : copies_) copy.host = renumbered(copy.host);
  std::ranges::sort(copies_, {},
                    [](const Copy& copy) { return std::pair(copy.host, copy.original); });
  SsaEditor::begin(edited);
  originals_.assign(edited.values.size());
  for (const Copy& copy : copies_) {
    Original& original = originals_[copy.original];
    if (!original.variable) original.variable = addVariable(typeOf(copy.original));
  }

  auto next = copies_.begin();
  for (const BlockId id : edited.blocks.ids()) {
    setBlock(id);
    for (const InstId each : edited.blocks[id].insts) {
      const Inst inst = edited.insts[each];
      if (inst.opcode != G_PHI) {
        for (Operand& input : inst.inputs()) updateUse(input);
      }
      for (const Operand def : inst.defs()) {
        Original& original = originals_[def.value()];
        if (!original.variable) continue;
        original.home = id;
        write(original.variable, def.value());
      }
    }
    for (; next != copies_.end() && next->host == id; ++next)
      write(originals_[next->original].variable, next->copy);
    for (const Edge& edge : edited.blocks[id].successors) {
      for (const InstId phi : edited.phisOf(edge.block))
        updateUse(edited.insts[phi].input(edge.peer));
    }
  }
  if (edited.debug) {
    for (DebugValue& value : edited.debug->values) {
      if (!value.place.isValue()) continue;
      const Original& original = originals_[value.place.value()];
      if (original.variable && original.home != value.block) value.place = {};
    }
  }
  SsaEditor::finish();
}

void GraphEditor::updateUse(Operand& input) {
  if (!input.isValue()) return;
  const Original original = originals_[input.value()];
  if (original.variable && original.home != block()) setInput(input, read(original.variable));
}

}  // namespace lathe::mir
