#include "jit/pipeline/function_source.h"

#include <algorithm>

#include "mir/builtins.h"

namespace lathe::jit {

using namespace mir;

namespace {

std::vector<Function*> functionsOf(const Program& program) {
  std::vector<Function*> functions(program.functions.size());
  std::ranges::transform(program.functions, functions.begin(),
                         [](const auto& owned) { return owned.get(); });
  return functions;
}

}  // namespace

BuiltFunctions::BuiltFunctions(const Program& program, Features features)
    : BuiltFunctions(*program.module, functionsOf(program), features) {}

BuiltFunctions::BuiltFunctions(const Module& module, std::vector<Function*> functions,
                               Features features)
    : functions_(std::move(functions)) {
  // The builder, and MIR text of version 1, have no other way to say so.
  bool hasStrictFloats = false;
  for (const SymbolId id : module.symbols().ids())
    hasStrictFloats |= accessesFloatEnvironment(module.symbol(id).name);
  definitions_.reserve(functions_.size());
  for (Function* const function : functions_) {
    FunctionAttributes& attributes = function->attributes;
    attributes.allow(features);
    const bool isGeneric = function->stage == Stage::Translate;
    attributes.hasStrictFloats |= hasStrictFloats && isGeneric;
    definitions_.push_back({function->symbol, isGeneric ? attributes.inlining : Inlining::Never,
                            isGeneric && attributes.optimize && !attributes.isOptimized});
  }
}

bool BuiltFunctions::listUsers(size_t index, std::vector<uint32_t>& users) {
  if (!uses_) {
    uses_.emplace();
    for (uint32_t user = 0; user < functions_.size(); ++user) {
      const Function& function = *functions_[user];
      if (function.personality) uses_->emplace_back(function.personality, user);
      for (const Inst& inst : function.insts) {
        for (const Operand input : inst.inputs()) {
          if (!input.is(OperandKind::Symbol)) continue;
          const uint32_t count =
              inst.opcode == G_GLOBAL_VALUE ? function.values[inst.def()].uses : 1;
          uses_->insert(uses_->end(), count, {input.symbol(), user});
        }
      }
    }
    std::ranges::sort(*uses_);
  }
  const Function& function = *functions_[index];
  for (const auto [symbol, user] :
       std::ranges::equal_range(*uses_, function.symbol, {}, [](auto use) { return use.first; }))
    users.push_back(user);
  return function.stage == Stage::Translate && function.deadLabels.empty() &&
         !isEntryPoint(function.ownSignature().convention) &&
         std::ranges::none_of(function.blocks,
                              [](const Block& block) { return static_cast<bool>(block.label); });
}

}  // namespace lathe::jit
