// Vectors as lists of scalars. A lane that nothing uses costs nothing, as the selector skips it.
#include <algorithm>

#include "isel/legalize/actions.h"

namespace lathe::isel {

using namespace mir;

namespace {

/// As a tree, whose steps need not wait for each other.
Value reduce(Rewriter& r, Opcode step, std::span<Value> lanes) {
  for (size_t stride = 1; stride < lanes.size(); stride *= 2) {
    for (size_t at = 0; at + stride < lanes.size(); at += 2 * stride) {
      lanes[at] = r.binary(step, lanes[at], lanes[at + stride]);
    }
  }
  return lanes[0];
}

// A lane that is chosen at run time is found by selects, so no index can reach other memory.

Value extract(Rewriter& r, std::span<const Value> lanes, Value index) {
  if (const std::optional<int64_t> known = r.function().constantOf(index)) {
    const bool exists = static_cast<uint64_t>(*known) < lanes.size();
    return exists ? lanes[*known] : r.function().undefined(r.typeOf(lanes[0]));
  }
  Value result = lanes[0];
  for (size_t at = 1; at < lanes.size(); ++at) {
    result = r.select(r.compare(Predicate::Eq, index, at), lanes[at], result);
  }
  return result;
}

Value insert(Rewriter& r, std::span<Value> lanes, Value element, Value index) {
  if (const std::optional<int64_t> known = r.function().constantOf(index)) {
    if (static_cast<uint64_t>(*known) < lanes.size()) lanes[*known] = element;
  } else {
    for (size_t at = 0; at < lanes.size(); ++at) {
      lanes[at] = r.select(r.compare(Predicate::Eq, index, at), element, lanes[at]);
    }
  }
  return r.gather(lanes);
}

Value shuffle(Rewriter& r, std::span<const Value> first, std::span<const Value> second,
              std::span<const Operand> mask) {
  const std::span<Value> lanes = r.scratch(mask.size());
  std::ranges::transform(mask, lanes.begin(), [&](Operand choice) {
    if (choice.imm() < 0) return r.function().undefined(r.typeOf(first[0]));
    const auto at = static_cast<size_t>(choice.imm());
    return at < first.size() ? first[at] : second[at - first.size()];
  });
  return r.gather(lanes);
}

}  // namespace

Opcode stepOfReduction(Opcode reduction) {
  switch (reduction) {
    case G_VECREDUCE_ADD: return G_ADD;
    case G_VECREDUCE_MUL: return G_MUL;
    case G_VECREDUCE_AND: return G_AND;
    case G_VECREDUCE_OR: return G_OR;
    case G_VECREDUCE_XOR: return G_XOR;
    case G_VECREDUCE_SMIN: return G_SMIN;
    case G_VECREDUCE_SMAX: return G_SMAX;
    case G_VECREDUCE_UMIN: return G_UMIN;
    case G_VECREDUCE_UMAX: return G_UMAX;
    case G_VECREDUCE_FMIN: return G_FMINNUM;
    case G_VECREDUCE_FMAX: return G_FMAXNUM;
    case G_VECREDUCE_FMINIMUM: return G_FMINIMUM;
    case G_VECREDUCE_FMAXIMUM: return G_FMAXIMUM;
    case G_VECREDUCE_SEQ_FADD: return G_FADD;
    default: assert(reduction == G_VECREDUCE_SEQ_FMUL); return G_FMUL;
  }
}

Outcome scalarize(Rewriter& r, Inst inst) {
  const Type type = r.typeOf(inst.def());
  if (!type.isVector()) r.refuse();
  const size_t inputCount = inst.opcode == G_PHI ? 0 : inst.inputs().size();
  const std::span<Operand> inputs = r.scratch<Operand>(inputCount);
  const std::span<std::span<const Value>> inputLanes =
      r.scratch<std::span<const Value>>(inputCount);
  for (size_t at = 0; at < inputCount; ++at) {
    inputs[at] = inst.input(at);
    if (inputs[at].isValue() && r.typeOf(inst.use(at)).isVector()) {
      inputLanes[at] = r.lanesOf(inst.use(at));
    }
  }

  const std::span<Value> values = r.scratch(type.lanes());
  const std::span<Value> flags = r.scratch(type.lanes());
  for (size_t lane = 0; lane < values.size(); ++lane) {
    for (size_t at = 0; at < inputCount; ++at) {
      if (!inputLanes[at].empty()) inputs[at] = inputLanes[at][lane];
    }
    const Outcome outcome = r.build(inst.opcode, type.element(), inputs, inst.flags());
    values[lane] = outcome.value;
    flags[lane] = outcome.flag;
  }
  return {r.gather(values), inst.defCount == 2 ? r.gather(flags) : Value()};
}

Value lowerVector(Rewriter& r, Inst inst) {
  const std::span<Value> lanes = r.lanesOf(inst.use(0));
  switch (infoOf(inst.opcode).shape) {
    case Shape::ExtractElement: return extract(r, lanes, inst.use(1));
    case Shape::InsertElement: return insert(r, lanes, inst.use(1), inst.use(2));
    case Shape::Shuffle: return shuffle(r, lanes, r.lanesOf(inst.use(1)), inst.inputs().subspan(2));
    case Shape::Reduce: return reduce(r, stepOfReduction(inst.opcode), lanes);
    default: {
      Value result = inst.use(0);
      for (const Value lane : r.lanesOf(inst.use(1))) {
        result = r.binary(stepOfReduction(inst.opcode), result, lane);
      }
      return result;
    }
  }
}

}  // namespace lathe::isel
