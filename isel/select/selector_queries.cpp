// The part of the Selector that tells a rule about the code around its instruction.
#include <algorithm>

#include "isel/pass.h"
#include "isel/select/casts.h"
#include "isel/select/selector.h"
#include "mir/effects.h"

namespace lathe::isel {

using namespace mir;

bool Selector::isNear(SymbolId symbol) const {
  const Symbol& info = function_->symbolOf(symbol);
  if (!info.isDefined || info.isIndirect) return false;
  // A JIT may resolve a weak definition to another one anywhere in the process.
  if (options_->bindsLocally) return info.linkage != Linkage::Weak;
  return info.isFinal || info.linkage == Linkage::Internal || info.visibility == Visibility::Hidden;
}

bool Selector::isDirectlyCallable(SymbolId symbol) const {
  return options_->bindsLocally || !function_->symbolOf(symbol).isNonLazy || isNear(symbol);
}

bool Selector::hasFixedThreadOffset(SymbolId symbol) const {
  return options_->linksThreadLocals &&
         function_->symbolOf(symbol).threadModel > ThreadModel::Dynamic;
}

std::optional<Inst> Selector::matchLoadAt(InstId user, Value value) const {
  if (opcodeOf(value) != G_LOAD) return std::nullopt;
  const Place load = places_[function_->values[value].def];
  if (load.block != block_ || load.effects != places_[user].effects) return std::nullopt;
  // A load that is not plain counts as a write, so it never gets here.
  return function_->defOf(value);
}

InstId Selector::storeAtHand() const {
  constexpr size_t kFarthest = 4;
  for (size_t at = at_; at-- > at_ - std::min(at_, kFarthest);) {
    const Inst inst = function_->insts[generic_[at]];
    if (inst.opcode == G_STORE && inst.access().isPlain()) return generic_[at];
    if (!effectsOf(*function_, inst).isSpeculatable()) break;
  }
  return {};
}

Value Selector::sameBits(Value value) const {
  for (unsigned step = 0; step < kShortChain; ++step) {
    if (!keepsBits(opcodeOf(value)) || opcodeOf(value) == G_FREEZE) break;
    const Value source = function_->defOf(value).use(0);
    if (bankOf(source) != bankOf(value) && !function_->values[source].isRematerializable) break;
    value = source;
  }
  return value;
}

bool Selector::hasZerosAbove(Value value) const {
  if (!rules_.predictsZerosAbove(*this, value)) return false;
  if (options_->verify) function_->assumedZeroExtended.push_back(value);
  return true;
}

std::optional<Inst> Selector::previous() const {
  if (at_ == 0) return std::nullopt;
  return function_->insts[generic_[at_ - 1]];
}

std::optional<Inst> Selector::nearestBefore(Opcode opcode) const {
  for (size_t at = at_; at-- > 0;) {
    if (function_->insts[generic_[at]].opcode == opcode) return function_->insts[generic_[at]];
  }
  return std::nullopt;
}

bool Selector::deferToTwin(Opcode opcode) {
  const Inst inst = function_->insts[generic_[at_]];
  return deferTo(opcode, [&](Inst twin) {
    return std::ranges::equal(twin.inputs(), inst.inputs()) ? std::optional(0) : std::nullopt;
  });
}

Selector::Deferred Selector::deferredTo(Value value) const {
  // Twins are near each other, so only the latest entries can be meant.
  for (const auto& [earlier, later] :
       std::span(deferred_).last(std::min<size_t>(deferred_.size(), kFarthestTwin))) {
    if (earlier == value) return later;
  }
  return {};
}

std::optional<Inst> Selector::next() const {
  if (at_ + 1 == generic_.size()) return std::nullopt;
  return function_->insts[generic_[at_ + 1]];
}

/// A select on the same flag only reads it, a small step of a pointer is taken without flags, and
/// a negation right before the branch that alone reads it takes no code.
bool Selector::keepsFlagsOf(Value flag, Inst between) const {
  if (function_->machine().isGpu()) return false;
  switch (between.opcode) {
    case G_SELECT: return between.use(0) == flag && typeOf(between.def()) != s1;
    case G_PTR_ADD: return fitsInt32(constantOf(between.use(1)).value_or(INT64_MAX));
    case G_XOR: {
      const Inst current = function_->insts[generic_[at_]];
      return current.opcode == G_BRCOND && current.use(0) == between.def() &&
             previous()->first == between.first && hasOneUse(between.def()) &&
             between.use(0) == flag && constantOf(between.use(1)) == -1;
    }
    default: return false;
  }
}

bool Selector::flagsReach(Value value) const {
  constexpr size_t kFarthest = 8;
  for (size_t at = at_; at-- > at_ - std::min(at_, kFarthest);) {
    if (generic_[at] == function_->values[value].def) return true;
    const Inst between = function_->insts[generic_[at]];
    const bool isDead = !effectsOf(*function_, between).isPinned &&
                        std::ranges::all_of(between.defs(), [&](Operand def) {
                          return function_->values[def.value()].uses == 0;
                        });
    const bool onlyMoves = keepsBits(between.opcode) || between.opcode == G_TRUNC ||
                           between.opcode == G_ANYEXT || between.opcode == G_STORE;
    if (!isDead && !onlyMoves && !keepsFlagsOf(value, between)) return false;
  }
  return false;
}

}  // namespace lathe::isel
