// Reads the operands of inline asm, and translates asm with no instructions in it, which programs
// use to hold back the optimiser. Unless it names a register it needs none: an output is whatever
// the input that is tied to it was.

#include "mir/inline_asm.h"

#include <llvm/IR/InstrTypes.h>

#include "jit/llvm/translate/instructions/asm_operands.h"

namespace lathe::jit::translate {
namespace {

using Constraint = llvm::InlineAsm::ConstraintInfo;

bool hasInstructions(llvm::StringRef text) {
  while (!(text = text.ltrim(" \t\r\n;")).empty()) {
    if (text.starts_with("#") || text.starts_with("//") || text.starts_with("${:comment}")) {
      text = text.split('\n').second;
    } else if (text.consume_front("/*") && text.contains("*/")) {
      text = text.split("*/").second;
    } else {
      return true;
    }
  }
  return false;
}

/// A name in braces, or one of x86's letters for a single register.
bool namesRegister(llvm::StringRef code) {
  return code.starts_with("{") || code == "Yz" ||
         (code.size() == 1 && llvm::StringRef("abcdSDAtu").contains(code[0]));
}

bool isFixedRegister(const Constraint& constraint) {
  return std::ranges::all_of(constraint.Codes, namesRegister);
}

std::vector<AsmOperand> operandsOf(const llvm::CallBase& call, const llvm::InlineAsm& assembly) {
  std::vector<AsmOperand> operands;
  unsigned next = 0;
  for (Constraint& constraint : assembly.ParseConstraints()) {
    // An input with no alternatives is tied to this one in all of them.
    const int alwaysTied = constraint.MatchingInput;
    constraint.selectAlternative(0);
    if (alwaysTied >= 0) constraint.MatchingInput = alwaysTied;
    AsmOperand& operand = operands.emplace_back(AsmOperand{std::move(constraint)});
    if (!operand.constraint.hasArg()) continue;
    operand.pointee = call.getParamElementType(next);
    operand.argument = call.getArgOperand(next++);
  }
  return operands;
}

/// Whether it puts a value into a certain register, takes one from there, or clobbers one. Other
/// code may count on each of those, such as a collector that scans the stack.
bool touchesNamedRegister(const mir::Machine& machine, const Constraint& constraint) {
  if (constraint.Type == llvm::InlineAsm::isLabel) return false;
  if (constraint.Type != llvm::InlineAsm::isClobber) return isFixedRegister(constraint);
  return std::ranges::any_of(constraint.Codes, [&](llvm::StringRef name) {
    return machine.asmSyntax->registerNamed(name.trim("{}")) != mir::Reg::None;
  });
}

/// The input that shares an output's register, or null.
const AsmOperand* sourceOf(const Constraint& output, std::span<const AsmOperand> operands) {
  if (output.hasMatchingInput()) return &operands[output.MatchingInput];
  if (!isFixedRegister(output)) return nullptr;
  for (const AsmOperand& operand : operands) {
    const Constraint& input = operand.constraint;
    if (input.Type == llvm::InlineAsm::isInput && input.Codes == output.Codes) return &operand;
  }
  return nullptr;
}

/// What an output of `type` reads from the register that `input` was put in.
Value passThrough(Context& context, const AsmOperand& input, Type type) {
  if (input.constraint.isIndirect) fail("an indirect input tied to an output is not supported");
  const Type from = context.layouts.typeOf(input.argument->getType());
  const Value value = context.valueOf(input.argument);
  if (from.bits() == type.bits()) return context.reinterpret(type, value);
  if (from.isVector() || type.isVector()) fail("tied vectors of different sizes are not supported");
  const Value bits = context.reinterpret(integersOf(from), value);
  return context.reinterpret(type, context.builder.resize(G_ZEXT, integersOf(type), bits));
}

void emitBarrier(Context& context, const llvm::CallBase& call) {
  std::vector<mir::Operand> inputs;
  for (const llvm::Value* argument : call.args()) {
    for (const Value leaf : context.leavesOf(argument)) {
      if (!context.function().values[leaf].isRematerializable) inputs.emplace_back(leaf);
    }
  }
  context.builder.emitInst(G_BARRIER, 0, inputs);
}

}  // namespace

Value translateInlineAsm(Context& context, const llvm::CallBase& call) {
  const auto& assembly = *llvm::cast<llvm::InlineAsm>(call.getCalledOperand());
  const std::vector<AsmOperand> operands = operandsOf(call, assembly);
  const std::span<const Leaf> leaves = context.layouts.leavesOf(context.layouts.of(call.getType()));
  if (std::cmp_not_equal(std::ranges::count_if(operands, &AsmOperand::isResult), leaves.size())) {
    fail("an aggregate as one output of inline asm is not supported");
  }
  const auto isScalable = [](const AsmOperand& operand) {
    return (operand.argument != nullptr && operand.argument->getType()->isScalableTy()) ||
           (operand.pointee != nullptr && operand.pointee->isScalableTy());
  };
  if (call.getType()->isScalableTy() || std::ranges::any_of(operands, isScalable))
    fail("a scalable vector is not supported in inline asm");
  const mir::Machine& machine = context.function().machine();
  const auto needsAllocator = [&](const AsmOperand& operand) {
    const Constraint& constraint = operand.constraint;
    if (!machine.isGpu()) return touchesNamedRegister(machine, constraint);
    return constraint.Type == llvm::InlineAsm::isOutput && isFixedRegister(constraint) &&
           !sourceOf(constraint, operands);
  };
  const bool hasText = hasInstructions(assembly.getAsmString());
  if (hasText || std::ranges::any_of(operands, needsAllocator)) {
    return translateAssembled(context, call, operands, hasText);
  }
  emitBarrier(context, call);
  const std::span<Value> results = context.allocate(leaves.size());
  size_t next = 0;
  for (const AsmOperand& operand : operands) {
    if (operand.constraint.Type != llvm::InlineAsm::isOutput) continue;
    const AsmOperand* source = sourceOf(operand.constraint, operands);
    if (operand.isResult()) {
      const Type type = leaves[next].type;
      results[next++] = source ? passThrough(context, *source, type) : context.zero(type);
    } else if (source) {
      const Value value = passThrough(context, *source, context.layouts.typeOf(operand.pointee));
      context.builder.store(value, context.valueOf(operand.argument), {});
    }
  }
  if (!call.use_empty()) context.bindLeaves(&call, results);
  return {};
}

}  // namespace lathe::jit::translate
