// The Simplifier's part for loads, stores, copies and calls.
#include "mir/builtins.h"
#include "opt/memory/constant_data.h"
#include "opt/simplify/simplify.h"

namespace lathe::opt {

using namespace mir;

namespace {

constexpr uint64_t kWordBytes = 8;

/// Memory has bits between those of other types, of which a value says nothing.
bool fillsItsBytes(Type type) { return type.elementBits() % 8 == 0; }

/// `zext(load) << shift`.
struct LoadedField {
  Inst load;
  int64_t shift = 0;
  bool isFrozen = false;
};

std::optional<LoadedField> asLoadedField(const Function& function, Value value) {
  const WithConstant shifted = withConstant(function, G_SHL, value);
  const Value wide = shifted ? shifted.input : value;
  if (opcodeOf(function, wide) != G_ZEXT) return std::nullopt;
  Value loaded = function.defOf(wide).use(0);
  const bool isFrozen = opcodeOf(function, loaded) == G_FREEZE;
  if (isFrozen) loaded = function.defOf(loaded).use(0);
  if (opcodeOf(function, loaded) != G_LOAD || !function.defOf(loaded).access().isPlain() ||
      !fillsItsBytes(function.typeOf(loaded)) || function.values[value].uses > 1 ||
      !fitsSigned(shifted.number, 7)) {
    return std::nullopt;
  }
  return LoadedField{function.defOf(loaded), shifted.number, isFrozen};
}

}  // namespace

/// A GPU's front end reaches each slot through a flat address.
void Simplifier::uncastSlot(Operand& address) const {
  if (opcodeOf(function(), address.value()) != G_ADDRSPACE_CAST) return;
  const Value slot = function().defOf(address.value()).use(0);
  if (opcodeOf(function(), slot) == G_FRAME_INDEX) editor_.setInput(address, slot);
}

void Simplifier::visitLoad(InstId id, int depth) {
  const Inst load = function().insts[id];
  if (!load.access().isPlain()) return keepEffect(id);
  uncastSlot(load.input(0));
  const Location location = locateAccess(function(), load);
  const size_t first = builtCount();
  Value known = knownContents(location, editor_.typeOf(load.def()));
  if (!known && depth == 0 && opcodeOf(function(), load.use(0)) == G_SELECT)
    known = loadBothWays(load);
  if (known) return replaceBy(id, known, first, depth);
  memory_.noteLoad(location, load.def());
  editor_.keep(id);
}

Value Simplifier::knownContents(const Location& location, Type type) {
  if (location.origin == Location::Origin::Global && !location.base && !location.index) {
    if (const Global* const constant = facts_->constantOf(SymbolId(location.object))) {
      if (const Value folded = foldLoad(editor_, *constant, location.offset, type)) return folded;
    }
  }
  const Value known = memory_.find(location);
  if (!known || editor_.typeOf(known) == type) return known;
  const bool isCastable = fillsItsBytes(type) && fillsItsBytes(editor_.typeOf(known)) &&
                          type.bits() <= Type::kMaxScalarBits;
  return isCastable ? editor_.castBits(type, known) : Value();
}

/// `std::min` chooses between two references, which would keep both values in memory.
Value Simplifier::loadBothWays(Inst load) {
  const Inst choice = function().defOf(load.use(0));
  const Type type = editor_.typeOf(load.def());
  const auto isSafe = [&](Value address) {
    const Location location = locate(function(), address, type.bytes());
    return aliases_.isDereferenceable(location) || memory_.find(location);
  };
  if (!isSafe(choice.use(1)) || !isSafe(choice.use(2))) return {};
  // The address that was not chosen may be less aligned.
  const Value ifTrue = editor_.load(type, choice.use(1), {});
  return editor_.select(choice.use(0), ifTrue, editor_.load(type, choice.use(2), {}));
}

/// `p[0] | p[1] << 8` is one load, if both bytes are still there. Past the end of a slot's
/// lifetime they may be another slot's.
Value Simplifier::joinLoads(Inst either) {
  const Type type = editor_.typeOf(either.def());
  std::optional<LoadedField> low = asLoadedField(function(), either.use(0));
  std::optional<LoadedField> high = low ? asLoadedField(function(), either.use(1)) : std::nullopt;
  if (!high || !isWord(type) || function().machine().isGpu()) return {};
  if (high->shift < low->shift) std::swap(low, high);
  const Location first = locateAccess(function(), low->load);
  const Location second = locateAccess(function(), high->load);
  const auto firstBits = static_cast<int64_t>(8 * first.size);
  const Type joined = Type::scalar(8 * (first.size + second.size));
  if (!first.sharesBaseWith(second) || second.offset != wrappingAdd(first.offset, firstBits / 8) ||
      low->shift < 0 || high->shift != low->shift + firstBits ||
      low->shift + joined.bits() > type.bits() || !memory_.holds(first, low->load.def()) ||
      !memory_.holds(second, high->load.def())) {
    return {};
  }
  Value whole = editor_.load(joined, low->load.use(0), low->load.access());
  if (low->isFrozen || high->isFrozen) whole = editor_.unary(G_FREEZE, whole);
  return editor_.binary(G_SHL, editor_.cast(G_ZEXT, type, whole), low->shift);
}

void Simplifier::visitStore(InstId id) {
  const Inst store = function().insts[id];
  if (!store.access().isPlain()) return keepEffect(id);
  uncastSlot(store.input(1));
  const Value value = store.use(0);
  const Location location = locateAccess(function(), store);
  if (editor_.isUndefined(value) || aliases_.isNeverRead(location) ||
      (fillsItsBytes(editor_.typeOf(value)) && memory_.holds(location, value))) {
    hasChanged_ = true;
    return editor_.erase(id);
  }
  if (const InstId dead = memory_.findOverwritten(location)) {
    // It stays in its block, as nothing, until dead code is removed.
    editor_.erase(dead);
    hasChanged_ = true;
  }
  memory_.noteStore(location, value, id);
  editor_.keep(id);
}

void Simplifier::visitBulkMemory(InstId id, int depth) {
  const Inst inst = function().insts[id];
  if (!inst.access().isPlain()) return keepEffect(id);
  const bool fills = editor_.typeOf(inst.use(1)) == s8;
  uncastSlot(inst.input(0));
  uncastSlot(inst.input(1));
  const auto size = static_cast<uint64_t>(function().constantOf(inst.use(2)).value_or(-1));
  const size_t first = builtCount();
  if (size <= kWordBytes && std::has_single_bit(size) &&
      (!fills || function().isConstant(inst.use(1)))) {
    const Type type = Type::scalar(8 * size);
    const Value value =
        fills ? editor_.binary(G_MUL, editor_.resize(G_ZEXT, type, inst.use(1)), 0x0101010101010101)
              : editor_.load(type, inst.use(1), inst.access());
    editor_.store(value, inst.use(0), inst.access());
  } else if (size != 0 && !aliases_.isNeverRead(locateWrites(function(), inst))) {
    return keepEffect(id);
  }
  editor_.erase(id);
  visitNew(first, depth);
  hasChanged_ = true;
}

void Simplifier::visitCall(InstId id, int depth) {
  const Inst call = function().insts[id];
  const Opcode opcode = builtinCalledBy(function(), call);
  // A square root may have to set errno, which takes a branch. That comes last, as it would get in
  // the way of the other passes.
  if (opcode == kNoOpcode || opcode == G_FSQRT) return keepEffect(id);
  const size_t first = builtCount();
  Value result = call.use(2);
  switch (infoOf(opcode).shape) {
    case Shape::Unary: result = editor_.unary(opcode, call.use(2)); break;
    case Shape::Binary: result = editor_.binary(opcode, call.use(2), call.use(3)); break;
    default: {
      const Value source =
          opcode == G_MEMSET ? editor_.cast(G_TRUNC, s8, call.use(3)) : call.use(3);
      editor_.emitEffect(opcode, {call.use(2), source, call.use(4), Access()});
    }
  }
  if (call.defCount != 0) return replaceBy(id, result, first, depth);
  editor_.erase(id);
  visitNew(first, depth);
  hasChanged_ = true;
}

void Simplifier::keepEffect(InstId id) {
  const Inst inst = function().insts[id];
  const Effects effects = effectsOf(function(), inst);
  // What orders accesses lets another thread, or a handler, read as well.
  const bool onlyWrites = infoOf(inst.opcode).shape == Shape::BulkMemory && !effects.readsMemory &&
                          inst.access().isPlain();
  if (effects.isPinned && !onlyWrites) memory_.noteRead(locateReads(function(), inst));
  if (effects.writesMemory) memory_.noteWrite(locateWrites(function(), inst));
  editor_.keep(id);
}

}  // namespace lathe::opt
