// Which instructions on vector registers every selector takes.
#include <algorithm>

#include "isel/legalize/rules.h"

namespace lathe::isel {

using namespace mir;

namespace {

/// Of a 128-bit register.
bool namesLane(const Function& function, Value vector, Value index) {
  const Type type = function.typeOf(vector);
  const std::optional<int64_t> lane = function.constantOf(index);
  return type.bits() == 128 && lane && static_cast<uint64_t>(*lane) < type.lanes();
}

/// Such an insert is better made a part of the G_BUILD_VECTOR.
bool fillsGap(const Function& function, Inst insert) {
  const Inst vector = function.defOf(insert.use(0));
  if (vector.opcode != G_BUILD_VECTOR) return vector.opcode == G_IMPLICIT_DEF;
  return function.values[vector.use(*function.constantOf(insert.use(2)))].opcode == G_IMPLICIT_DEF;
}

}  // namespace

bool VectorRules::isLegal(Features features, const Function& function, Inst inst) const {
  const Shape shape = infoOf(inst.opcode).shape;
  if (shape == Shape::Intrinsic) return isSelectableIntrinsic(features, function, inst);
  const auto typeOf = [&](Operand operand) {
    return operand.isValue() ? function.typeOf(operand.value()) : Type();
  };
  const auto fits = [&](Operand each) {
    return !typeOf(each).isVector() || isRegister(typeOf(each));
  };
  if (!std::ranges::all_of(inst.operands(), fits)) return false;

  const Type type = typeOf(inst.first[0]);
  switch (inst.opcode) {
    case G_PHI:
    case G_SELECT:
    case G_FREEZE:
    case COPY: return true;
    case G_LOAD:
    case G_STORE: return typeOf(inst.first[1]) == p0 && !isAtomic(function, inst);
    case G_BITCAST:
      return type.bits() == 128 || (type.isVector() && typeOf(inst.input(0)).isVector());
    case G_BUILD_VECTOR: return type.bits() == 128;
    case G_EXTRACT_VECTOR_ELT: return namesLane(function, inst.use(0), inst.use(1));
    case G_INSERT_VECTOR_ELT:
      return namesLane(function, inst.use(0), inst.use(2)) && !fillsGap(function, inst) &&
             hasInstruction(features, inst.opcode, type);
    default:
      return std::ranges::all_of(inst.operands(),
                                 [&](Operand each) { return typeOf(each) == type; }) &&
             hasInstruction(features, inst.opcode, type);
  }
}

}  // namespace lathe::isel
