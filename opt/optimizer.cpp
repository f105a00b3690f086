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
constexpr Agenda kTidyUp = {Chore::Tidy, Chore::SimplifyCfg};
/// A slot that held the address of another hides that one until it has gone itself.
constexpr int kMostSplittingRounds = 4;
constexpr size_t kLargestWrapper = 8;

/// After `longjmp`, or a change of the rounding mode, code is not what its graph says.
bool mayOptimize(const Context& c) {
  const FunctionAttributes& attributes = c.function.attributes;
  return c.level == Level::O2 && !attributes.callsReturnsTwice && !attributes.hasStrictFloats;
}

template <Chore kChore>
bool isOnAgenda(const Context& c) {
  return c.agenda.contains(kChore) && mayOptimize(c);
}

bool isUntidy(const Context& c) {
  return isOnAgenda<Chore::Simplify>(c) || isOnAgenda<Chore::Tidy>(c);
}
bool hasCallees(const Context& c) { return c.callGraph != nullptr; }
/// Most functions of naive C++ are wrappers, which will be simplified where they are inlined.
bool isEarlySimplifyDue(const Context& c) {
  const Function& function = c.function;
  const bool isWrapper = function.blocks.size() == 1 && function.slots.empty() &&
                         function.blocks[Function::kEntry].insts.size() <= kLargestWrapper;
  return isOnAgenda<Chore::Simplify>(c) && !(isWrapper && hasCallees(c));
}
bool hasRoughEstimates(const Context& c) { return c.function.hasRoughEstimates; }
bool hasNewCallees(const Context& c) { return hasCallees(c) && isOnAgenda<Chore::Inline>(c); }
bool isAlwaysInlineDue(const Context& c) {
  return hasCallees(c) && c.agenda.contains(Chore::AlwaysInline);
}
bool hasLoops(const Context& c) { return !c.function.loops.empty() && mayOptimize(c); }

/// A loop that makes calls has little to gain.
bool hasNaiveLoops(const Context& c) {
  if (!hasLoops(c) || c.function.attributes.isOptimized) return false;
  for (const LoopId loop : c.function.loops.ids()) {
    if (!makesCalls(c.function, loop)) return true;
  }
  return false;
}

/// Whether a loop has an instruction that strength reduction could remove.
bool multipliesInLoop(const Function& function) {
  return std::ranges::any_of(function.blocks, [&](const Block& block) {
    return block.loop && function.loops[block.loop].isInnermost &&
           std::ranges::any_of(block.insts,
                               [&](InstId id) { return function.insts[id].opcode == G_MUL; });
  });
}

}  // namespace

Agenda firstAgendaFor(const Function& function) {
  return Agenda{Chore::AlwaysInline} | (function.attributes.isOptimized ? Agenda() : kCleanUp);
}

struct Optimizer::State {
  explicit State(const TargetCosts& target) : costs(target) {}

  void promoteSlots(const Context& c) {
    if (!promotion.run(c.function)) return;
    // No optimiser leaves such a slot. But where the budget has run out, each later pass that
    // promotes slots would spend it again.
    c.function.attributes.isOptimized = promotion.ranOutOfBudget();
    promotion.ranOutOfBudget() ? c.agenda -= kCleanUp : c.agenda |= kCleanUp;
  }

  void inlineCalls(const Context& c, bool isFirst) {
    const bool weighs = mayOptimize(c) && !c.function.attributes.isOptimized;
    runInliner(c, {weighs, isFirst, c.callGraph->isRecursive});
  }

  void inlineAlways(const Context& c) { runInliner(c, {}); }

  void runInliner(const Context& c, InlineCost::Options options) {
    c.agenda -= {Chore::AlwaysInline, Chore::Inline};
    const Agenda chores = inliner.run(c.function, *c.callGraph, options);
    c.function.attributes.isOptimized &= chores.empty();
    c.agenda |= chores;
  }

  void splitAggregates(const Context& c) {
    c.agenda.erase(Chore::SplitAggregates);
    for (int round = 0; round < kMostSplittingRounds && !c.function.slots.empty(); ++round) {
      const AggregateSplitting::Outcome outcome = splitting.run(c.function);
      if (!outcome.hasCandidates || !promotion.run(c.function)) return;
      c.agenda |= {Chore::Simplify, Chore::SimplifyCfg};
      if (!outcome.holdsAddress) return;
    }
  }

  void simplify(const Context& c, bool isEarly) {
    const Simplifier::Options options = {.isPartial = !c.agenda.contains(Chore::Simplify),
                                         .isLate = !isEarly};
    c.agenda -= {Chore::Simplify, Chore::Tidy};
    c.agenda |= simplifier.run(c.function, c.facts, options);
  }

  void simplifyCfg(const Context& c) {
    c.agenda.erase(Chore::SimplifyCfg);
    c.agenda |= cfgSimplifier.run(c.function);
  }

