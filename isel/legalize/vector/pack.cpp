// Sends an instruction on vectors to its family, and does those that work register by register.
#include <algorithm>
#include <bit>

#include "isel/legalize/actions.h"
#include "isel/legalize/vector/packer.h"

namespace lathe::isel {

using namespace mir;
using Registers = Packer::Registers;

namespace {

/// A mask that is in registers already sets the width for those that are not.
unsigned commonLaneBits(const Packer& p, std::span<const Operand> inputs) {
  const auto held = std::ranges::find_if(
      inputs, [&](Operand input) { return !p.r.registersIn(input.value()).empty(); });
  return p.laneBitsOf((held != inputs.end() ? *held : inputs[0]).value());
}

Value packArithmetic(Packer& p, Inst inst, Opcode opcode) {
  const Type type = p.r.typeOf(inst.def());
  const bool isLogic = opcode == G_AND || opcode == G_OR || opcode == G_XOR;
  if (Packer::isMask(type) && !isLogic) return {};
  const unsigned laneBits = commonLaneBits(p, inst.inputs());
  const std::optional<bool> isLesser = asOrderedExtreme(inst);
  std::array<Registers, 3> inputs;
  for (size_t at = 0; at < inst.inputs().size(); ++at) {
    inputs[at] = p.registersOf(inst.use(at), laneBits);
  }
  for (size_t at = 0; at < inputs[0].size(); ++at) {
    const auto input = [&](size_t which) {
      return inputs[which].empty() ? Value() : inputs[which][at];
    };
    const Value quick = isLesser ? p.unit.orderedExtreme(*isLesser, input(0), input(1)) : Value();
    inputs[0][at] = quick ? quick : p.unit.apply(opcode, input(0), input(1), input(2));
    if (!inputs[0][at]) return {};
  }
  return p.assemble(type, inputs[0]);
}

/// An undefined lane of a mask may hold any bits, and a frozen one may not.
Value packFreeze(Packer& p, Inst inst) {
  const Type type = p.r.typeOf(inst.def());
  const Registers registers = p.registersOf(inst.use(0));
  for (Value& each : registers) {
    const Type lanes = p.r.typeOf(each);
    each = p.unit.emit(G_FREEZE, lanes, std::array{Operand(each)});
    if (Packer::isMask(type))
      each = p.unit.compare(Predicate::Slt, each, p.unit.constant(lanes, 0));
  }
  return p.assemble(type, registers);
}

Value packCompare(Packer& p, Inst inst) {
  const Predicate predicate = inst.input(0).predicate();
  const unsigned bits = p.r.typeOf(inst.use(1)).elementBits();
  if (bits < (isFloat(predicate) ? 32 : 8) || hasConstantOutcome(p.r.function(), inst)) return {};
  const Registers lhs = p.registersOf(inst.use(1));
  const Registers rhs = p.registersOf(inst.use(2));
  for (size_t at = 0; at < lhs.size(); ++at) lhs[at] = p.unit.compare(predicate, lhs[at], rhs[at]);
  return p.assemble(p.r.typeOf(inst.def()), lhs);
}

Value packSelect(Packer& p, Inst inst) {
  const Value condition = inst.use(0);
  const unsigned laneBits = commonLaneBits(p, inst.inputs().subspan(1));
  const Registers ifTrue = p.registersOf(inst.use(1), laneBits);
  const Registers ifFalse = p.registersOf(inst.use(2), laneBits);
  const Registers masks =
      p.r.typeOf(condition).isVector() ? p.registersOf(condition, laneBits) : Registers();
  for (size_t at = 0; at < ifTrue.size(); ++at) {
    const std::array<Operand, 3> inputs = {condition, ifTrue[at], ifFalse[at]};
    ifTrue[at] = masks.empty() ? p.unit.emit(G_SELECT, p.r.typeOf(ifTrue[at]), inputs)
                               : p.unit.blend(masks[at], ifTrue[at], ifFalse[at]);
  }
  return p.assemble(p.r.typeOf(inst.def()), ifTrue);
}

Registers placesFor(Packer& p, Type type, Type each) {
  return p.r.scratch((type.lanes() + each.lanes() - 1) / each.lanes());
}

Value packPhi(Packer& p, Type type) {
  const Type each = p.registerTypeFor(type, Packer::usualLaneBitsOf(type));
  const Registers phis = placesFor(p, type, each);
  for (Value& phi : phis) phi = p.unit.emit(G_PHI, each, {});
  return p.assemble(type, phis);
}

/// The bytes of a vector in memory from `offset` on, which a register may not reach past.
struct Stretch {
  Value pointer;
  Access access;
  unsigned offset = 0;
  unsigned bytes = 0;

