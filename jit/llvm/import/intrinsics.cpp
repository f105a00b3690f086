// G_INTRINSIC, and the opcodes that stand for an intrinsic and have no match in Lathe. Each becomes
// an IR call that is in no function, so that the translator's one account of intrinsics serves.

#include <llvm/IR/Constants.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>

#include "jit/llvm/import/scope.h"
#include "jit/llvm/translate/instructions/instructions.h"
#include "jit/llvm/versions.h"

namespace lathe::jit::llvm_mir {
namespace {

struct Row {
  std::string_view opcode;
  std::string_view intrinsic;
};

constexpr auto kRows = std::to_array<Row>({
    {"G_FCANONICALIZE", "llvm.canonicalize"},
    {"G_FFREXP", "llvm.frexp"},
    {"G_FMODF", "llvm.modf"},
    {"G_FSINCOS", "llvm.sincos"},
    {"G_LROUND", "llvm.lround"},
    {"G_LLROUND", "llvm.llround"},
    {"G_INTRINSIC_LRINT", "llvm.lrint"},
    {"G_INTRINSIC_LLRINT", "llvm.llrint"},
    {"G_GET_ROUNDING", "llvm.get.rounding"},
    {"G_SET_ROUNDING", "llvm.set.rounding"},
    {"G_READCYCLECOUNTER", "llvm.readcyclecounter"},
});

llvm::Intrinsic::ID intrinsicNamed(Text name) {
  if (!name.starts_with("llvm.")) failExpecting("the name of an intrinsic", name);
  return intrinsicWithName(name);
}

class IntrinsicCall {
 public:
  /// The arguments start at the input `first`.
  IntrinsicCall(Scope& scope, const Instruction& inst, size_t first)
      : scope_(scope), context_(scope.context), inst_(inst), first_(first) {}

  void import(Text name) {
    const llvm::Intrinsic::ID intrinsic = intrinsicNamed(name);
    const auto overloads = scope_.names.overloadsOf(intrinsic);
    const auto callee =
        std::ranges::find_if(overloads, [&](const auto* each) { return suits(*each); });
    if (intrinsic == llvm::Intrinsic::not_intrinsic || callee == overloads.end()) {
      fail("the IR module declares no intrinsic '", name.str(), "' for these operands");
    }
    llvm::SmallVector<llvm::Value*> arguments;
    for (const llvm::Argument& parameter : (*callee)->args()) {
      arguments.push_back(argumentFor(parameter));
    }
    auto* call = llvm::CallInst::Create(const_cast<llvm::Function*>(*callee), arguments);
    scope_.standIns.emplace_back(call);

    translate::translateIntrinsic(context_, *call, intrinsic);
    for (size_t at = 0; at < inst_.results.size(); ++at) {
      scope_.define(inst_.result(at), context_.leavesOf(call)[at]);
    }
  }

 private:
  Text inputFor(const llvm::Argument& parameter) const {
    return inst_.input(first_ + parameter.getArgNo());
  }

  bool suits(const llvm::Function& callee) const {
    const auto leaves = context_.layouts.leavesOf(context_.layouts.of(callee.getReturnType()));
    // LLVM leaves out the type of a result that must be the same as the first one's.
    const auto isReturned = [](const translate::Leaf& leaf, const Operand& result) {
      const Type written = Scope::writtenType(result.text);
      return !written || written == leaf.type;
    };
    const auto isPassed = [&](const llvm::Argument& parameter) {
      if (parameter.hasAttribute(llvm::Attribute::ImmArg))
        return parameter.getType()->isIntegerTy();
      return context_.layouts.of(parameter.getType()).type ==
             scope_.builder.typeOf(scope_.use(inputFor(parameter)));
    };
    return first_ + callee.arg_size() == inst_.inputs.size() &&
           std::ranges::equal(leaves, inst_.results, isReturned) &&
           std::ranges::all_of(callee.args(), isPassed);
  }

  llvm::Value* argumentFor(const llvm::Argument& parameter) {
    llvm::Type* type = parameter.getType();
    if (parameter.hasAttribute(llvm::Attribute::ImmArg)) {
      const llvm::APInt number(64, inst_.immediate(first_ + parameter.getArgNo()), true);
      return llvm::ConstantInt::get(type, number.sextOrTrunc(type->getIntegerBitWidth()));
    }
    llvm::Value* placeholder = scope_.standIns.emplace_back(new llvm::Argument(type)).get();
    context_.bind(placeholder, scope_.use(inputFor(parameter)));
    return placeholder;
  }

  Scope& scope_;
  translate::Context& context_;
  const Instruction& inst_;
  size_t first_;
};

}  // namespace

bool importIntrinsic(Scope& scope, const Instruction& inst) {
  const auto* row = std::ranges::find(kRows, std::string_view(inst.opcode), &Row::opcode);
  if (row != kRows.end()) {
    IntrinsicCall(scope, inst, 0).import(row->intrinsic);
  } else if (inst.opcode == "G_INTRINSIC" || inst.opcode == "G_INTRINSIC_W_SIDE_EFFECTS") {
    IntrinsicCall(scope, inst, 1).import(argumentOf(inst.input(0), "intrinsic").ltrim('@'));
  } else if (inst.opcode == "G_TRAP" || inst.opcode == "G_UBSANTRAP") {
    scope.builder.emitEffect(G_TRAP, {});
  } else if (inst.opcode == "G_DEBUGTRAP") {
    scope.builder.emitEffect(G_DEBUGTRAP, {});
  } else {
    return false;
  }
  return true;
}

}  // namespace lathe::jit::llvm_mir
