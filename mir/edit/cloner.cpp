#include "mir/edit/cloner.h"

namespace lathe::mir {

void Cloner::forget() {
  for (const Value value : mappedValues_) values_[value] = {};
  for (const BlockId block : mappedBlocks_) blocks_[block] = {};
  mappedValues_.clear();
  mappedBlocks_.clear();
}

void Cloner::begin() {
  forget();
  source_ = &function();
  firstSlot_ = 0;
  hasDebug_ = function().debug != nullptr;
  if (hasDebug_) replay_.begin(function(), editor_.debugIndex());
}

void Cloner::begin(const Function& source, DebugPoint call) {
  forget();
  assert(source.librarySymbols().empty());
  source_ = &source;
  firstSlot_ = function().slots.size();
  for (const StackSlot& slot : source.slots) function().slots.add(slot);
  hasDebug_ = source.debug && function().debug;
  if (!hasDebug_) return;
  foreignIndex_.clear();
  replay_.begin(source, function(), foreignIndex_, call);
}

void Cloner::map(BlockId original, BlockId copy) {
  if (!blocks_.contains(original)) blocks_.resize(source_->blocks.size());
  blocks_[original] = copy;
  mappedBlocks_.push_back(original);
}

void Cloner::reach(InstId id) {
  replay_.reach(id, editor_.block(), [&](Operand place) -> Operand {
    if (!place.isValue()) return copyOperand(place);
    const bool isMapped = values_.contains(place.value()) && values_[place.value()];
    return isMapped ? values_[place.value()] : isForeign() ? Operand() : place;
  });
}

Value Cloner::copyRematerializable(Value original) {
  assert(source_->values[original].isRematerializable);
  const Inst def = source_->defOf(original);
  const Type type = source_->typeOf(original);
  Value copied;
  if (const std::optional<int64_t> number = source_->constantOf(original)) {
    copied = function().constant(type, *number, def.opcode);
  } else if (def.opcode == G_FRAME_INDEX) {
    copied = function().addressOf(copyOf(def.input(0).slot()), def.input(1).imm(), type);
  } else if (def.opcode == G_GLOBAL_VALUE) {
    copied = function().addressOf(def.input(0).symbol(), def.input(1).imm(), type);
  } else {
    std::vector<Operand> inputs;
    for (const Operand input : def.inputs()) inputs.push_back(copyOperand(input));
    copied = function().addRematerializable(def.opcode, type, inputs);
  }
  map(original, copied);
  return copied;
}

[[gnu::always_inline]] inline Operand Cloner::copyOperand(Operand original) {
  if (original.isValue()) return copyOf(original.value());
  if (!isForeign()) return original;
  switch (original.kind()) {
    case OperandKind::Slot: return copyOf(original.slot());
    case OperandKind::Literal: return function().addLiteral(source_->literals[original.literal()]);
    case OperandKind::Asm: return function().adoptInlineAsm(*source_, original.inlineAsm());
    default: return original;
  }
}

void Cloner::openBlocks(BlockId first, BlockId last, float scale) {
  const BlockId current = editor_.block();
  for (const BlockId original : IndexRange<BlockId>(first.index(), last.index() + 1)) {
    editor_.setBlock(editor_.addBlock(scale * source_->blocks[original].frequency));
    map(original, editor_.block());
    const Block block = source_->blocks[original];
    function().blocks[editor_.block()].insts.reserve(function().arena(), block.insts.size());
    for (const InstId id : source_->phisOf(original)) {
      const Value result = source_->insts[id].def();
      const InstId phi = editor_.addPhi(source_->typeOf(result), block.predecessors.size());
      map(result, function().insts[phi].def());
    }
  }
  editor_.setBlock(current);
}

void Cloner::copy(Inst original) {
  // So that the address of a part of a slot is a leaf again, which the next passes look for.
  if (original.opcode == G_PTR_ADD)
    return map(original.def(),
               editor_.pointerAdd(copyOf(original.use(0)), copyOf(original.use(1))));

  Function& target = function();
  const InstId id = target.allocateInst(original.opcode, original.defCount, original.operandCount,
                                        original.variant);
  Operand* const operands = target.insts[id].first;
  for (uint32_t at = original.defCount; at < original.operandCount; ++at)
    std::construct_at(operands + at, copyOperand(original.first[at]));
  for (uint32_t at = 0; at < original.defCount; ++at) {
    const Value result = target.addValue(source_->typeOf(original.def(at)));
    std::construct_at(operands + at, result);
    map(original.def(at), result);
  }
  target.link(id);
  editor_.keep(id);
}

void Cloner::noteCopy(Value original) {
  // What it maps to may have copies of its own, and then this use of it must be mended too.
  editor_.noteCopy(original, editor_.unary(COPY, copyOf(original)), editor_.block());
}

void Cloner::copyEdge(Edge original) {
  const BlockId to = copyOf(original.block);
  function().addEdge(editor_.block(), to, original.probability);
  const std::span<const InstId> phis = function().phisOf(to);
  for (size_t at = 0; at < phis.size(); ++at) {
    const Inst model = source_->insts[source_->blocks[original.block].insts[at]];
    editor_.addPhiInput(phis[at], copyOf(model.use(original.peer)));
  }
}

}  // namespace lathe::mir
