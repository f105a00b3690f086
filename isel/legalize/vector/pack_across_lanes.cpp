// Lane accesses, shuffles and reductions of vectors in registers.
#include <algorithm>
#include <bit>

#include "isel/legalize/actions.h"
#include "isel/legalize/vector/packer.h"

namespace lathe::isel {

using namespace mir;
using Registers = Packer::Registers;

namespace {

/// Up to so many lanes, selects find one quicker than a trip through memory.
constexpr unsigned kMostLanesToSelect = 4;

Value extractAt(Packer& p, Value vector, uint64_t lane) {
  const Type type = p.r.typeOf(vector);
  if (lane >= type.lanes()) return p.r.function().undefined(type.element());
  const Registers registers = p.registersOf(vector);
  const unsigned perRegister = p.r.typeOf(registers[0]).lanes();
  const Value bits = p.unit.extract(registers[lane / perRegister], lane % perRegister);
  return type.element().isPointer() ? p.r.cast(G_INTTOPTR, p0, bits)
                                    : p.r.truncate(type.element(), bits);
}

Value extract(Packer& p, Value vector, Value index) {
  Rewriter& r = p.r;
  const Type type = r.typeOf(vector);
  if (r.registersIn(vector).empty() && r.function().isConstant(index)) return {};
  if (const std::optional<int64_t> lane = r.function().constantOf(index)) {
    return extractAt(p, vector, *lane);
  }
  if (type.lanes() <= kMostLanesToSelect || Packer::isMask(type)) return {};
  const unsigned room = std::bit_ceil(type.lanes());
  const unsigned laneBytes = type.element().bytes();
  const Value slot = r.stackAllocate(room * laneBytes, Align(16));
  r.store(vector, slot, {Align(16)});
  // No index may reach past the slot.
  const Value offset = r.binary(G_MUL, r.binary(G_AND, index, room - 1), laneBytes);
  return r.load(type.element(), r.pointerAdd(slot, offset), {Align(laneBytes)});
}

Value insert(Packer& p, Value vector, Value element, Value index) {
  Rewriter& r = p.r;
  const Type type = r.typeOf(vector);
  const std::optional<int64_t> lane = r.function().constantOf(index);
  if (Packer::isMask(type) && r.registersIn(vector).empty()) return {};
  const Registers registers = p.registersOf(vector);
  const Type each = r.typeOf(registers[0]);
  element = type.element().isPointer() ? r.cast(G_PTRTOINT, s64, element)
                                       : r.resize(G_SEXT, each.element(), element);
  if (lane) {
    if (static_cast<uint64_t>(*lane) >= type.lanes()) return vector;
    Value& changed = registers[*lane / each.lanes()];
    changed = p.unit.insert(changed, *lane % each.lanes(), element);
    return p.assemble(type, registers);
  }
  if (type.lanes() - 1 > lowBits(each.elementBits())) return {};
  const Value wanted = p.unit.splat(each, r.truncate(each.element(), index));
  const Value elements = p.unit.splat(each, element);
  for (size_t at = 0; at < registers.size(); ++at) {
    const Value numbers =
        p.unit.constantByLane(each, [&](unsigned own) { return at * each.lanes() + own; });
    registers[at] =
        p.unit.blend(p.unit.compare(Predicate::Eq, wanted, numbers), elements, registers[at]);
  }
  return p.assemble(type, registers);
}

struct SourceLane {
  Value source;
  int lane = 0;
};

/// None unless the lanes are constants, or one scalar, that need not come from a register.
Value rebuilt(Packer& p, Type type, std::span<const SourceLane> picks) {
  const std::span<Value> lanes = p.r.scratch(picks.size());
  Value variable;
  for (size_t at = 0; at < picks.size(); ++at) {
    const auto [source, lane] = picks[at];
    if (source && !p.unit.hasKnownLanes(source)) return {};
    lanes[at] = source ? p.unit.extract(source, lane) : p.r.function().undefined(type.element());
    if (p.r.isConstantOrUndefined(lanes[at])) continue;
    if (variable && variable != lanes[at]) return {};
    variable = lanes[at];
  }
  return p.unit.build(type, lanes);
}

/// The first shuffle takes from two sources, and each further one from one more.
Value gatherLanes(Packer& p, Type type, std::span<SourceLane> picks) {
  if (const Value built = rebuilt(p, type, picks)) return built;
  const auto size = static_cast<int>(type.lanes());
  Value result = std::ranges::find_if(picks, [](SourceLane pick) { return !!pick.source; })->source;
  for (bool isDone = false; !isDone;) {
    Value other;
    isDone = true;
    const Pattern pattern(size, [&](size_t at) {
      if (at >= picks.size() || !picks[at].source) return Pattern::kAny;
      if (picks[at].source == result) return picks[at].lane;
      if (!other) other = picks[at].source;
      isDone &= picks[at].source == other;
      return picks[at].source == other ? size + picks[at].lane : Pattern::kAny;
    });
    result = p.unit.shuffle(result, other ? other : result, pattern);
    for (int at = 0; at < std::ssize(picks); ++at) {
      if (pattern[at] != Pattern::kAny) picks[at] = {result, at};
    }
  }
  return result;
}

Value shuffle(Packer& p, Inst inst) {
  const Type type = p.r.typeOf(inst.def());
  const int inputLanes = p.r.typeOf(inst.use(0)).lanes();
  if (!type.isVector() || inputLanes == 1) return {};
  const bool areListed = p.r.registersIn(inst.use(0)).empty();
  if (Packer::isMask(type) && areListed && p.r.registersIn(inst.use(1)).empty()) return {};
  const unsigned laneBits = p.laneBitsOf(inst.use(areListed ? 1 : 0));
  const std::array inputs = {p.narrowRegistersOf(inst.use(0), laneBits),
                             p.narrowRegistersOf(inst.use(1), laneBits)};
  const Type each = registerType(128, laneBits);
  const auto perRegister = static_cast<int>(each.lanes());

  const std::span<const Operand> mask = inst.inputs().subspan(2);
  const Registers results = p.r.scratch((mask.size() + perRegister - 1) / perRegister);
  for (size_t at = 0; at < results.size(); ++at) {
    const std::span<const Operand> rest = mask.subspan(at * perRegister);
    const std::span<const Operand> choices = rest.first(std::min<size_t>(rest.size(), perRegister));
    // A broadcast over several registers is made once.
    if (at > 0 && std::ranges::equal(choices, mask.first(choices.size()))) {
      results[at] = results[0];
      continue;
    }
    const std::span<SourceLane> picks = p.r.scratch<SourceLane>(choices.size());
    std::ranges::transform(choices, picks.begin(), [&](Operand choice) {
      if (choice.imm() < 0) return SourceLane();
      const int lane = choice.imm() % inputLanes;
      return SourceLane{inputs[choice.imm() / inputLanes][lane / perRegister], lane % perRegister};
    });
    results[at] = gatherLanes(p, each, picks);
  }
  return p.assemble(type, results);
}

Value reduceMask(Packer& p, Opcode step, Value mask) {
  Rewriter& r = p.r;
  const unsigned lanes = r.typeOf(mask).lanes();
  if (lanes > 64 || r.registersIn(mask).empty()) return {};
  const Value bits = p.bitsOfMask(mask);
  if (step == G_ADD || step == G_XOR) return r.truncate(s1, r.unary(G_CTPOP, bits));
  // As a signed number, a set bit is -1.
  if (step == G_OR || step == G_UMAX || step == G_SMIN) return r.compare(Predicate::Ne, bits, 0);
  return r.compare(Predicate::Eq, bits, r.bitRun(s64, 0, lanes));
}

Value reduce(Packer& p, Opcode step, Value vector) {
  const Type type = p.r.typeOf(vector);
  if (Packer::isMask(type)) return reduceMask(p, step, vector);
  if (!std::has_single_bit(type.lanes())) return {};
  Registers registers = p.registersOf(vector);
  for (; registers.size() > 1; registers = registers.first(registers.size() / 2)) {
    for (size_t at = 0; at < registers.size() / 2; ++at) {
      registers[at] = p.unit.apply(step, registers[2 * at], registers[2 * at + 1]);
    }
  }
  Value rest = registers[0];
  if (rest && p.unit.isWide(rest)) {
    const auto [low, high] = p.unit.halvesOf(rest);
    rest = p.unit.apply(step, low, high);
  }
  if (!rest) return {};
  const auto size = static_cast<int>(p.r.typeOf(rest).lanes());
  const int lanes = std::min<int>(size, type.lanes());
  if (const Value combined = lanes == size ? p.unit.combineLanes(step, rest) : Value()) {
    return p.unit.extract(combined, 0);
  }
  for (int half = lanes / 2; half > 0; half /= 2) {
    const Pattern upper(size, [&](int at) { return at < half ? half + at : Pattern::kAny; });
    rest = p.unit.apply(step, rest, p.unit.shuffle(rest, rest, upper));
    if (!rest) return {};
  }
  return p.unit.extract(rest, 0);
}

}  // namespace

Value packAcrossLanes(Packer& p, Inst inst) {
  switch (infoOf(inst.opcode).shape) {
    case Shape::ExtractElement: return extract(p, inst.use(0), inst.use(1));
    case Shape::InsertElement: return insert(p, inst.use(0), inst.use(1), inst.use(2));
    case Shape::Shuffle: return shuffle(p, inst);
    case Shape::OrderedReduce: {
      const Opcode step = stepOfReduction(inst.opcode);
      const Value total = inst.has(kAllowsReassociation) ? reduce(p, step, inst.use(1)) : Value();
      return total ? p.r.binary(step, inst.use(0), total) : total;
    }
    default: return reduce(p, stepOfReduction(inst.opcode), inst.use(0));
  }
}

}  // namespace lathe::isel
