#include "mir/build/atomic_updates.h"

#include "support/error.h"

namespace lathe::mir {

Value buildUpdate(Builder& builder, Opcode opcode, Value old, Value operand) {
  using enum Predicate;
  const auto apply = [&](Opcode operation) { return builder.binary(operation, old, operand); };
  switch (opcode) {
    case G_ATOMICRMW_XCHG: return operand;
    case G_ATOMICRMW_ADD: return apply(G_ADD);
    case G_ATOMICRMW_AND: return apply(G_AND);
    case G_ATOMICRMW_OR: return apply(G_OR);
    case G_ATOMICRMW_XOR: return apply(G_XOR);
    case G_ATOMICRMW_MAX: return apply(G_SMAX);
    case G_ATOMICRMW_MIN: return apply(G_SMIN);
    case G_ATOMICRMW_UMAX: return apply(G_UMAX);
    case G_ATOMICRMW_UMIN: return apply(G_UMIN);
    case G_ATOMICRMW_FADD: return apply(G_FADD);
    case G_ATOMICRMW_FSUB: return apply(G_FSUB);
    case G_ATOMICRMW_FMAX: return apply(G_FMAXNUM);
    case G_ATOMICRMW_FMIN: return apply(G_FMINNUM);
    case G_ATOMICRMW_FMAXIMUM: return apply(G_FMAXIMUM);
    case G_ATOMICRMW_FMINIMUM: return apply(G_FMINIMUM);
    case G_ATOMICRMW_NAND: return builder.binary(G_XOR, apply(G_AND), -1);
    case G_ATOMICRMW_USUB_SAT: return apply(G_USUBSAT);
    case G_ATOMICRMW_USUB_COND: {
      const Value fits = builder.compare(Uge, old, operand);
      return builder.select(fits, apply(G_SUB), old);
    }
    case G_ATOMICRMW_UINC_WRAP: {
      const Value next = builder.binary(G_ADD, old, 1);
      const Value zero = builder.constant(builder.typeOf(old), 0);
      return builder.select(builder.compare(Uge, old, operand), zero, next);
    }
    case G_ATOMICRMW_UDEC_WRAP: {
      // Zero wraps to the largest number, so one compare finds it and all above the limit.
      const Value next = builder.binary(G_ADD, old, -1);
      return builder.select(builder.compare(Uge, next, operand), operand, next);
    }
    default: fail(infoOf(opcode).name, " is not an atomic update");
  }
}

Flagged buildCompareExchange(Builder& builder, Value pointer, Value expected, Value replacement,
                             Access access) {
  Function& function = builder.function();
  const Flagged found = {function.addValue(builder.typeOf(expected)), function.addValue(s1)};
  const std::array<Operand, 6> operands = {found.value, found.flag,  pointer,
                                           expected,    replacement, access};
  builder.emitInst(G_ATOMIC_CMPXCHG_WITH_SUCCESS, 2, operands);
  return found;
}

}  // namespace lathe::mir
