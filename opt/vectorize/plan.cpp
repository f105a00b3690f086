#include "opt/vectorize/plan.h"

#include <algorithm>
#include <ranges>

#include "opt/matchers.h"

namespace lathe::opt {

using namespace mir;

namespace {

constexpr size_t kMostInsts = 160;
constexpr size_t kMostAccesses = 32;
constexpr size_t kMostChecks = 16;
/// The widest values take this many registers, so that two chains of work overlap.
constexpr unsigned kInterleave = 2;
constexpr unsigned kMostLanes = 64;

constexpr bool isLaneType(Type type) {
  return !type.isVector() && (type == s1 || (type.bits() >= 8 && type.bits() <= 64 &&
                                             std::has_single_bit(type.bits())));
}

/// Whether the low bits of its result follow from the low bits of its inputs.
bool narrows(const Function& function, Inst inst, unsigned bits) {
  switch (inst.opcode) {
    case G_ADD:
    case G_SUB:
    case G_MUL:
    case G_AND:
    case G_OR:
    case G_XOR:
    case G_SELECT:
    case G_TRUNC:
    case G_ZEXT:
    case G_SEXT:
    case G_PHI: return true;
    case G_SHL: return static_cast<uint64_t>(function.constantOf(inst.use(1)).value_or(-1)) < bits;
    default: return false;
  }
}

bool isReducible(Inst inst) {
  switch (inst.opcode) {
    case G_ADD:
    case G_SUB:
    case G_MUL:
    case G_AND:
    case G_OR:
    case G_XOR:
    case G_SMIN:
    case G_SMAX:
    case G_UMIN:
    case G_UMAX: return true;
    case G_FADD:
    case G_FMUL: return inst.has(kAllowsReassociation);
    default: return false;
  }
}

}  // namespace

unsigned inputBitsOf(const Function& function, Inst inst, size_t at, unsigned bits) {
  const unsigned own = function.typeOf(inst.use(at)).bits();
  if (inst.opcode == G_STORE || own == 1 || !narrows(function, inst, bits)) return own;
  // A mask is made from whole lanes.
  return std::min(own, std::max(bits, 8U));
}

const VectorPlan* VectorPlanner::plan(const Function& function, LoopId loop,
                                      const AliasAnalysis& aliases) {
  function_ = &function;
  plan_.loop = loop;
  plan_.block = function.loops[loop].header;
  const std::optional<ExitTest> test = exitTestOf(function, nest_, loop, plan_.block);
  if (!test || function.blocks[plan_.block].insts.size() > kMostInsts) return nullptr;
  plan_.test = *test;
  const bool rises = test->counter.step > 0;
  if (test->predicate == Predicate::Eq ||
      (test->predicate != Predicate::Ne && holdsFor(test->predicate, outcome::kLess) != rises)) {
    return nullptr;
  }
  evolutions_.begin(function, loop, /*seesExtensions=*/true);
  uses_.count(function, plan_.block, plan_.block, LocalUses::ExitPhis::Outside);
  if (!classifyPhis() || !classifyBody() || !evolutions_.isUniform(test->bound) ||
      !findLaneWidths() || !chooseLanes() || !findOverlaps(aliases)) {
    return nullptr;
  }
  plan_.liveOuts.clear();
  uses_.listLiveOuts(plan_.block, plan_.liveOuts);
  plan_.keepsLastRound = std::ranges::any_of(plan_.liveOuts, [&](Value value) {
    const Evolution evolution = evolutions_.of(value);
    return !evolutions_.isUniform(value) &&
           (!evolution || evolution.factor || evolution.isExtended) &&
           std::ranges::count(plan_.reductions, value, &VectorPlan::Reduction::result) == 0;
  });
  return &plan_;
}

/// Without the phis and the branch.
std::span<const InstId> VectorPlanner::body() const {
  const std::span<const InstId> all = function_->blocks[plan_.block].insts.span();
  return all.first(all.size() - 1).subspan(function_->phisOf(plan_.block).size());
}

bool VectorPlanner::classifyPhis() {
  plan_.inductions.clear();
  plan_.reductions.clear();
  plan_.carriedLoads.clear();
  unsettled_.clear();
  for (const InstId id : function_->phisOf(plan_.block)) {
    const Inst phi = instOf(id);
    const Value next = nest_.nextOf(plan_.loop, phi);
    if (evolutions_.learn(phi)) {
      plan_.inductions.push_back(*inductionOf(*function_, nest_, plan_.loop, phi.def()));
    } else if (opcodeOf(*function_, next) == G_LOAD && isLaneType(function_->typeOf(next))) {
      // Rotation leaves this where the loop's test loads its bound.
      plan_.carriedLoads.push_back(phi.def());
      evolutions_.markUniform(phi.def());
    } else if (!findReduction(phi.def())) {
      return false;
    }
  }
  return true;
}

/// A chain of one operation from the phi back to it, whose links nothing else uses.
bool VectorPlanner::findReduction(Value phi) {
  const Type type = function_->typeOf(phi);
  if (!isLaneType(type) || !type.isScalar() || type == s1) return false;
  VectorPlan::Reduction reduction = {phi, nest_.nextOf(plan_.loop, function_->defOf(phi)),
                                     kNoOpcode, UINT8_MAX};
  Value link = phi;
  for (const InstId id : body()) {
    const Inst inst = instOf(id);
    if (std::ranges::count(inst.inputs(), Operand(link)) == 0) continue;
    const Opcode opcode = inst.opcode == G_SUB ? G_ADD : inst.opcode;
    if (function_->values[link].uses != 1 || !isReducible(inst) ||
        (inst.opcode == G_SUB && inst.use(0) != link) ||
        (link != phi && opcode != reduction.opcode)) {
      return false;
    }
    reduction.opcode = opcode;
    reduction.flags &= inst.flags();
    link = inst.def();
  }
  if (link == phi || link != reduction.result || uses_.inside(link) != 1) return false;
  // Two chains that join end in one value.
  if (std::ranges::count(plan_.reductions, link, &VectorPlan::Reduction::result) != 0) return false;
  plan_.reductions.push_back(reduction);
  return true;
}

bool VectorPlanner::classifyBody() {
  accesses_.clear();
  plan_.assumptions.clear();
  const auto isUniform = [&](Operand input) {
    return !input.isValue() || evolutions_.isUniform(input.value());
  };
  const auto isUnsettled = [&](Operand input) {
    return input.isValue() && std::ranges::count(unsettled_, input.value()) != 0;
  };
  for (const InstId id : body()) {
    const Inst inst = instOf(id);
    if (inst.opcode == G_LOAD || inst.opcode == G_STORE) {
      if (isUnsettled(inst.first[1]) && isUniform(inst.first[1])) return false;
      if (!classifyAccess(inst)) return false;
      continue;
    }
    if (!effectsOf(*function_, inst).isSpeculatable() || inst.defCount != 1) return false;
    if (std::ranges::all_of(inst.inputs(), isUniform)) {
      evolutions_.markUniform(inst.def());
      if (std::ranges::any_of(inst.inputs(), isUnsettled)) unsettled_.push_back(inst.def());
    } else if (evolutions_.learn(inst) && evolutions_.of(inst.def()).isAssumed) {
      plan_.assumptions.push_back(inst.def());
    }
  }
  return std::ranges::all_of(plan_.carriedLoads, [&](Value phi) {
    return evolutions_.isUniform(nest_.nextOf(plan_.loop, function_->defOf(phi)));
  });
}

bool VectorPlanner::classifyAccess(Inst inst) {
  const Value value = inst.first[0].value();
  const Value address = inst.first[1].value();
  const Type type = function_->typeOf(value);
  if (!inst.access().isPlain() || function_->typeOf(address) != p0 ||
      accesses_.size() == kMostAccesses)
    return false;
  const bool isStore = inst.opcode == G_STORE;
  const bool isUniform = evolutions_.isUniform(address);
  if (isUniform) {
    if (isStore) return false;
    evolutions_.markUniform(value);
    if (std::ranges::any_of(accesses_, &VectorPlan::Access::isStore)) unsettled_.push_back(value);
  } else {
    const Evolution evolution = evolutions_.of(address);
    if (!isLaneType(type) || type == s1 || evolution.factor || evolution.step != type.bytes())
      return false;
  }
  accesses_.push_back({address, locateAccess(*function_, inst), isStore, isUniform});
  return true;
}

bool VectorPlanner::findOverlaps(const AliasAnalysis& aliases) {
  plan_.overlaps.clear();
  for (size_t later = 0; later < accesses_.size(); ++later) {
    for (const VectorPlan::Access& first : std::span(accesses_).first(later)) {
      const VectorPlan::Access& second = accesses_[later];
      if (!first.isStore && !second.isStore) continue;
      if (first.location.sharesBaseWith(second.location) && !first.isUniform && !second.isUniform) {
        // A vector does the first access of several rounds before the second of any.
        const int64_t distance =
            wrappingAdd(second.location.offset, negated(first.location.offset));
        if (distance > 0 && static_cast<uint64_t>(distance) < plan_.lanes * first.location.size)
          return false;
      } else if (!aliases.areInDistinctObjects(first.location, second.location)) {
        plan_.overlaps.push_back({first, second});
      }
    }
  }
  return plan_.overlaps.size() + plan_.assumptions.size() <= kMostChecks;
}

bool VectorPlanner::findLaneWidths() {
  for (const Value value : vectorized_) plan_.laneBits[value] = 0;
  vectorized_.clear();
  if (plan_.laneBits.size() < function_->values.size())
    plan_.laneBits.resize(function_->values.size());
  for (const VectorPlan::Reduction& reduction : plan_.reductions)
    demand(reduction.result, function_->typeOf(reduction.result).bits());
  for (const InstId id : std::views::reverse(body())) {
    const Inst inst = instOf(id);
    if (inst.opcode == G_STORE) {
      demand(inst.use(0), function_->typeOf(inst.use(0)).bits());
    } else if (plan_.laneBits[inst.def()] != 0 && !demandInputs(inst)) {
      return false;
    }
  }
  return std::ranges::all_of(plan_.inductions, [&](const Induction& each) {
    const Type type = function_->typeOf(each.phi);
    return plan_.laneBits[each.phi] == 0 || (type.isScalar() && isLaneType(type));
  });
}

void VectorPlanner::demand(Value value, unsigned bits) {
  if (evolutions_.isUniform(value)) return;
  if (plan_.laneBits[value] == 0) vectorized_.push_back(value);
  plan_.laneBits[value] = std::max<unsigned>(plan_.laneBits[value], bits);
}

bool VectorPlanner::demandInputs(Inst inst) {
  uint8_t& bits = plan_.laneBits[inst.def()];
  const Type type = function_->typeOf(inst.def());
  if (!isLaneType(type) || (type.isPointer() && inst.opcode != G_LOAD)) return false;
  if (!narrows(*function_, inst, bits)) bits = type.bits();
  if (inst.opcode == G_LOAD) return true;
  for (size_t at = 0; at < inst.inputs().size(); ++at) {
    if (!inst.input(at).isValue()) continue;
    const Type input = function_->typeOf(inst.use(at));
    if (!isLaneType(input) || input.isPointer()) return false;
    demand(inst.use(at), inputBitsOf(*function_, inst, at, bits));
  }
  return true;
}

/// For one register. It is 0 if the target would go lane by lane.
unsigned VectorPlanner::costOf(Inst inst) const {
  const OpcodeInfo& info = infoOf(inst.opcode);
  const unsigned bits = plan_.laneBits[inst.def()];
  const Value last = inst.opcode == G_LOAD            ? inst.def()
                     : inst.inputs().back().isValue() ? inst.inputs().back().value()
                                                      : Value();
  if (!last) return 0;
  const unsigned inputBits = function_->typeOf(last).bits();
  if ((info.has(kFloatResult) && bits < 32) || (info.has(kFloatInputs) && inputBits < 32)) return 0;
  if (bits == 1 && info.shape != Shape::Compare)
    return inst.opcode == G_AND || inst.opcode == G_OR || inst.opcode == G_XOR ||
                   inst.opcode == G_TRUNC
               ? 1
               : 0;
  const bool countsInput =
      info.shape == Shape::Compare || (info.shape == Shape::Convert && info.has(kFloatResult));
  return costs_.vectorCost(
      function_->attributes.features,
      {inst.opcode, countsInput ? inputBits : bits, function_->isConstant(last)});
}

bool VectorPlanner::chooseLanes() {
  const unsigned registerBits = costs_.vectorBits(function_->attributes.features);
  unsigned widest = 0;
  for (const Value value : vectorized_) widest = std::max<unsigned>(widest, plan_.laneBits[value]);
  for (const VectorPlan::Access& access : accesses_) {
    if (!access.isUniform) widest = std::max<unsigned>(widest, 8 * access.location.size);
  }
  if (widest < 8) return false;
  plan_.lanes = kInterleave * registerBits / widest;
  if (const std::optional<unsigned> trips = constantTripCount(*function_, plan_.test, kMostLanes)) {
    if (*trips < plan_.lanes) plan_.lanes /= kInterleave;
    if (*trips < plan_.lanes) return false;
  }

  const auto registersFor = [&](unsigned bits) {
    return std::max(plan_.lanes * bits / registerBits, 1U);
  };
  // A round's counting and branch.
  unsigned scalar = 2;
  unsigned vector = 2;
  for (const InstId id : body()) {
    const Inst inst = instOf(id);
    if (inst.opcode == G_STORE) {
      ++scalar;
      vector += registersFor(function_->typeOf(inst.use(0)).bits());
    } else if (const unsigned bits = plan_.laneBits[inst.def()]; bits != 0) {
      const unsigned cost = costOf(inst);
      if (cost == 0) return false;
      scalar += sizeOf(*function_, inst);
      vector += cost * registersFor(bits == 1 || infoOf(inst.opcode).shape == Shape::Narrow ? widest
                                                                                            : bits);
    }
  }
  return 4 * vector <= 3 * scalar * plan_.lanes;
}

}  // namespace lathe::opt
