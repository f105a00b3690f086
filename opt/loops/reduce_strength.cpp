#include "opt/loops/reduce_strength.h"

#include <algorithm>

#include "opt/matchers.h"

namespace lathe::opt {

using namespace mir;

namespace {

/// Each takes a register, or two.
constexpr size_t kMostCandidates = 6;

bool addsConstant(const Function& function, Inst inst) {
  return (inst.opcode == G_ADD || inst.opcode == G_PTR_ADD) && function.isConstant(inst.use(1));
}

}  // namespace

bool StrengthReduction::run(Function& function) {
  nest_.begin(function, editor_);
  innerUses_.assign(function.values.size());
  bool hasChanged = false;
  for (const LoopId loop : function.loops.ids()) {
    if (!function.loops[loop].isInnermost || !nest_.preheaderOf(loop) || !nest_.latchOf(loop) ||
        !findAffineValues(loop)) {
      continue;
    }
    chooseCandidates(loop);
    if (candidates_.empty() || candidates_.size() > kMostCandidates) continue;
    hasChanged = editor_.atEndOf(nest_.preheaderOf(loop), [&] {
      evolutions_.buildStarts(cloner_);
      return true;
    });
    for (const Candidate candidate : candidates_)
      candidate.scale != 0 ? rebase(loop, candidate) : addCounter(loop, candidate.value);
  }
  editor_.finish();
  return hasChanged;
}

/// False if the loop makes calls, across which a new counter would have to be kept.
bool StrengthReduction::findAffineValues(LoopId loop) {
  evolutions_.begin(function(), loop, /*seesExtensions=*/false);
  affine_.clear();
  for (const BlockId block : nest_.blocksOf(loop)) {
    for (const InstId id : function().blocks[block].insts) {
      const Inst inst = function().insts[id];
      if (inst.opcode == G_CALL && !function().blocks[block].isCold) return false;
      if (!evolutions_.learn(inst) || inst.opcode == G_PHI || addsConstant(function(), inst))
        continue;
      affine_.push_back(inst.def());
      for (const Operand input : inst.inputs()) {
        if (evolutions_.of(input.value()) && innerUses_.contains(input.value()))
          ++innerUses_[input.value()];
      }
    }
  }
  return true;
}

void StrengthReduction::chooseCandidates(LoopId loop) {
  candidates_.clear();
  const float rounds = function().blocks[function().loops[loop].header].frequency;
  for (const Value value : affine_) {
    if (!innerUses_.contains(value) || function().values[value].uses == innerUses_[value] ||
        2 * function().blocks[nest_.homeOf(value)].frequency < rounds) {
      continue;
    }
    const Evolution evolution = evolutions_.of(value);
    const int64_t step = evolutions_.of(evolution.counter).step;
    const int64_t scale =
        fitsInt32(evolution.step) && evolution.step % step == 0 ? evolution.step / step : 0;
    const bool fitsAddress = function().typeOf(value) == p0 &&
                             function().typeOf(evolution.counter) == s64 && !evolution.factor &&
                             (scale == 1 || scale == 2 || scale == 4 || scale == 8);
    if (evolution.products != 0 || (fitsAddress && evolution.sums > 1))
      candidates_.push_back({value, fitsAddress ? scale : 0});
  }
}

void StrengthReduction::rebase(LoopId loop, Candidate candidate) {
  const Value counter = evolutions_.of(candidate.value).counter;
  const Value base = editor_.atEndOf(nest_.preheaderOf(loop), [&] {
    const Value passed = editor_.binary(G_MUL, cloner_.copyOf(counter), -candidate.scale);
    return editor_.pointerAdd(cloner_.copyOf(candidate.value), passed);
  });
  for (const InstId id : editor_.takeInsts(nest_.homeOf(candidate.value))) {
    editor_.keep(id);
    if (id != function().values[candidate.value].def) continue;
    if (function().debug) function().debug->locateLike(id);
    editor_.replace(candidate.value,
                    editor_.pointerAdd(base, editor_.binary(G_MUL, counter, candidate.scale)));
  }
}

void StrengthReduction::addCounter(LoopId loop, Value value) {
  const Evolution evolution = evolutions_.of(value);
  const Type type = function().typeOf(value);
  const Value step = editor_.atEndOf(nest_.preheaderOf(loop), [&] {
    const Value number = editor_.constant(Type::scalar(type.bits()), evolution.step);
    return evolution.factor ? editor_.binary(G_MUL, evolution.factor, number) : number;
  });
  if (function().debug) function().debug->locate({});
  const InstId phi = editor_.makePhi(type, 2);
  const Value counter = function().insts[phi].def();
  const Value next = editor_.atEndOf(nest_.latchOf(loop), [&] {
    // The test stays next to its branch.
    const Inst last = function().blocks[editor_.block()].insts.empty() ? Inst() : editor_.latest();
    const InstId test = last.opcode == G_ICMP ? editor_.takeTerminator(editor_.block()) : InstId();
    const Value sum =
        type.isPointer() ? editor_.pointerAdd(counter, step) : editor_.binary(G_ADD, counter, step);
    if (test) editor_.keep(test);
    return sum;
  });
  const BlockId header = function().loops[loop].header;
  for (const Edge& edge : function().blocks[header].predecessors)
    editor_.addPhiInput(phi, edge.block == nest_.latchOf(loop) ? next : cloner_.copyOf(value));
  const std::span<const InstId> rest = editor_.takeInsts(header);
  editor_.keep(phi);
  for (const InstId id : rest) editor_.keep(id);
  editor_.replace(value, counter);
}

}  // namespace lathe::opt
