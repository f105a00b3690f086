#include "mir/edit/editor.h"

#include <algorithm>
#include <limits>

#include "mir/debug_info.h"
#include "support/error.h"

namespace lathe::mir {

void Editor::begin(Function& function) {
  static_cast<Builder&>(*this) = Builder(function, Function::kEntry);
  for (const Value old : aliased_) aliases_[old] = {};
  aliased_.clear();
  inserts_.clear();
  phiCopies_.clear();
  lostPredecessors_.clear();
  splits_.clear();
  hasErased_ = false;
}

void Editor::commit() {
  if (!inserts_.empty()) commitInserts();
  if (!phiCopies_.empty() || !lostPredecessors_.empty()) commitEdges();
  if (!aliased_.empty()) commitAliases();
  if (function().debug) commitDebugValues();
  const BlockId current = block();
  begin(function());
  setBlock(current);
}

void Editor::replace(Value old, Value replacement) {
  if (!aliases_.contains(old)) [[unlikely]]
    aliases_.resize(function().values.size());
  aliased_.push_back(old);
  aliases_[old] = replacement;
}

Value Editor::resolveAlias(Value value) {
  Value last = aliases_[value];
  if (!isAlias(last)) [[likely]]
    return last;
  for (size_t steps = 0; isAlias(last); last = aliases_[last]) {
    if (++steps > aliased_.size()) fail("a value is defined as itself");
  }
  while (value != last) value = std::exchange(aliases_[value], last);
  return last;
}

void Editor::erase(InstId id) {
  const Inst inst = std::exchange(function().insts[id], {});
  release(inst);
  for (const Operand def : inst.defs()) {
    ValueInfo& info = function().values[def.value()];
    if (info.def == id) info = {.type = info.type, .uses = info.uses, .bank = info.bank};
  }
  hasErased_ = true;
}

std::span<const InstId> Editor::takeInsts(BlockId from, size_t first) {
  constexpr size_t kRoomToGrow = 4;
  List<InstId>& insts = function().blocks[from].insts;
  const std::span<const InstId> old = std::exchange(insts, {}).span();
  insts.reserve(function().arena(), old.size() + old.size() / 2 + kRoomToGrow);
  setBlock(from);
  for (const InstId id : old.first(first)) keep(id);
  return old.subspan(first);
}

std::span<const InstId> Editor::takeLatest(size_t first, Arena& scratch) const {
  List<InstId>& insts = function().blocks[block()].insts;
  const std::span<const InstId> latest = scratch.copy<InstId>(insts.span().subspan(first));
  insts.truncate(first);
  return latest;
}

InstId Editor::takeTerminator(BlockId from) {
  List<InstId>& insts = function().blocks[from].insts;
  const InstId terminator = insts.back();
  insts.truncate(insts.size() - 1);
  setBlock(from);
  return terminator;
}

void Editor::locateLike(InstId id) const { function().debug->locateLike(id); }

void Editor::noteSplit(BlockId original, InstId at) {
  const PointId point = function().debug->pointOf(at);
  splits_.push_back({original, point ? point.index() : 0, block()});
}

void Editor::adoptSuccessors(List<Edge> successors) const {
  function().blocks[block()].successors = successors;
  for (const Edge& edge : successors)
    function().blocks[edge.block].predecessors[edge.peer].block = block();
  if (function().debug) function().debug->locate({});
}

BlockId Editor::splitEdge(BlockId from, uint32_t successor) {
  Function& edited = function();
  const BlockId middle = addBlock();
  Edge& out = edited.blocks[from].successors[successor];
  Block& block = edited.blocks[middle];
  block.frequency =
      std::max(edited.blocks[from].frequency * (out.probability != 0 ? out.probability : 1),
               std::numeric_limits<float>::min());
  block.predecessors.append(edited.arena(), {from, successor});
  block.successors.append(edited.arena(), {out.block, out.peer, 1});
  edited.blocks[out.block].predecessors[out.peer] = {middle, 0};
  out = {middle, 0, out.probability};
  return middle;
}

void Editor::removePredecessor(BlockId of, uint32_t at) {
  function().blocks[of].predecessors[at].block = {};
  lostPredecessors_.push_back(of);
  function().noteChangedEdges();
}

void Editor::removeTerminator(BlockId from) {
  const InstId terminator = takeTerminator(from);
  if (function().debug) locateLike(terminator);
  erase(terminator);
  for (const Edge& edge : std::exchange(function().blocks[from].successors, {}))
    removePredecessor(edge.block, edge.peer);
}

void Editor::copyPhiInputs(Edge added, uint32_t model) {
  phiCopies_.push_back({added.block, added.peer, model});
}

void Editor::growPhi(InstId phi, size_t count) const {
  Inst& inst = function().insts[phi];
  if (inst.inputs().size() >= count) return;
  if (count >= Inst::kMaxOperands) fail("a phi has too many inputs");
  auto* const operands = function().arena().allocate<Operand>(count + 1);
  std::uninitialized_fill(std::uninitialized_copy_n(inst.first, inst.operands().size(), operands),
                          operands + count + 1, Operand());
  inst.first = operands;
  inst.operandCount = count + 1;
}

void Editor::commitInserts() {
  if (!std::ranges::is_sorted(inserts_)) std::ranges::sort(inserts_);
  const BlockId current = block();
  for (auto next = inserts_.begin(); next != inserts_.end();) {
    uint32_t kept = 0;
    const std::span<const InstId> old = takeInsts(next->block);
    for (; next != inserts_.end() && next->block == block(); ++next) {
      while (kept < next->index) keep(old[kept++]);
      keep(next->inst);
    }
    for (const InstId id : old.subspan(kept)) keep(id);
  }
  setBlock(current);
}

void Editor::commitEdges() {
  for (const auto [target, to, model] : phiCopies_) {
    for (const InstId id : function().phisOf(target)) {
      growPhi(id, function().blocks[target].predecessors.size());
      const Inst phi = function().insts[id];
      setInput(phi.input(to), phi.use(model));
    }
  }
  std::ranges::sort(lostPredecessors_);
  const auto end = std::ranges::unique(lostPredecessors_).begin();
  for (const BlockId target : std::span(lostPredecessors_.begin(), end))
    dropRemovedPredecessors(target);
}

void Editor::dropRemovedPredecessors(BlockId of) const {
  List<Edge>& predecessors = function().blocks[of].predecessors;
  for (const InstId id : function().phisOf(of)) {
    Inst& phi = function().insts[id];
    uint32_t kept = 0;
    for (uint32_t at = 0; at < predecessors.size(); ++at) {
      if (predecessors[at].block) {
        phi.input(kept++) = phi.input(at);
      } else if (phi.input(at).isValue()) {
        --function().values[phi.use(at)].uses;
      }
    }
    phi.operandCount = phi.defCount + kept;
  }
  uint32_t kept = 0;
  for (const Edge edge : predecessors) {
    if (!edge.block) continue;
    function().blocks[edge.block].successors[edge.peer].peer = kept;
    predecessors[kept++] = edge;
  }
  predecessors.truncate(kept);
}

/// The flat table also has instructions that were released, so the counts move as wholes.
void Editor::commitAliases() {
  Function& edited = function();
  // Selection leaves the counts behind.
  bool isAnyUsed = edited.stage >= Stage::Select;
  for (const Value old : aliased_) {
    const uint32_t uses = std::exchange(edited.values[old].uses, 0);
    edited.values[resolve(old)].uses += uses;
    isAnyUsed |= uses != 0;
  }
  if (!isAnyUsed) return;
  if (aliases_.size() < edited.values.size()) aliases_.resize(edited.values.size());
  const std::span<const Value> aliases(aliases_.begin(), aliases_.end());
  const auto forward = [&](const Inst& inst) {
    for (Operand& input : inst.inputs()) {
      if (!input.isValue()) continue;
      if (const Value alias = aliases[input.value().index()]) input = input.withValue(alias);
    }
  };
  // Later stages keep instructions outside the blocks. Before them, most of the table has been
  // erased.
  if (edited.stage != Stage::Translate) return void(std::ranges::for_each(edited.insts, forward));
  for (const Block& each : edited.blocks) {
    for (const InstId id : each.insts) forward(edited.insts[id]);
  }
}

void Editor::commitDebugValues() {
  FunctionDebugInfo& debug = *function().debug;
  if (!aliased_.empty() || hasErased_) {
    debug.replaceValues([&](Value value) {
      const Value resolved = resolve(value);
      const ValueInfo& info = function().values[resolved];
      return info.def || info.opcode != G_IMPLICIT_DEF ? resolved : Value();
    });
  }
  std::ranges::sort(splits_);
  for (DebugValue& value :
       std::span(debug.values).first(splits_.empty() ? 0 : debug.values.size())) {
    const auto after = std::ranges::lower_bound(
        splits_, Split{value.block, value.point.index(), Function::kEntry});
    if (after != splits_.begin() && after[-1].original == value.block) value.block = after[-1].rest;
  }
}

}  // namespace lathe::mir
