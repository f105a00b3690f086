#include "isel/amdgpu/select/tuples.h"

#include <algorithm>
#include <ranges>

#include "isel/amdgpu/machine.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

constexpr size_t kSequencesCompared = 32;

bool isPseudo(Inst inst) {
  return isGeneric(inst.opcode) || encodingOf(inst.opcode).format == Format::Pseudo;
}

/// Whether the input can name some registers within a tuple.
bool takesPart(Inst inst, const Operand& input) {
  if (input.constraint() == Constraint::Part) return true;
  const bool isTied = inst.defCount > 0 && inst.first[0].constraint() == Constraint::Tied &&
                      &input == inst.first + inst.first[0].tiedTo();
  return !isPseudo(inst) && !isTied && input.constraint() == Constraint::Register;
}

}  // namespace

void TupleCoalescer::run(Function& function) {
  editor_.begin(function);
  views_.assign(function.values.size());
  tuples_.assign(function.values.size());
  pieces_.clear();
  for (const BlockId block : function.blocks.ids()) findViews(block);
  for (const Block& block : function.blocks) {
    for (const InstId id : block.insts) noteUses(function.insts[id]);
  }
  for (const BlockId block : function.blocks.ids()) rewrite(block);
}

unsigned TupleCoalescer::unitsOf(Value value) const {
  return (function().typeOf(value).bits() + 31) / 32;
}

/// An instruction on the halves of pairs counts on their alignment, so it keeps them whole.
std::pair<TupleCoalescer::View, unsigned> TupleCoalescer::readBy(Inst inst,
                                                                 const Operand& input) const {
  View view = viewOf(input.value());
  if (input.constraint() != Constraint::Part || isPseudo(inst))
    return {view, unitsOf(input.value())};
  view.first += input.firstUnit();
  return {view, 1};
}

void TupleCoalescer::findViews(BlockId block) {
  sequences_.clear();
  for (const InstId id : editor_.takeInsts(block)) {
    const Inst inst = function().insts[id];
    View view;
    if (inst.opcode == REG_SEQUENCE) {
      view = viewOfSequence(inst);
      if (!view.root) sequences_.push_back(inst);
    } else if ((inst.opcode == EXTRACT_SUBREG || inst.opcode == COPY) &&
               !function().values[inst.use(0)].isRematerializable) {
      view = viewOf(inst.use(0));
      if (inst.opcode == EXTRACT_SUBREG) view.first += inst.input(1).imm();
    }
    if (!view.root) {
      editor_.keep(id);
      continue;
    }
    views_[inst.def()] = view;
  }
}

/// None unless its parts lie like this in some tuple already.
TupleCoalescer::View TupleCoalescer::viewOfSequence(Inst sequence) const {
  const View start = viewOf(sequence.use(0));
  View next = start;
  const bool isInOrder = std::ranges::all_of(sequence.inputs(), [&](Operand part) {
    const bool follows = viewOf(part.value()) == next;
    next.first += unitsOf(part.value());
    return follows;
  });
  if (isInOrder && start.first % unitsOf(sequence.def()) == 0) return start;

  const auto isSamePart = [&](Operand lhs, Operand rhs) {
    return viewOf(lhs.value()) == viewOf(rhs.value()) &&
           unitsOf(lhs.value()) == unitsOf(rhs.value());
  };
  for (const Inst earlier :
       sequences_ | std::views::reverse | std::views::take(kSequencesCompared)) {
    if (std::ranges::equal(earlier.inputs(), sequence.inputs(), isSamePart)) return {earlier.def()};
  }
  return {};
}

void TupleCoalescer::noteUses(Inst inst) {
  for (const Operand& input : inst.inputs()) {
    if (!input.isValue()) continue;
    const auto [view, units] = readBy(inst, input);
    Tuple& tuple = tuples_[view.root];
    tuple.used |= lowBits(units) << view.first;
    tuple.joined |= (lowBits(units) - 1) << view.first;
    tuple.needsParts |= !takesPart(inst, input);
  }
}

void TupleCoalescer::rewrite(BlockId block) {
  const std::span<const InstId> phis = function().phisOf(block);
  const std::span<const InstId> insts = editor_.takeInsts(block, phis.size());
  for (const InstId id : phis) split(function().insts[id].def());
  for (const InstId id : insts) {
    const Inst inst = function().insts[id];
    if (id == insts.back()) {
      for (const Edge& edge : function().blocks[block].successors) {
        for (const InstId phi : function().phisOf(edge.block))
          rewriteInput(function().insts[phi], function().insts[phi].input(edge.peer));
      }
    }
    for (Operand& input : inst.inputs()) rewriteInput(inst, input);
    editor_.keep(id);
    for (const Operand def : inst.defs()) {
      if (def.isValue()) split(def.value());
    }
  }
}

void TupleCoalescer::rewriteInput(Inst inst, Operand& input) {
  if (!input.isValue()) return;
  const auto [view, units] = readBy(inst, input);
  const uint32_t firstPiece = tuples_[view.root].firstPiece;
  const View piece = firstPiece == UINT32_MAX ? View{view.root} : pieces_[firstPiece + view.first];
  const bool isPart = input.constraint() == Constraint::Part;
  const unsigned first =
      view.first - piece.first + (isPart && isPseudo(inst) ? input.firstUnit() : 0);
  if (unitsOf(piece.root) == (isPart ? 1 : units)) {
    input = isPart ? piece.root : input.withValue(piece.root);
  } else if (takesPart(inst, input)) {
    input = Operand::constrained(piece.root, Constraint::Part, first);
  } else {
    const Value copy =
        function().addValue(function().typeOf(input.value()), function().values[piece.root].bank);
    editor_.emitInst(EXTRACT_SUBREG, 1, std::array<Operand, 3>{copy, piece.root, imm(first)});
    input = input.withValue(copy);
  }
}

void TupleCoalescer::split(Value tuple) {
  const unsigned units = unitsOf(tuple);
  Tuple& facts = tuples_[tuple];
  const bool staysWhole = facts.joined == lowBits(units) - 1 || facts.used == 0 ||
                          (units == 2 && facts.used == 3 && !facts.needsParts);
  if (staysWhole) return;
  facts.firstPiece = pieces_.size();
  Vector<Operand> operands;
  for (unsigned first = 0; first < units;) {
    const unsigned count = 1 + std::countr_one(uint64_t{facts.joined} >> (first + 1));
    const Value piece =
        function().addValue(Type::scalar(32 * count), function().values[tuple].bank);
    if ((facts.used >> first & 1) != 0)
      operands.push_back(Operand::constrained(piece, Constraint::Part, first));
    pieces_.insert(pieces_.end(), count, {piece, static_cast<uint8_t>(first)});
    first += count;
  }
  operands.push_back(tuple);
  editor_.emitInst(Split, operands.size() - 1, operands);
}

}  // namespace lathe::amdgpu
