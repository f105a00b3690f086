#include "opt/loops/widen_inductions.h"

#include <algorithm>

#include "opt/matchers.h"

namespace lathe::opt {

using namespace mir;

namespace {

/// Of the arithmetic between a counter and its extension.
constexpr int kDeepest = 3;
constexpr size_t kMostCounters = 8;
/// An outer loop with more has its hot code elsewhere.
constexpr uint32_t kMostBlocks = 256;

}  // namespace

void InductionWidening::run(Function& function) {
  nest_.begin(function, editor_);
  // Inner loops first, since they leave extensions in the outer ones.
  for (uint32_t index = function.loops.size(); index-- > 0;) {
    loop_ = LoopId(index);
    const Loop loop = function.loops[loop_];
    if (!nest_.preheaderOf(loop_) || !nest_.latchOf(loop_) ||
        loop.last.index() - loop.header.index() > kMostBlocks)
      continue;
    findCounters();
    if (counters_.empty()) continue;
    for (const BlockId block : nest_.blocksOf(loop_)) {
      if (function.blocks[block].loop != loop_) continue;
      for (const InstId id : editor_.takeInsts(block)) {
        const Inst inst = function.insts[id];
        if ((inst.opcode != G_SEXT && inst.opcode != G_ZEXT) ||
            function.typeOf(inst.def()) != s64 || nest_.isInvariant(loop_, inst.use(0)) ||
            !canWiden(inst.use(0), inst.opcode, 0)) {
          editor_.keep(id);
          continue;
        }
        if (function.debug) function.debug->locateLike(id);
        editor_.replace(inst.def(), widen(inst.use(0), inst.opcode));
        editor_.erase(id);
      }
    }
    for (const Counter& counter : counters_) {
      if (counter.widePhi) replaceCounter(counter);
    }
  }
  editor_.finish();
}

void InductionWidening::findCounters() {
  counters_.clear();
  for (const InstId phi : function().phisOf(function().loops[loop_].header)) {
    const std::optional<Induction> narrow =
        inductionOf(function(), nest_, loop_, function().insts[phi].def());
    if (!narrow || function().typeOf(narrow->phi) != s32 || narrow->flags == 0 ||
        counters_.size() == kMostCounters)
      continue;
    const bool isSigned = (narrow->flags & kNoSignedWrap) != 0;
    const bool staysPositive =
        isSigned && narrow->step > 0 && function().constantOf(narrow->start) >= 0;
    if (isSigned || narrow->step > 0)
      counters_.push_back({*narrow, isSigned, !isSigned || staysPositive});
  }
}

InductionWidening::Counter* InductionWidening::counterOf(Value phi) {
  const auto found =
      std::ranges::find(counters_, phi, [](const Counter& counter) { return counter.narrow.phi; });
  return found != counters_.end() ? &*found : nullptr;
}

bool InductionWidening::canWiden(Value value, Opcode extension, int depth) {
  if (nest_.isInvariant(loop_, value)) return true;
  if (const Counter* const counter = counterOf(value))
    return extension == G_SEXT ? counter->isSignExtended : counter->isZeroExtended;
  const Opcode opcode = opcodeOf(function(), value);
  if (flagKindOf(opcode) != FlagKind::Wrapping || depth == kDeepest) return false;
  const Inst inst = function().defOf(value);
  return inst.has(extension == G_SEXT ? kNoSignedWrap : kNoUnsignedWrap) &&
         (opcode != G_SHL || function().isConstant(inst.use(1))) &&
         canWiden(inst.use(0), extension, depth + 1) && canWiden(inst.use(1), extension, depth + 1);
}

Value InductionWidening::widen(Value value, Opcode extension) {
  if (nest_.isInvariant(loop_, value))
    return editor_.atEndOf(nest_.preheaderOf(loop_),
                           [&] { return editor_.cast(extension, s64, value); });
  if (Counter* const counter = counterOf(value)) {
    if (!counter->widePhi) counter->widePhi = editor_.makePhi(s64, 2);
    return function().insts[counter->widePhi].def();
  }
  const Inst inst = function().defOf(value);
  const Value lhs = widen(inst.use(0), extension);
  return editor_.binary(inst.opcode, lhs, widen(inst.use(1), extension));
}

/// The narrow one's other users get the low half.
void InductionWidening::replaceCounter(const Counter& counter) {
  const Induction& narrow = counter.narrow;
  const BlockId header = function().loops[loop_].header;
  const Value wide = function().insts[counter.widePhi].def();
  const Value start = widen(narrow.start, counter.isSignExtended ? G_SEXT : G_ZEXT);
  const auto truncate = [&](Value old, Value replacement) {
    editor_.replace(old, editor_.emit(G_TRUNC, s32, {replacement}));
  };

  Value next;
  for (const InstId id : editor_.takeInsts(nest_.homeOf(narrow.next))) {
    editor_.keep(id);
    if (id != function().values[narrow.next].def) continue;
    if (function().debug) function().debug->locateLike(id);
    next = editor_.binaryWithFlags(G_ADD, wide, editor_.constant(s64, narrow.step), kNoSignedWrap);
    truncate(narrow.next, next);
  }
  for (const Edge& edge : function().blocks[header].predecessors)
    editor_.addPhiInput(counter.widePhi, edge.block == nest_.latchOf(loop_) ? next : start);

  const std::span<const InstId> rest = editor_.takeInsts(header, function().phisOf(header).size());
  editor_.keep(counter.widePhi);
  if (function().debug) function().debug->locate({});
  truncate(narrow.phi, wide);
  for (const InstId id : rest) editor_.keep(id);
}

}  // namespace lathe::opt
