// Inline asm with no text. It holds back loads, and each output is the input that is tied to it.

#include "mir/inline_asm.h"

#include "jit/llvm/import/scope.h"

namespace lathe::jit::llvm_mir {
namespace {

void emitClobbers(Scope& scope, const Instruction& inst) {
  std::string constraints;
  for (const Operand& operand : inst.inputs) {
    if (!operand.isDef || !operand.isPhysical()) continue;
    constraints +=
        concat(constraints.empty() ? "" : ",", "~{", operand.text.drop_front().str(), '}');
  }
  const mir::InlineAsm assembly(scope.function().machine(), "", std::move(constraints));
  if (assembly.clobbers.empty()) return;
  scope.builder.emitEffect(G_INLINEASM, {scope.function().addInlineAsm(assembly)});
}

}  // namespace

bool importInlineAsm(Scope& scope, const Instruction& inst) {
  if (inst.opcode != "INLINEASM") return false;
  if (!Text(unquoted(inst.input(0).ltrim('&'))).trim().empty()) {
    fail("inline asm in LLVM's MIR is supported only if it is empty");
  }
  std::vector<Value> outputs(inst.inputs.size(), scope.builder.constant(mir::s64, 0));
  std::vector<mir::Operand> used;
  for (const Operand& operand : inst.inputs) {
    if (operand.isDef || !operand.text.starts_with("%")) continue;
    const Value value = scope.use(operand.text);
    if (!scope.function().values[value].isRematerializable) used.emplace_back(value);
    const size_t tie = operand.text.find("(tied-def ");
    if (tie == Text::npos) continue;
    const uint32_t output = numberAfter("(tied-def ", operand.text.substr(tie).split(')').first);
    if (output >= outputs.size()) failExpecting("a tie to an output", operand.text);
    outputs[output] = value;
  }
  scope.builder.emitInst(G_BARRIER, 0, used);
  emitClobbers(scope, inst);
  for (size_t at = 0; at < inst.inputs.size(); ++at) {
    const Operand& operand = inst.inputs[at];
    if (operand.isDef && !operand.isPhysical()) scope.define(operand.text, outputs[at]);
  }
  return true;
}

}  // namespace lathe::jit::llvm_mir
