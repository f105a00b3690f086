#include "opt/optimizer.h"

#include "opt/cfg/simplify_cfg.h"
#include "opt/combine_floats.h"
#include "opt/inline/inliner.h"
#include "opt/loops/hoist_invariants.h"
#include "opt/loops/promote_memory.h"
#include "opt/loops/reduce_strength.h"
#include "opt/loops/restructure.h"
#include "opt/loops/widen_inductions.h"
#include "opt/memory/split_aggregates.h"
#include "opt/promote_slots.h"
#include "opt/simplify/simplify.h"
#include "opt/vectorize/vectorize.h"

namespace lathe::opt {

using namespace mir;

namespace {

constexpr Agenda kCleanUp = {Chore::SplitAggregates, Chore::Simplify, Chore::SimplifyCfg};
/// A slot that held the address of another hides that one until it has gone itself.
constexpr int kMostSplittingRounds = 4;

/// After `longjmp`, or a change of the rounding mode, code is not what its graph says.
bool mayOptimize(const Context& c) {
  const FunctionAttributes& attributes = c.function.attributes;
  return c.level == Level::O2 && !attributes.callsReturnsTwice && !attributes.hasStrictFloats;
}

/// Whether the chore is due. It is then taken off the agenda.
bool takes(const Context& c, Chore chore) {
  if (!c.agenda.contains(chore) || !mayOptimize(c)) return false;
  c.agenda.erase(chore);
  return true;
}

bool hasNaiveLoops(const Context& c) {
  return !c.function.loops.empty() && !c.function.attributes.isOptimized && mayOptimize(c);
}

/// Whether a loop has an instruction that strength reduction could remove.
bool multipliesInLoop(const Function& function) {
  return std::ranges::any_of(function.blocks, [&](const Block& block) {
    return block.loop && function.loops[block.loop].isInnermost && std::ranges::any_of(block.insts, [&](InstId id) {
      return function.insts[id].opcode == G_MUL;
    });
  });
}

}  // namespace

Agenda firstAgendaFor(const Function& function) { return function.attributes.isOptimized ? Agenda() : kCleanUp; }

struct Optimizer::State {
  explicit State(const TargetCosts& target) : costs(target) {}

  void promoteSlots(const Context& c) {
    // No optimiser leaves such a slot.
    if (!promotion.run(c.function) || !std::exchange(c.function.attributes.isOptimized, false)) return;
    c.agenda |= kCleanUp;
  }

  void inlineCalls(const Context& c, bool isFirst) {
    if (c.callGraph == nullptr || (!isFirst && !takes(c, Chore::Inline))) return;
    const bool weighs = mayOptimize(c) && !c.function.attributes.isOptimized;
    const Agenda chores = inliner.run(c.function, *c.callGraph, {weighs, isFirst, c.callGraph->isRecursive});
    c.function.attributes.isOptimized &= chores.empty();
    c.agenda |= chores;
  }

  void splitAggregates(const Context& c) {
    if (!takes(c, Chore::SplitAggregates)) return;
    for (int round = 0; round < kMostSplittingRounds && !c.function.slots.empty(); ++round) {
      const bool hasSplit = splitting.run(c.function);
      if (!promotion.run(c.function) && !hasSplit) return;
      c.agenda.insert(Chore::Simplify);
    }
  }

  void simplify(const Context& c) {
    if (takes(c, Chore::Simplify)) c.agenda |= simplifier.run(c.function, c.facts);
  }

  void simplifyCfg(const Context& c) {
    if (takes(c, Chore::SimplifyCfg)) c.agenda |= cfgSimplifier.run(c.function);
  }

  void reduceStrength(const Context& c) {
    const bool mayGain = hasNaiveLoops(c) || (mayOptimize(c) && !c.function.loops.empty() && multipliesInLoop(c.function));
    if (!costs.hasIndexedAddresses || !mayGain || !strengthReduction.run(c.function)) return;
    deadCycles.remove(c.function);
    if (!c.function.attributes.isOptimized) c.agenda.insert(Chore::Simplify);
  }

  const TargetCosts costs;
  GraphEditor editor;
  Cloner cloner{editor};
  LoopNest nest;

