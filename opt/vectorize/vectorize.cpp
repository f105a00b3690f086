#include "opt/vectorize/vectorize.h"

#include <algorithm>

#include "opt/matchers.h"

namespace lathe::opt {

using namespace mir;

namespace {

constexpr double kLikely = 0.9;
constexpr double kProbabilityOfRemainder = 0.75;
constexpr double kProbabilityOfEnding = 1.0 / 32;
/// Below this, no product of a count and a step overflows.
constexpr int64_t kMostRounds = int64_t{1} << 40;

struct ReductionForm {
  Opcode step;
  Opcode whole;
  /// None where a lane may start as the loop's own first value.
  std::optional<int64_t> identity;
};

constexpr auto kReductionForms = std::to_array<ReductionForm>({
    {G_ADD, G_VECREDUCE_ADD, 0},
    {G_MUL, G_VECREDUCE_MUL, 1},
    {G_XOR, G_VECREDUCE_XOR, 0},
    {G_AND, G_VECREDUCE_AND},
    {G_OR, G_VECREDUCE_OR},
    {G_SMIN, G_VECREDUCE_SMIN},
    {G_SMAX, G_VECREDUCE_SMAX},
    {G_UMIN, G_VECREDUCE_UMIN},
    {G_UMAX, G_VECREDUCE_UMAX},
    {G_FADD, G_VECREDUCE_SEQ_FADD, 0},
    {G_FMUL, G_VECREDUCE_SEQ_FMUL, 1},
});

const ReductionForm& formOf(Opcode step) {
  return *std::ranges::find(kReductionForms, step, &ReductionForm::step);
}

}  // namespace

void Vectorizer::run(Function& function, const ModuleFacts& facts) {
  const auto isOneBlock = [](const Loop& loop) { return loop.header == loop.last; };
  const FunctionAttributes& attributes = function.attributes;
  if (attributes.noImplicitFloat || attributes.noFloatRegisters || attributes.prefersSize ||
      std::ranges::none_of(function.loops, isOneBlock)) {
    return;
  }
  nest_.begin(function, editor_);
  aliases_.begin(function, facts);
  for (const LoopId loop : function.loops.ids()) {
    const BlockId preheader = nest_.preheaderOf(loop);
    if (!isOneBlock(function.loops[loop]) || !preheader ||
        function.blocks[preheader].frequency < kColdFrequency)
      continue;
    plan_ = planner_.plan(function, loop, aliases_);
    if (plan_ != nullptr) vectorize();
  }
  editor_.finish();
}

void Vectorizer::vectorize() {
  const BlockId preheader = nest_.preheaderOf(plan_->loop);
  const std::span<const InstId> phis = function().phisOf(plan_->block);
  const InstId jump = editor_.takeTerminator(preheader);
  if (function().debug) function().debug->locateLike(jump);
  editor_.erase(jump);
  evolutions_.buildStarts(starts_);
  for (const VectorPlan::Reduction& each : plan_->reductions)
    starts_.map(each.phi, nest_.startOf(plan_->loop, function().defOf(each.phi)));
  editor_.abandon(preheader);

  const BlockId remainder = editor_.addBlock();
  editor_.setBlock(remainder);
  resumed_.clear();
  for (const InstId phi : phis) {
    resumed_.push_back(editor_.addPhi(editor_.typeOf(function().insts[phi].def()), 3));
    editor_.addPhiInput(phi, editor_.latest().def());
  }
  editor_.jump(plan_->block);

  const auto goOnOnlyIf = [&](Value condition) {
    const BlockId next = editor_.addBlock();
    const size_t before = function().blocks[remainder].predecessors.size();
    editor_.branchWithProbability(condition, next, remainder, kLikely);
    for (size_t at = 0;
         at < phis.size() && function().blocks[remainder].predecessors.size() != before; ++at)
      editor_.addPhiInput(resumed_[at], starts_.copyOf(function().insts[phis[at]].def()));
    editor_.setBlock(next);
  };
  editor_.setBlock(preheader);
  const Value rounds = buildRoundCount();
  goOnOnlyIf(editor_.compare(Predicate::Ne, rounds, 0));
  goOnOnlyIf(buildChecks(rounds));
  buildLoop(rounds);
  buildMiddle(rounds, remainder);
}

Value Vectorizer::valueAfter(Value affine, Value rounds) {
  const Type type = editor_.typeOf(affine);
  const Value distance =
      editor_.binary(G_MUL, editor_.resize(G_ZEXT, Type::scalar(type.bits()), rounds),
                     evolutions_.of(affine).step);
  return type.isPointer() ? editor_.pointerAdd(starts_.copyOf(affine), distance)
                          : editor_.binary(G_ADD, starts_.copyOf(affine), distance);
}

/// A multiple of the lanes, and no more than the loop runs. A counter that wraps only makes it run
/// longer.
Value Vectorizer::buildRoundCount() {
  const ExitTest& test = plan_->test;
  const Value first = editor_.binary(G_ADD, asInteger(test.counter.start), test.offset);
  const Value bound = asInteger(starts_.copyOf(test.bound));
  const int64_t step = std::abs(test.counter.step);
  Value distance = test.counter.step > 0 ? editor_.binary(G_SUB, bound, first)
                                         : editor_.binary(G_SUB, first, bound);
  distance = editor_.resize(G_ZEXT, s64, distance);
  // How often the test holds. Should a sum overflow, that only makes it less.
  Value repeats;
  if (test.predicate == Predicate::Ne) {
    repeats = editor_.binary(G_UDIV, distance, step);
  } else {
    const bool isStrict = !holdsFor(test.predicate, outcome::kEqual);
    repeats =
        editor_.binary(G_UDIV, editor_.binary(G_ADD, distance, step - (isStrict ? 1 : 0)), step);
    repeats = editor_.select(editor_.compare(test.predicate, first, bound), repeats,
                             editor_.constant(s64, 0));
  }
  const Value rounds = editor_.binary(G_ADD, repeats, plan_->keepsLastRound ? 0 : 1);
  return editor_.binary(G_AND, rounds, -int64_t{plan_->lanes});
}

Value Vectorizer::buildChecks(Value rounds) {
  Value passes = editor_.constant(s1, 1);
  const auto require = [&](Value condition) { passes = editor_.binary(G_AND, condition, passes); };
  if (editor_.typeOf(plan_->test.bound).bits() > 32 &&
      !(plan_->assumptions.empty() && plan_->overlaps.empty()))
    require(editor_.compare(Predicate::Ult, rounds, kMostRounds));
  for (const Value phi : plan_->carriedLoads) {
    // The entry's edge is gone, which leaves the latch's first.
    const Value loaded = function().defOf(phi).use(0);
    require(editor_.compare(Predicate::Eq, starts_.copyOf(phi), starts_.copyOf(loaded)));
  }
  for (const Value extended : plan_->assumptions) {
    const Value last = valueAfter(extended, editor_.binary(G_ADD, rounds, -1));
    const Value wrapped =
        editor_.emit(opcodeOf(function(), extended), s64, {editor_.emit(G_TRUNC, s32, {last})});
    require(editor_.compare(Predicate::Eq, wrapped, last));
  }
  for (const VectorPlan::Overlap& pair : plan_->overlaps) require(areApart(pair, rounds));
  return passes;
}

Value Vectorizer::areApart(const VectorPlan::Overlap& pair, Value rounds) {
  const auto& [first, second] = pair;
  const Value start = asInteger(starts_.copyOf(first.address));
  const Value distance = editor_.binary(G_SUB, asInteger(starts_.copyOf(second.address)), start);
  const auto size = static_cast<int64_t>(first.location.size);
  if (!first.isUniform && !second.isUniform && first.location.size == second.location.size) {
    // They keep their distance, and clash only if the second is a little ahead.
    return editor_.compare(Predicate::Uge, editor_.binary(G_ADD, distance, -1),
                           size * plan_->lanes - 1);
  }
  const auto extentOf = [&](const VectorPlan::Access& access) {
    const Value bytes = editor_.constant(s64, static_cast<int64_t>(access.location.size));
    return access.isUniform ? bytes : editor_.binary(G_MUL, rounds, bytes);
  };
  // They overlap if the distance lies strictly between minus the second's extent and the first's.
  const Value margin = editor_.binary(G_ADD, extentOf(second), -1);
  const Value shifted = editor_.binary(G_ADD, distance, margin);
  return editor_.compare(Predicate::Uge, shifted, editor_.binary(G_ADD, extentOf(first), margin));
}

void Vectorizer::buildLoop(Value rounds) {
  setup_ = editor_.block();
  const BlockId body = editor_.enterNewBlock();
  vectors_.resize(std::max(vectors_.size(), function().values.size()));
  const InstId counter = editor_.addPhi(s64, 2);
  const Value round = editor_.latest().def();
  addPhis();
  const std::span<const InstId> insts = function().blocks[plan_->block].insts.span();
  for (const InstId id : insts.first(insts.size() - 1).subspan(resumed_.size())) {
    const Inst inst = function().insts[id];
    if (function().debug) function().debug->locateLike(id);
    if (inst.opcode == G_STORE || plan_->laneBits[inst.def()] != 0) buildLanes(inst, round);
  }

  for (const auto& [original, carried] : carried_) {
    const Value current = function().insts[carried.phi].def();
    const Evolution counting = evolutions_.of(original);
    editor_.addPhiInput(carried.phi, carried.start);
    editor_.addPhiInput(carried.phi,
                        counting ? editor_.binary(G_ADD, current, counting.step * plan_->lanes)
                                 : vectors_[function().defOf(original).use(0)]);
  }
  const Value next = editor_.binary(G_ADD, round, plan_->lanes);
  editor_.addPhiInput(counter, editor_.constant(s64, 0));
  editor_.addPhiInput(counter, next);
  editor_.repeatUntil(editor_.compare(Predicate::Eq, next, rounds), body, kProbabilityOfEnding);
}

void Vectorizer::addPhis() {
  carried_.clear();
  const auto add = [&](Value original, Value start) {
    carried_.push_back({original, {editor_.addPhi(editor_.typeOf(start), 2), start}});
    vectors_[original] = editor_.latest().def();
  };
  for (const Induction& each : plan_->inductions) {
    if (plan_->laneBits[each.phi] == 0) continue;
    const Type lane = Type::scalar(plan_->laneBits[each.phi]);
    const Value first = lanesOf(each.start, lane.bits());
    add(each.phi, editor_.atEndOf(setup_, [&] {
      std::vector<Value> steps(plan_->lanes);
      for (int64_t at = 0; at < plan_->lanes; ++at)
        steps[at] = editor_.constant(lane, at * each.step);
      return editor_.binary(G_ADD, first, editor_.merge(vectorOf(lane), steps));
    }));
  }
  for (const VectorPlan::Reduction& each : plan_->reductions) {
    const Type type = vectorOf(editor_.typeOf(each.phi));
    const std::optional<int64_t> identity = formOf(each.opcode).identity;
    if (!identity) {
      add(each.phi, lanesOf(starts_.copyOf(each.phi), type.elementBits()));
    } else if (infoOf(each.opcode).has(kFloat)) {
      add(each.phi, editor_.floatConstant(type, *identity == 0 ? -0.0 : 1.0));
    } else {
      add(each.phi, editor_.constant(type, *identity));
    }
  }
}

/// In lanes of `bits`, which are no wider than those that it has.
Value Vectorizer::lanesOf(Value scalar, unsigned bits) {
  const Type type = editor_.typeOf(scalar);
  const Type lane = bits == type.bits() ? type : Type::scalar(bits);
  if (!evolutions_.isUniform(scalar))
    return editor_.cast(G_TRUNC, vectorOf(lane), vectors_[scalar]);
  return editor_.atEndOf(setup_, [&] {
    return editor_.splat(vectorOf(lane), editor_.cast(G_TRUNC, lane, starts_.copyOf(scalar)));
  });
}

void Vectorizer::buildLanes(Inst inst, Value round) {
  if (inst.opcode == G_STORE) {
    const Value lanes = lanesOf(inst.use(0), editor_.typeOf(inst.use(0)).bits());
    return editor_.store(lanes, valueAfter(inst.use(1), round), inst.access());
  }
  const unsigned bits = plan_->laneBits[inst.def()];
  const Type own = editor_.typeOf(inst.def());
  const Type type = vectorOf(bits == own.bits() ? own : Type::scalar(bits));
  if (inst.opcode == G_LOAD) {
    vectors_[inst.def()] = editor_.load(type, valueAfter(inst.use(0), round), inst.access());
    return;
  }
  std::array<Operand, 3> inputs;
  for (size_t at = 0; at < inst.inputs().size(); ++at) {
    inputs[at] = inst.input(at).isValue()
                     ? lanesOf(inst.use(at), inputBitsOf(function(), inst, at, bits))
                     : inst.input(at);
  }
  if (inst.opcode == G_TRUNC || inst.opcode == G_ZEXT || inst.opcode == G_SEXT) {
    vectors_[inst.def()] = editor_.resize(inst.opcode, type, inputs[0].value());
    return;
  }
  vectors_[inst.def()] =
      editor_.emit(inst.opcode, type, std::span(inputs).first(inst.inputs().size()));
  if (flagKindOf(inst.opcode) == FlagKind::Float) editor_.latest().addFlags(inst.flags());
}

Value Vectorizer::reduce(const VectorPlan::Reduction& reduction) {
  const ReductionForm& form = formOf(reduction.opcode);
  const Value start = starts_.copyOf(reduction.phi);
  const Value lanes = vectors_[reduction.result];
  if (infoOf(form.step).has(kFloat)) {
    const Value total = editor_.emit(form.whole, editor_.typeOf(start), {start, lanes});
    editor_.latest().addFlags(reduction.flags);
    return total;
  }
  const Value total = editor_.emit(form.whole, editor_.typeOf(start), {lanes});
  return form.identity ? editor_.binary(form.step, total, start) : total;
}

void Vectorizer::buildMiddle(Value rounds, BlockId remainder) {
  const BlockId middle = editor_.block();
  const Value lastRound = editor_.binary(G_ADD, rounds, -1);
  const std::span<const InstId> phis = function().phisOf(plan_->block);
  for (size_t at = 0; at < phis.size(); ++at) {
    const Value phi = function().insts[phis[at]].def();
    const auto reduction = std::ranges::find(plan_->reductions, phi, &VectorPlan::Reduction::phi);
    Value resumed = starts_.copyOf(phi);
    if (reduction != plan_->reductions.end()) {
      resumed = reduce(*reduction);
      starts_.map(reduction->result, resumed);
    } else if (evolutions_.of(phi)) {
      resumed = valueAfter(phi, rounds);
    }
    editor_.addPhiInput(resumed_[at], resumed);
  }
  if (plan_->keepsLastRound) return editor_.jump(remainder);

  for (const Value value : plan_->liveOuts) {
    const Value last = evolutions_.of(value) ? valueAfter(value, lastRound) : starts_.copyOf(value);
    editor_.noteCopy(value, editor_.unary(COPY, last), middle);
  }
  const ExitTest& test = plan_->test;
  const Value tested =
      editor_.binary(G_ADD, asInteger(valueAfter(test.counter.phi, lastRound)), test.offset);
  const Value bound = asInteger(starts_.copyOf(test.bound));
  editor_.emitEffect(G_BRCOND, {editor_.emit(G_ICMP, s1, {test.predicate, tested, bound})});
  function().addEdge(middle, remainder, kProbabilityOfRemainder);
  // The exit's phis name the original values, for which the copies will stand.
  Edge exit = function().blocks[plan_->block].successors[test.exit];
  exit.probability = 1 - kProbabilityOfRemainder;
  starts_.begin();
  starts_.copyEdge(exit);
}

}  // namespace lathe::opt