  void reduceStrength(const Context& c) {
    const bool mayGain =
        c.function.attributes.isOptimized ? multipliesInLoop(c.function) : hasNaiveLoops(c);
    if (costs.hasIndexedAddresses && mayGain && strengthReduction.run(c.function))
      deadCycles.remove(c.function);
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
  const auto split = [s](std::string_view name, bool isEarly, std::string_view summary) {
    return Pass{name, O2, isEarly, summary, isOnAgenda<Chore::SplitAggregates>, [s](C c) {
                  s->splitAggregates(c);
                }};
  };
  const auto simplify = [s](std::string_view name, bool isEarly, std::string_view summary,
                            bool (*isDue)(C)) {
    return Pass{name, O2, isEarly, summary, isDue, [=](C c) { s->simplify(c, isEarly); }};
  };
  const auto simplifyCfg = [s](std::string_view name, bool isEarly, std::string_view summary) {
    return Pass{name,
                O2,
                isEarly,
                summary,
                isOnAgenda<Chore::SimplifyCfg>,
                [s](C c) { s->simplifyCfg(c); }};
  };
  const auto onLoops = [](std::string_view name, std::string_view summary, auto run) {
    return Pass{name, O2, kLate, summary, hasNaiveLoops, run};
  };
  constexpr std::string_view kAgain = "The same again, if there is new work for it";

  return {
      {"promote-slots", O1, kEarly, "Turns stack slots into SSA values", nullptr,
       [s](C c) { s->promoteSlots(c); }},
      {"inline", O2, kEarly, "Inlines the calls that are worth it", hasCallees,
       [s](C c) { s->inlineCalls(c, /*isFirst=*/true); }},
      {"always-inline", O0, kEarly, "Inlines alwaysinline functions, unless 'inline' has",
       isAlwaysInlineDue, [s](C c) { s->inlineAlways(c); }},
      split("split-aggregates", kEarly, "Cuts slots into their fields, and promotes those"),
      simplify("simplify", kEarly, "Folds, numbers values, forwards loads, and removes dead code",
               isEarlySimplifyDue),
      simplifyCfg("simplify-cfg", kEarly,
                  "Merges blocks, threads jumps, and turns branches into selects"),
      {"inline-2", O2, kEarly, "Inlines again if a call has become direct", hasNewCallees,
       [s](C c) { s->inlineCalls(c, /*isFirst=*/false); }},
      split("split-aggregates-2", kEarly, kAgain),
      simplify("simplify-2", kEarly, kAgain, isEarlySimplifyDue),
      simplifyCfg("simplify-cfg-2", kEarly, kAgain),

      onLoops("unroll-loops", "Spells out short loops, and removes idle ones",
              [s](C c) {
                if (s->restructuring.unroll(c.function)) c.agenda |= kTidyUp;
              }),
      onLoops("rotate-loops", "Moves each loop's test to its end",
              [s](C c) {
                if (s->restructuring.rotate(c.function)) c.agenda |= kTidyUp;
              }),
      simplify("simplify-3", kLate, kAgain, isUntidy),
      split("split-aggregates-3", kLate, kAgain),
      simplifyCfg("simplify-cfg-3", kLate, kAgain),
      simplify("simplify-4", kLate, kAgain, isOnAgenda<Chore::Simplify>),
      onLoops("hoist-invariants", "Moves what does not change out of loops",
              [s](C c) { s->hoisting.run(c.function, c.facts); }),
      onLoops("promote-memory", "Keeps a place in memory in a register during a loop",
              [s](C c) { s->memoryPromotion.run(c.function, c.facts); }),
      onLoops("vectorize", "Does several rounds of a counted loop at once",
              [s](C c) {
                if (s->costs.vectorBits != nullptr) s->vectorizer.run(c.function, c.facts);
              }),
      onLoops("widen-inductions", "Gives counters that index memory 64 bits",
              [s](C c) {
                if (s->costs.hasIndexedAddresses) s->widening.run(c.function);
              }),
      {"reduce-strength", O2, kLate, "Turns a loop's products into sums", hasLoops,
       [s](C c) { s->reduceStrength(c); }},
      {"fuse-products", O2, kLate, "Fuses float products with sums, where their flags allow it",
       mayOptimize,
       [s](C c) {
         if (s->costs.fusesProducts(c.function.attributes.features))
           fuseProducts(c.function, s->editor);
       }},
      {"expand-roots", O2, kLate, "Calls sqrt only for a negative number", mayOptimize,
       [s](C c) { expandSquareRoots(c.function, s->editor); }},
      {"estimate", O0, kLate, "Estimates the blocks' frequencies again, if the graph has changed",
       hasRoughEstimates,
       [s](C c) {
         s->editor.begin(c.function);
         s->editor.finish(Estimates::Renew);
       }},
  };
}

}  // namespace lathe::opt