  Stretch after(unsigned skipped) const {
    return {pointer, access, offset + skipped, bytes - std::min(bytes, skipped)};
  }
};

Value loadRegister(Packer& p, Type type, const Stretch& from) {
  if (from.bytes >= type.bytes()) return p.r.load(type, from.pointer, from.access, from.offset);
  if (type.bits() > 128) {
    const Type half = registerType(128, type.elementBits());
    const Value low = loadRegister(p, half, from);
    return p.unit.join(low, loadRegister(p, half, from.after(16)));
  }
  Value loaded = p.r.function().undefined(type);
  for (unsigned done = 0; done < from.bytes;) {
    const unsigned bytes = std::bit_floor(from.bytes - done);
    const Value piece =
        p.r.load(Type::scalar(8 * bytes), from.pointer, from.access, from.offset + done);
    loaded = p.unit.insert(p.unit.as(8 * bytes, loaded), done / bytes, piece);
    done += bytes;
  }
  return p.unit.as(type.elementBits(), loaded);
}

void storeRegister(Packer& p, Value value, const Stretch& to) {
  if (to.bytes >= p.r.typeOf(value).bytes())
    return p.r.store(value, to.pointer, to.access, to.offset);
  if (p.unit.isWide(value)) {
    const auto [low, high] = p.unit.halvesOf(value);
    storeRegister(p, low, to);
    return storeRegister(p, high, to.after(16));
  }
  for (unsigned done = 0; done < to.bytes;) {
    const unsigned bytes = std::bit_floor(to.bytes - done);
    const Value piece = p.unit.extract(p.unit.as(8 * bytes, value), done / bytes);
    p.r.store(piece, to.pointer, to.access, to.offset + done);
    done += bytes;
  }
}

std::optional<Outcome> packAccess(Packer& p, Inst inst) {
  const Value value = inst.first[0].value();
  const Type type = p.r.typeOf(value);
  if (Packer::isMask(type) || !inst.access().isPlain() || p.r.packedBitsOf(value)) {
    return std::nullopt;
  }
  const Type each = p.registerTypeFor(type, type.elementBits());
  const Registers registers =
      inst.opcode == G_LOAD ? placesFor(p, type, each) : p.registersOf(value);
  Stretch rest = {inst.first[1].value(), inst.access(), 0, type.bytes()};
  for (Value& held : registers) {
    if (inst.opcode == G_LOAD) {
      held = loadRegister(p, each, rest);
    } else {
      storeRegister(p, held, rest);
    }
    rest = rest.after(each.bytes());
  }
  return inst.opcode == G_LOAD ? Outcome(p.assemble(type, registers)) : Outcome();
}

Value packValue(Packer& p, Inst inst) {
  switch (inst.opcode) {
    case COPY: return inst.use(0);
    case G_FREEZE: return packFreeze(p, inst);
    case G_PTR_ADD: return packArithmetic(p, inst, G_ADD);
    case G_PTRMASK: return packArithmetic(p, inst, G_AND);
    case G_PTRTOINT:
    case G_INTTOPTR: return p.assemble(p.r.typeOf(inst.def()), p.registersOf(inst.use(0)));
    default: break;
  }
  switch (infoOf(inst.opcode).shape) {
    case Shape::Unary:
    case Shape::Binary:
    case Shape::Ternary: return packArithmetic(p, inst, inst.opcode);
    case Shape::Compare: return packCompare(p, inst);
    case Shape::Select: return packSelect(p, inst);
    case Shape::Phi: return packPhi(p, p.r.typeOf(inst.def()));
    case Shape::Widen:
    case Shape::Narrow:
    case Shape::Convert: return packConversion(p, inst);
    case Shape::ExtractElement:
    case Shape::InsertElement:
    case Shape::Shuffle:
    case Shape::OrderedReduce:
    case Shape::Reduce: return packAcrossLanes(p, inst);
    default: return {};
  }
}

}  // namespace

std::optional<Outcome> pack(Rewriter& r, Inst inst) {
  if (infoOf(inst.opcode).shape == Shape::Intrinsic) return r.vectorUnit().lowerIntrinsic(inst);
  const auto isUnfit = [&](Operand operand) {
    const Type type = operand.isValue() ? r.typeOf(operand.value()) : Type();
    return type.isVector() && !Packer::holds(type);
  };
  if (std::ranges::any_of(inst.operands(), isUnfit)) return std::nullopt;
  Packer packer(r);
  if (inst.opcode == G_LOAD || inst.opcode == G_STORE) return packAccess(packer, inst);
  const Value result = packValue(packer, inst);
  return result ? std::optional<Outcome>(result) : std::nullopt;
}

}  // namespace lathe::isel
