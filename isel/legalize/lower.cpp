// Sends an instruction that is to be lowered to its family, and lowers those that only move bits.
#include "isel/legalize/actions.h"

namespace lathe::isel {

using namespace mir;

namespace {

/// Bit casts, merges and unmerges: the inputs' bits, cut into the results.
void lowerRecut(Rewriter& r, Inst inst) {
  const std::span<Value> inputs = r.scratch(inst.inputs().size());
  std::ranges::transform(inst.inputs(), inputs.begin(), &Operand::value);
  const std::span<Value> results = r.scratch(inst.defCount);
  r.recut(inputs, r.typeOf(inst.def()), results);
  for (size_t at = 0; at < results.size(); ++at) r.replace(inst.def(at), results[at]);
}

/// A value of an odd width is recorded with zeros above it.
void lowerSite(Rewriter& r, Inst inst) {
  const std::span<Operand> inputs = r.scratch<Operand>(inst.operandCount);
  std::ranges::transform(inst.inputs(), inputs.begin(), [&](Operand input) -> Operand {
    const Type type = input.isValue() ? r.typeOf(input.value()) : s64;
    if (type != s1 && r.rules().fitsRegister(type)) return input;
    if (!type.isScalar() || type.bits() > 64) r.refuse("a recorded value must fit one register");
    return r.resize(G_ZEXT, Type::scalar(std::bit_ceil(std::max(type.bits(), 8U))), input.value());
  });
  r.emitLegal(inst.opcode, 0, inputs);
}

/// A barrier of its own for each register that holds some of the value.
void keepAlive(Rewriter& r, Value value) {
  const Type type = r.typeOf(value);
  if (r.rules().fitsRegister(type)) {
    const Operand operand = value;
    r.emitLegal(G_BARRIER, 0, {&operand, 1});
  } else if (type.isVector()) {
    for (const Value lane : r.lanesOf(value)) keepAlive(r, lane);
  } else {
    const Type word = r.rules().word();
    const std::span<Value> words = r.scratch((type.bits() + word.bits() - 1) / word.bits());
    r.recut({&value, 1}, word, words);
    for (const Value piece : words) keepAlive(r, piece);
  }
}

}  // namespace

Outcome lower(Rewriter& r, Inst inst) {
  const OpcodeInfo& info = infoOf(inst.opcode);
  switch (info.shape) {
    case Shape::Reinterpret:
      if (inst.opcode != G_BITCAST) r.refuse();
      [[fallthrough]];
    case Shape::Merge:
    case Shape::Unmerge: lowerRecut(r, inst); return {};
    case Shape::ExtractElement:
    case Shape::InsertElement:
    case Shape::Shuffle:
    case Shape::Reduce:
    case Shape::OrderedReduce: return lowerVector(r, inst);
    case Shape::BulkMemory: lowerBulkMemory(r, inst); return {};
    case Shape::Parameters: lowerParameters(r, inst); return {};
    case Shape::Call: lowerCall(r, inst); return {};
    case Shape::Return: lowerReturn(r, inst); return {};
    // Only stack colouring has a use for these.
    case Shape::Lifetime: return {};
    case Shape::ConstantTest: return r.constant(s1, 0);
    case Shape::StackMap: lowerSite(r, inst); return {};
    case Shape::Barrier:
      for (const Operand input : inst.inputs()) keepAlive(r, input.value());
      return {};
    default: break;
  }
  if (info.has(kFloat)) return lowerFloat(r, inst);
  switch (inst.opcode) {
    case COPY: return inst.use(0);
    case G_ZEXT:
    case G_SEXT:
    case G_ANYEXT:
    case G_TRUNC: return r.resize(inst.opcode, r.typeOf(inst.def()), inst.use(0));
    case G_SDIV:
    case G_UDIV:
    case G_SREM:
    case G_UREM: return lowerDivision(r, inst);
    default: return lowerInteger(r, inst);
  }
}

}  // namespace lathe::isel
