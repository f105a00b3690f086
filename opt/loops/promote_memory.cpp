#include "opt/loops/promote_memory.h"

#include <algorithm>

#include "opt/matchers.h"

namespace lathe::opt {

using namespace mir;

namespace {

constexpr size_t kMostAccesses = 96;
constexpr size_t kMostExits = 8;
/// Each takes a register.
constexpr size_t kMostPromoted = 8;

/// Of a plain load or store; none for any other instruction.
Type accessedType(const Function& function, Inst inst) {
  const bool isAccess =
      (inst.opcode == G_LOAD || inst.opcode == G_STORE) && inst.access().isPlain();
  return isAccess ? function.typeOf(inst.first[0].value()) : Type();
}

}  // namespace

void MemoryPromotion::run(Function& function, const ModuleFacts& facts) {
  nest_.begin(function, editor_);
  accesses_.begin(function, nest_);
  aliases_.begin(function, facts);
  bool knowsSlots = false;
  bool hasChanged = false;
  for (const LoopId id : function.loops.ids()) {
    const Loop loop = function.loops[id];
    const std::span<const LoopAccesses::Access> writes = accesses_.writesIn(loop);
    if (!loop.isInnermost || !nest_.preheaderOf(id) || accesses_.hasBarrier(loop) ||
        writes.size() + accesses_.readsIn(loop).size() > kMostAccesses) {
      continue;
    }
    promoted_.clear();
    for (const LoopAccesses::Access& write : writes) {
      const Location& location = write.location;
      if (function.insts[write.inst].opcode != G_STORE || promoted_.size() == kMostPromoted ||
          !nest_.isInvariant(id, location.base) || !nest_.isInvariant(id, location.index)) {
        continue;
      }
      if (location.origin == Location::Origin::Slot && !hasChanged &&
          !std::exchange(knowsSlots, true))
        aliases_.findPrivateSlots();
      if (findExits(id) && promotedBy(function.insts[write.inst]) == nullptr) consider(id, write);
    }
    if (promoted_.empty()) continue;
    rewrite(id);
    hasChanged = true;
  }
  editor_.finish();
}

bool MemoryPromotion::findExits(LoopId loop) {
  exits_.clear();
  for (const BlockId block : nest_.blocksOf(loop)) {
    if (!hasPlainEdges(function(), block)) return false;
    const List<Edge>& successors = function().blocks[block].successors;
    for (uint32_t at = 0; at < successors.size(); ++at) {
      if (!function().loops[loop].contains(successors[at].block)) exits_.push_back({block, at});
    }
  }
  return !exits_.empty() && exits_.size() <= kMostExits;
}

void MemoryPromotion::consider(LoopId id, const LoopAccesses::Access& store) {
  const Loop loop = function().loops[id];
  const Inst inst = function().insts[store.inst];
  const WithConstant offset = withConstant(function(), G_PTR_ADD, inst.use(1));
  const Value base = offset ? offset.input : inst.use(1);
  Promoted place = {store.location, accessedType(function(), inst)};
  if (!nest_.isInvariant(id, base) || place.type.elementBits() % 8 != 0) return;

  bool isAlwaysStored = false;
  bool isAlwaysAccessed = false;
  bool isLoaded = false;
  bool isSeenByOthers = accesses_.hasLifetimeMarker(loop);
  for (const bool writes : {true, false}) {
    for (const LoopAccesses::Access& other :
         writes ? accesses_.writesIn(loop) : accesses_.readsIn(loop)) {
      const Inst access = function().insts[other.inst];
      if (other.location != place.location || accessedType(function(), access) != place.type) {
        if (!aliases_.mayAlias(other.location, place.location)) continue;
        if (writes) return;
        isSeenByOthers = true;
        continue;
      }
      isLoaded |= !writes;
      if (!nest_.isAlwaysReached(other.block)) continue;
      isAlwaysAccessed = true;
      isAlwaysStored |= writes;
      place.access = access.access();
    }
  }
  place.sinksStores = !isSeenByOthers && isAlwaysStored;
  if ((!isLoaded && !place.sinksStores) ||
      (!isAlwaysAccessed && !aliases_.isDereferenceable(place.location)))
    return;

  place.variable = editor_.addVariable(place.type);
  place.address = editor_.atEndOf(nest_.preheaderOf(id), [&] {
    const Value address = editor_.pointerAdd(base, offset.number);
    editor_.write(place.variable, editor_.load(place.type, address, place.access));
    return address;
  });
  promoted_.push_back(place);
}

const MemoryPromotion::Promoted* MemoryPromotion::promotedBy(Inst inst) const {
  const Type type = accessedType(function(), inst);
  if (!type) return nullptr;
  const auto found =
      std::ranges::find(promoted_, locateAccess(function(), inst), &Promoted::location);
  return found != promoted_.end() && found->type == type ? &*found : nullptr;
}

void MemoryPromotion::rewrite(LoopId loop) {
  for (const BlockId block : nest_.blocksOf(loop)) {
    editor_.rewrite(block, [&](InstId id) {
      const Inst inst = function().insts[id];
      const Promoted* const place = promotedBy(inst);
      if (place == nullptr) return editor_.keep(id);
      if (inst.opcode == G_LOAD) {
        editor_.replace(inst.def(), editor_.read(place->variable));
      } else {
        editor_.write(place->variable, editor_.resolve(inst.use(0)));
        if (!place->sinksStores) return editor_.keep(id);
      }
      editor_.erase(id);
    });
  }
  if (std::ranges::none_of(promoted_, &Promoted::sinksStores)) return;
  for (const Edge exit : exits_) {
    editor_.setBlock(editor_.splitEdge(exit.block, exit.peer));
    for (const Promoted& place : promoted_) {
      if (place.sinksStores)
        editor_.store(editor_.read(place.variable), place.address, place.access);
    }
    editor_.emitEffect(G_BR, {});
  }
}

}  // namespace lathe::opt