  SlotPromotion promotion;
  Inliner inliner{editor, cloner};
  AggregateSplitting splitting;
  Simplifier simplifier{editor};
  CfgSimplifier cfgSimplifier{editor, cloner};
  LoopRestructuring restructuring{editor, cloner, nest};
  InvariantHoisting hoisting{editor, nest};
  MemoryPromotion memoryPromotion{editor, nest};
  Vectorizer vectorizer{editor, cloner, nest, costs};
  InductionWidening widening{editor, nest};
  StrengthReduction strengthReduction{editor, cloner, nest};
  DeadCycles deadCycles;
};

Optimizer::Optimizer(const TargetCosts& costs) : state_(std::make_unique<State>(costs)) {}
Optimizer::~Optimizer() = default;

std::vector<Pass> Optimizer::passes() {
  using enum Level;
  using C = const Context&;
  constexpr bool kEarly = true;
  constexpr bool kLate = false;
  State* const s = state_.get();
  const auto split = [s](C c) { s->splitAggregates(c); };
  const auto simplify = [s](C c) { s->simplify(c); };
  const auto simplifyCfg = [s](C c) { s->simplifyCfg(c); };
  // Runs `pass` on a function with naive loops, and puts the chores on the agenda if it changed any.
  const auto onLoops = [](Agenda chores, auto pass) {
    return [=](C c) {
      if (hasNaiveLoops(c) && pass(c)) c.agenda |= chores;
    };
  };
  constexpr Agenda kSimplify = {Chore::Simplify};
  constexpr std::string_view kAgain = "The same again, if there is new work for it";

  return {
      {"promote-slots", O1, kEarly, "Turns stack slots into SSA values", [s](C c) { s->promoteSlots(c); }},
      {"inline", O0, kEarly, "Inlines calls; below -O2 only those of alwaysinline functions",
       [s](C c) { s->inlineCalls(c, /*isFirst=*/true); }},
      {"split-aggregates", O2, kEarly, "Cuts slots into their fields, and promotes those", split},
      {"simplify", O2, kEarly, "Folds, numbers values, forwards loads, and removes dead code", simplify},
      {"simplify-cfg", O2, kEarly, "Merges blocks, threads jumps, and turns branches into selects", simplifyCfg},
      {"inline-2", O2, kEarly, "Inlines again if a call has become direct",
       [s](C c) { s->inlineCalls(c, /*isFirst=*/false); }},
      {"split-aggregates-2", O2, kEarly, kAgain, split},
      {"simplify-2", O2, kEarly, kAgain, simplify},
      {"simplify-cfg-2", O2, kEarly, kAgain, simplifyCfg},

      {"unroll-loops", O2, kLate, "Spells out short loops, and removes idle ones",
       onLoops(kSimplify, [s](C c) { return s->restructuring.unroll(c.function); })},
      {"rotate-loops", O2, kLate, "Moves each loop's test to its end",
       onLoops({Chore::Simplify, Chore::SimplifyCfg}, [s](C c) { return s->restructuring.rotate(c.function); })},
      {"simplify-3", O2, kLate, kAgain, simplify},
      {"split-aggregates-3", O2, kLate, kAgain, split},
      {"simplify-cfg-3", O2, kLate, kAgain, simplifyCfg},
      {"simplify-4", O2, kLate, kAgain, simplify},
      {"hoist-invariants", O2, kLate, "Moves what does not change out of loops",
       onLoops(kSimplify, [s](C c) { return s->hoisting.run(c.function, c.facts); })},
      {"promote-memory", O2, kLate, "Keeps a place in memory in a register during a loop",
       onLoops(kSimplify, [s](C c) { return s->memoryPromotion.run(c.function, c.facts); })},
      {"vectorize", O2, kLate, "Does several rounds of a counted loop at once",
       onLoops(kSimplify, [s](C c) { return s->costs.vectorBits && s->vectorizer.run(c.function, c.facts); })},
      {"widen-inductions", O2, kLate, "Gives counters that index memory 64 bits",
       onLoops(kSimplify, [s](C c) { return s->costs.hasIndexedAddresses && s->widening.run(c.function); })},
      {"simplify-5", O2, kLate, kAgain, simplify},
      {"reduce-strength", O2, kLate, "Turns a loop's products into sums", [s](C c) { s->reduceStrength(c); }},
      {"simplify-6", O2, kLate, kAgain, simplify},
      {"fuse-products", O2, kLate, "Fuses float products with sums, where their flags allow it",
       [s](C c) {
         if (mayOptimize(c) && s->costs.fusesProducts(c.function.attributes.features)) fuseProducts(c.function, s->editor);
       }},
      {"expand-roots", O2, kLate, "Calls sqrt only for a negative number",
       [s](C c) {
         if (mayOptimize(c)) expandSquareRoots(c.function, s->editor);
       }},
  };
}

}  // namespace lathe::opt
