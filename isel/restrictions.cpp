#include "isel/restrictions.h"

#include <algorithm>

#include "mir/text/text.h"
#include "support/error.h"

namespace lathe::isel {

using namespace mir;

namespace {

bool passesFloats(const Signature& signature) {
  const auto isFloat = [](const Parameter& each) { return each.isFloat || each.isVector(); };
  return std::ranges::any_of(signature.parameters, isFloat) ||
         std::ranges::any_of(signature.results, isFloat);
}

bool hasExplicitFloats(const Function& function) {
  const auto usesFloats = [&](Inst inst) {
    return infoOf(inst.opcode).has(kFloat) || inst.opcode == G_INLINEASM ||
           (inst.opcode == G_VAARG && inst.input(1).imm() != 0) ||
           (inst.opcode == G_CALL && passesFloats(function.signatureOf(inst.input(0).signature())));
  };
  const auto isVector = [](const ValueInfo& value) { return value.type.isVector(); };
  return passesFloats(function.ownSignature()) || std::ranges::any_of(function.insts, usesFloats) ||
         std::ranges::any_of(function.values, isVector);
}

void checkOperand(const Function& function, Inst inst, Operand operand) {
  // Inline asm may name what the compiler must leave alone.
  if (!operand.isValue() || inst.opcode == INLINEASM) return;
  const FunctionAttributes& attributes = function.attributes;
  if (operand.constraint() == Constraint::Fixed &&
      attributes.reservedRegisters.contains(operand.fixedReg())) {
    fail("'", print(function, inst), "' needs ",
         function.machine().registerNames[numberOf(operand.fixedReg())], ", which is reserved");
  }
  if (attributes.noFloatRegisters && function.values[operand.value()].bank == Bank::Fpr) {
    fail("'", print(function, inst), "' needs a float register, and those are turned off");
  }
}

}  // namespace

void checkCallBans(const Function& function, std::vector<SymbolId>& warnedCallees) {
  if (!function.module().bansCalls()) return;
  for (const Block& block : function.blocks) {
    for (const InstId id : block.insts) {
      const Inst call = function.insts[id];
      if (call.opcode != G_CALL || function.values[call.use(1)].opcode != G_GLOBAL_VALUE) continue;
      const SymbolId callee = function.defOf(call.use(1)).input(0).symbol();
      const Symbol& symbol = function.symbolOf(callee);
      if (symbol.callBan == CallBan::Error) {
        fail("the call of '", symbol.name, "' is forbidden: ", symbol.callBanReason);
      }
      if (symbol.callBan == CallBan::Warning) warnedCallees.push_back(callee);
    }
  }
}

void settleFloatRegisters(Function& function) {
  FunctionAttributes& attributes = function.attributes;
  if (attributes.noFloatRegisters) {
    // Other compilers would pass them in general registers, used or not.
    if (passesFloats(function.ownSignature()))
      fail("it passes floats or vectors, and the float registers are turned off");
    attributes.noImplicitFloat = true;
  } else if (attributes.noImplicitFloat && !hasExplicitFloats(function)) {
    attributes.noFloatRegisters = true;
  }
}

void checkRegisterUse(const Function& function) {
  if (!function.attributes.noFloatRegisters && function.attributes.reservedRegisters.empty())
    return;
  for (const Block& block : function.blocks) {
    for (const InstId id : block.insts) {
      const Inst inst = function.insts[id];
      for (const Operand operand : inst.operands()) checkOperand(function, inst, operand);
    }
  }
}

}  // namespace lathe::isel
