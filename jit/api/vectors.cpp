// A body's instructions that move between the lanes of vectors.

#include "jit/api/body.h"
#include "support/error.h"

namespace lathe::api {
namespace {

using enum mir::Opcode;

mir::Opcode reductionFor(LatheOp op, Type type) {
  const Kind kind = type.kind();
  const bool isFloat = kind == Kind::Float;
  const bool isLogical = op == LATHE_AND || op == LATHE_OR || op == LATHE_XOR;
  if (isLogical ? isFloat : kind == Kind::Bool) fail("the operator does not take ", type);
  switch (op) {
    case LATHE_ADD: return isFloat ? G_VECREDUCE_SEQ_FADD : G_VECREDUCE_ADD;
    case LATHE_MUL: return isFloat ? G_VECREDUCE_SEQ_FMUL : G_VECREDUCE_MUL;
    case LATHE_AND: return G_VECREDUCE_AND;
    case LATHE_OR: return G_VECREDUCE_OR;
    case LATHE_XOR: return G_VECREDUCE_XOR;
    case LATHE_MIN:
      return isFloat                ? G_VECREDUCE_FMIN
             : kind == Kind::Signed ? G_VECREDUCE_SMIN
                                    : G_VECREDUCE_UMIN;
    case LATHE_MAX:
      return isFloat                ? G_VECREDUCE_FMAX
             : kind == Kind::Signed ? G_VECREDUCE_SMAX
                                    : G_VECREDUCE_UMAX;
    default: fail("the operator cannot combine lanes");
  }
}

}  // namespace

Type Body::vectorTypeOf(LatheValue value) const {
  const Type type = ownTypeOf(value, "the vector");
  if (!type.isVector()) fail("it takes a vector, not ", type);
  return type;
}

LatheValue Body::splat(LatheType vector, LatheValue element) {
  startInstruction("splat");
  const Type type = Type::ofValue(vector);
  if (!type.isVector()) fail("it makes a vector, not ", type);
  return define(builder_.splat(type.lowered(), use(element, type.element(), "the element")), type);
}

LatheValue Body::extractLane(LatheValue vector, LatheValue lane) {
  startInstruction("extract lane");
  const Type type = vectorTypeOf(vector);
  const mir::Value index = builder_.binary(G_AND, useInteger(lane, "the lane"), type.lanes() - 1);
  return define(builder_.emit(G_EXTRACT_VECTOR_ELT, type.lowered().element(),
                              {use(vector, type, "the vector"), index}),
                type.element());
}

LatheValue Body::insertLane(LatheValue vector, LatheValue lane, LatheValue element) {
  startInstruction("insert lane");
  const Type type = vectorTypeOf(vector);
  const mir::Value index = builder_.binary(G_AND, useInteger(lane, "the lane"), type.lanes() - 1);
  return define(builder_.emit(G_INSERT_VECTOR_ELT, type.lowered(),
                              {use(vector, type, "the vector"),
                               use(element, type.element(), "the element"), index}),
                type);
}

LatheValue Body::shuffle(LatheValue first, LatheValue second, const uint32_t* lanes, size_t count) {
  startInstruction("shuffle");
  const Type type = vectorTypeOf(isLiteral(first) ? second : first);
  if (!lanes || count < 2 || count > 64 || !std::has_single_bit(count))
    fail("a vector has 2, 4, 8, 16, 32 or 64 lanes");
  std::vector<mir::Operand> inputs = {use(first, type, "the first vector"),
                                      use(second, type, "the second vector")};
  for (const uint32_t lane : std::span(lanes, count)) {
    if (lane >= 2 * type.lanes()) fail("the two vectors have no lane ", lane);
    inputs.push_back(mir::Operand::ofImm(static_cast<int32_t>(lane)));
  }
  const Type result(LATHE_VECTOR(type.element().number(), count));
  return define(builder_.emit(G_SHUFFLE_VECTOR, result.lowered(), inputs), result);
}

LatheValue Body::reduce(LatheOp op, LatheValue vector) {
  startInstruction("reduce");
  const Type type = vectorTypeOf(vector);
  const mir::Opcode opcode = reductionFor(op, type);
  const mir::Type element = type.lowered().element();
  const mir::Value input = use(vector, type, "the vector");
  const mir::Value result =
      infoOf(opcode).shape == mir::Shape::OrderedReduce
          ? builder_.emit(opcode, element,
                          {builder_.floatConstant(element, op == LATHE_ADD ? -0.0 : 1.0), input})
          : builder_.emit(opcode, element, {input});
  return define(withFastMath(result), type.element());
}

}  // namespace lathe::api
