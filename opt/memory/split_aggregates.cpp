#include "opt/memory/split_aggregates.h"

#include <algorithm>

#include "opt/matchers.h"

namespace lathe::opt {

using namespace mir;

namespace {

constexpr uint32_t kWordBytes = 8;
/// Bytes that are only ever copied go through registers, a word at a time.
constexpr size_t kMostUnaccessedBytes = 64;
/// More than these make a copy dearer than the call or the vector moves that it would be.
constexpr uint32_t kMostCopiedPieces = 32;
constexpr int kMostSpreads = 4;

Type integerOf(uint32_t bytes) { return Type::scalar(8 * bytes); }

bool isCopy(Opcode opcode) { return opcode == G_MEMCPY || opcode == G_MEMMOVE; }

/// The same bytes in memory as another type of as many.
Value recast(Builder& builder, Type type, Value value) {
  const Type given = builder.typeOf(value);
  if (given == type) return value;
  if (given.bits() % 8 != 0) value = builder.cast(G_ZEXT, integerOf(given.bytes()), value);
  if (type.bits() % 8 == 0) return builder.castBits(type, value);
  return builder.cast(G_TRUNC, type, builder.castBits(integerOf(type.bytes()), value));
}

}  // namespace

AggregateSplitting::Outcome AggregateSplitting::run(Function& function) {
  editor_.begin(function);
  if (function.slots.empty() || !survey()) return {};
  const bool holdsAddress = std::ranges::any_of(
      aggregates_, [](const Aggregate& each) { return !each.isRefused && each.holdsAddress; });
  split();
  return {true, holdsAddress};
}

void AggregateSplitting::split() {
  Function& function = editor_.function();
  outlineAccesses();
  pieces_.clear();
  for (const SlotId slot : aggregates_.ids()) {
    if (isCandidate(slot)) choosePieces(slot);
  }
  for (const TypedAccess& access : accesses_) chooseType(access);

  bool splits = false;
  for (const SlotId slot : aggregates_.ids()) {
    if (!isCandidate(slot)) continue;
    splits = true;
    for (Piece& piece : piecesIn({slot, 0, kLargestSlot})) {
      if (!piece.type) piece.type = integerOf(piece.size);
      const Align natural(std::bit_ceil(piece.size));
      piece.slot =
          function.slots.add({piece.size, std::min(natural, function.machine().largestSlotAlign)});
    }
  }
  if (!splits) return;
  for (const BlockId block : blocks_) editor_.rewrite(block, [&](InstId id) { rewrite(id); });
  editor_.commit();
}

AggregateSplitting::Range AggregateSplitting::rangeOf(Value address, uint64_t size) const {
  if (opcodeOf(function(), address) != G_FRAME_INDEX) return {};
  const Inst leaf = function().defOf(address);
  const SlotId slot = leaf.input(0).slot();
  const auto offset = static_cast<uint64_t>(int64_t{leaf.input(1).imm()});
  const uint64_t limit = function().slots[slot].size;
  if (limit > kLargestSlot || size == 0 || offset > limit || size > limit - offset) return {};
  return {slot, static_cast<uint32_t>(offset), static_cast<uint32_t>(size)};
}

/// False if no slot is only accessed, which it is if its accesses are as many as its uses.
bool AggregateSplitting::survey() {
  aggregates_.assign(function().slots.size());
  accesses_.clear();
  copies_.clear();
  blocks_.clear();
  for (const BlockId block : function().blocks.ids()) {
    bool namesSlot = false;
    values_.clear();
    for (const InstId id : function().blocks[block].insts) namesSlot |= surveyInst(id);
    if (namesSlot) blocks_.push_back(block);
    if (!values_.empty())
      editor_.removeIf(block,
                       [&](InstId id) { return function().insts[id].opcode == G_IMPLICIT_DEF; });
  }
  editor_.commit();
  for (const ValueInfo& value : function().values) {
    if (value.opcode == G_FRAME_INDEX)
      aggregates_[function().insts[value.def].input(0).slot()].otherUses += value.uses;
  }
  outlines_.clear();
  for (const SlotId id : aggregates_.ids()) {
    Aggregate& aggregate = aggregates_[id];
    const StackSlot& slot = function().slots[id];
    aggregate.isRefused |=
        aggregate.otherUses != 0 || slot.size > kLargestSlot || slot.kind != StackSlot::Kind::Local;
    aggregate.outline = outlines_.size();
    if (!aggregate.isRefused) outlines_.emplace_back();
  }
  return !outlines_.empty();
}

/// True if it names a slot.
[[gnu::always_inline]] inline bool AggregateSplitting::surveyInst(InstId id) {
  const Inst inst = function().insts[id];
  const auto note = [&](Operand address, uint64_t size) {
    const Range range = rangeOf(editor_.resolve(address.value()), size);
    if (range.slot) --aggregates_[range.slot].otherUses;
    return range;
  };
  switch (inst.opcode) {
    case G_PTR_ADD: {
      // Promoting the slot that held an address leaves its sums unfolded.
      const Value base = editor_.resolve(inst.use(0));
      if (opcodeOf(function(), base) != G_FRAME_INDEX) return false;
      const std::optional<int64_t> offset = function().constantOf(inst.use(1));
      if (const Value folded = offset ? editor_.foldPointerAdd(base, *offset) : Value()) {
        values_.push_back(folded);
        editor_.replace(inst.def(), folded);
        editor_.erase(id);
      }
      return false;
    }
    case G_LOAD:
    case G_STORE: {
      if (!inst.access().isPlain()) return false;
      const Type type = function().typeOf(inst.first[0].value());
      const Range range = note(inst.first[1], type.bytes());
      if (!range.slot) return false;
      aggregates_[range.slot].isRefused |= type.isVector() && type.elementBits() % 8 != 0;
      aggregates_[range.slot].holdsAddress |=
          opcodeOf(function(), editor_.resolve(inst.first[0].value())) == G_FRAME_INDEX;
      accesses_.push_back({range, type});
      return true;
    }
    case G_MEMCPY:
    case G_MEMMOVE:
    case G_MEMSET: {
      const uint64_t size = function().constantOf(inst.use(2)).value_or(0);
      if (!inst.access().isPlain() || (!isCopy(inst.opcode) && !function().isConstant(inst.use(1))))
        return false;
      const Copy copy = {note(inst.input(0), size), note(inst.input(1), size)};
      if (!copy.to.slot && !copy.from.slot) return false;
      copies_.push_back(copy);
      return true;
    }
    case G_LIFETIME_START:
    case G_LIFETIME_END: return true;
    default: return false;
  }
}

void AggregateSplitting::outlineAccesses() {
  const auto mark = [&](Range range, Bytes Outline::* bytes) {
    if (!isCandidate(range.slot)) return;
    Outline& outline = outlineOf(range.slot);
    outline.cuts.set(range.offset).set(range.offset + range.size);
    for (uint32_t at = range.offset; at < range.offset + range.size; ++at)
      (outline.*bytes)[at] = true;
    aggregates_[range.slot].isCopied |= bytes == &Outline::copied;
  };
  for (const TypedAccess& access : accesses_) mark(access.range, &Outline::accessed);
  for (const auto [to, from] : copies_) {
    mark(to, &Outline::copied);
    mark(from, &Outline::copied);
  }
  std::erase_if(copies_, [&](Copy copy) {
    return !isCandidate(copy.to.slot) || !isCandidate(copy.from.slot);
  });
  // A chain of copies mostly runs with the code, so it takes one sweep each way.
  for (int sweep = 0, quiet = 0; sweep < kMostSpreads && quiet == 0; ++sweep) {
    quiet = 1;
    for (const auto [to, from] : copies_) {
      if (spreadCuts(from, to)) quiet = 0;
      if (spreadCuts(to, from)) quiet = 0;
    }
    std::ranges::reverse(copies_);
  }
}

bool AggregateSplitting::spreadCuts(Range from, Range to) {
  const Outline& source = outlineOf(from.slot);
  Outline& target = outlineOf(to.slot);
  bool hasChanged = false;
  for (uint32_t at = 0; at < from.size; ++at) {
    for (const auto bytes : {&Outline::cuts, &Outline::accessed}) {
      if (!(source.*bytes)[from.offset + at] || (target.*bytes)[to.offset + at]) continue;
      (target.*bytes)[to.offset + at] = true;
      hasChanged = true;
    }
  }
  return hasChanged;
}

void AggregateSplitting::choosePieces(SlotId slot) {
  Aggregate& aggregate = aggregates_[slot];
  const Outline& outline = outlineOf(slot);
  const auto size = static_cast<uint32_t>(function().slots[slot].size);
  aggregate.firstPiece = pieces_.size();
  for (uint32_t offset = 0, end = 0; offset < size; offset = end) {
    for (end = offset + 1; end < size && !outline.cuts[end];) ++end;
    if (outline.accessed[offset]) {
      pieces_.push_back({offset, end - offset});
    } else if (outline.copied[offset]) {
      // The largest aligned word that fits.
      end = offset + std::min<uint32_t>(std::bit_floor(end - offset),
                                        Align(kWordBytes).atOffset(offset).bytes());
      pieces_.push_back({offset, end - offset});
    }
  }
  aggregate.pieceCount = pieces_.size() - aggregate.firstPiece;
  // One piece that is never copied is a slot that promotion has turned down already.
  aggregate.isRefused =
      aggregate.isCopied ? aggregate.pieceCount > kMostCopiedPieces ||
                               (outline.copied & ~outline.accessed).count() > kMostUnaccessedBytes
                         : aggregate.pieceCount <= 1;
}

std::span<AggregateSplitting::Piece> AggregateSplitting::piecesIn(Range range) {
  const Aggregate& aggregate = aggregates_[range.slot];
  const auto all = std::span(pieces_).subspan(aggregate.firstPiece, aggregate.pieceCount);
  const auto first = std::ranges::partition_point(
      all, [&](const Piece& piece) { return piece.offset + piece.size <= range.offset; });
  return {first, std::find_if(first, all.end(), [&](const Piece& piece) {
            return piece.offset >= range.offset + range.size;
          })};
}

void AggregateSplitting::chooseType(const TypedAccess& access) {
  if (!isCandidate(access.range.slot)) return;
  const std::span<Piece> pieces = piecesIn(access.range);
  if (pieces.size() > 1) {
    // Memory takes a vector register apart, or puts one together, faster than shifts do.
    const unsigned widest = access.type.isVector() ? 64 : 128;
    aggregates_[access.range.slot].isRefused = access.type.bits() > widest;
    return;
  }
  // An integer can stand for any type, but hides a pointer from alias analysis.
  if (!pieces[0].type && !access.type.isScalar()) pieces[0].type = access.type;
}

void AggregateSplitting::rewrite(InstId id) {
  const Inst inst = function().insts[id];
  editor_.forwardInputs(inst);
  if (inst.opcode == G_LOAD || inst.opcode == G_STORE) {
    const Value value = inst.first[0].value();
    const Range range = rangeOf(inst.first[1].value(), function().typeOf(value).bytes());
    if (!isCandidate(range.slot)) return editor_.keep(id);
    inst.opcode == G_LOAD ? editor_.replace(value, read(range, function().typeOf(value)))
                          : write(range, value);
  } else if (infoOf(inst.opcode).shape == Shape::Lifetime) {
    const SlotId slot = inst.input(0).slot();
    if (!isCandidate(slot)) return editor_.keep(id);
    // Or a piece that only some paths write would be carried round the loop that declares it.
    if (inst.opcode == G_LIFETIME_START && function().blocks[editor_.block()].loop) {
      for (const Piece& piece : piecesIn({slot, 0, kLargestSlot}))
        store(piece, editor_.undefined(piece.type));
    }
  } else if (isCopy(inst.opcode) ? !rewriteCopy(inst)
                                 : inst.opcode != G_MEMSET || !rewriteFill(inst)) {
    return editor_.keep(id);
  }
  editor_.erase(id);
}

bool AggregateSplitting::rewriteCopy(Inst copy) {
  const uint64_t size = function().constantOf(copy.use(2)).value_or(0);
  const Range to = rangeOf(copy.use(0), size);
  const Range from = rangeOf(copy.use(1), size);
  if (!isCandidate(to.slot) && !isCandidate(from.slot)) return false;
  const Range guide = isCandidate(to.slot) ? to : from;
  const std::span<const Piece> pieces = piecesIn(guide);
  // The two may be one slot, so all is read first.
  values_.clear();
  for (const Piece& piece : pieces) {
    const uint32_t at = piece.offset - guide.offset;
    values_.push_back(isCandidate(from.slot)
                          ? read({from.slot, from.offset + at, piece.size}, piece.type)
                          : editor_.load(piece.type, editor_.pointerAdd(copy.use(1), at),
                                         copy.access().atOffset(at)));
  }
  for (size_t index = 0; index < pieces.size(); ++index) {
    const uint32_t at = pieces[index].offset - guide.offset;
    if (isCandidate(to.slot)) {
      store(pieces[index], values_[index]);
    } else {
      editor_.store(values_[index], editor_.pointerAdd(copy.use(0), at),
                    copy.access().atOffset(at));
    }
  }
  return true;
}

bool AggregateSplitting::rewriteFill(Inst fill) {
  const Range range = rangeOf(fill.use(0), function().constantOf(fill.use(2)).value_or(0));
  if (!isCandidate(range.slot)) return false;
  std::array<uint64_t, kLargestSlot / kWordBytes> words;
  words.fill((*function().constantOf(fill.use(1)) & 0xff) * uint64_t{0x0101010101010101});
  for (const Piece& piece : piecesIn(range)) {
    const Type lane = piece.type.element();
    const Value bits = function().constant(Type::scalar(lane.bits()), words);
    store(piece, editor_.splat(piece.type, editor_.castBits(lane, bits)));
  }
  return true;
}

/// Only a copy whose cuts have not spread all the way reads a part of a piece.
Value AggregateSplitting::read(Range range, Type type) {
  const std::span<const Piece> pieces = piecesIn(range);
  if (pieces.size() == 1 && pieces[0].size == range.size)
    return recast(editor_, type, load(pieces[0]));
  const auto isLane = [&](const Piece& piece) { return 8 * piece.size == type.elementBits(); };
  if (type.isVector() && type.bits() <= 64 && pieces.size() == type.lanes() &&
      pieces[0].offset == range.offset && std::ranges::all_of(pieces, isLane)) {
    std::array<Value, kWordBytes> lanes;
    for (size_t at = 0; at < pieces.size(); ++at)
      lanes[at] = recast(editor_, type.element(), load(pieces[at]));
    return editor_.merge(type, std::span(lanes).first(pieces.size()));
  }
  const Type whole = integerOf(range.size);
  Value result = editor_.constant(whole, 0);
  for (const Piece& piece : pieces) {
    const int64_t shift = 8 * (int64_t{piece.offset} - range.offset);
    // In memory, poison stays within its own bytes.
    Value bits = editor_.unary(G_FREEZE, recast(editor_, integerOf(piece.size), load(piece)));
    bits =
        editor_.resize(G_ZEXT, whole, editor_.binary(G_LSHR, bits, std::max<int64_t>(-shift, 0)));
    result = editor_.binary(G_OR, result, editor_.binary(G_SHL, bits, std::max<int64_t>(shift, 0)));
  }
  return recast(editor_, type, result);
}

void AggregateSplitting::write(Range range, Value value) {
  const std::span<const Piece> pieces = piecesIn(range);
  if (pieces.size() == 1) return store(pieces[0], value);
  const Type type = editor_.typeOf(value);
  const auto isLane = [&](const Piece& piece) { return 8 * piece.size == type.elementBits(); };
  if (type.isVector() && std::ranges::all_of(pieces, isLane)) {
    for (size_t at = 0; at < pieces.size(); ++at) {
      const Value lane = editor_.constant(s64, static_cast<int64_t>(at));
      store(pieces[at], editor_.emit(G_EXTRACT_VECTOR_ELT, type.element(), {value, lane}));
    }
    return;
  }
  const Value whole = recast(editor_, integerOf(range.size), value);
  for (const Piece& piece : pieces) {
    const Value bits = editor_.binary(G_LSHR, whole, 8 * int64_t{piece.offset - range.offset});
    store(piece, editor_.cast(G_TRUNC, integerOf(piece.size), bits));
  }
}

Value AggregateSplitting::load(const Piece& piece) {
  return editor_.load(piece.type, function().addressOf(piece.slot),
                      {function().slots[piece.slot].align});
}

void AggregateSplitting::store(const Piece& piece, Value value) {
  value = recast(editor_, piece.type, value);
  editor_.store(value, function().addressOf(piece.slot), {function().slots[piece.slot].align});
}

}  // namespace lathe::opt
