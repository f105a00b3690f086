#include "opt/combine_floats.h"

#include <algorithm>

#include "mir/builtins.h"
#include "opt/dead_code.h"
#include "opt/matchers.h"

namespace lathe::opt {

using namespace mir;

namespace {

constexpr double kNegativeProbability = 1.0 / 4096;

bool mayFuse(const Inst& inst) { return inst.opcode == G_FADD && inst.has(kAllowsContraction); }

/// Whether one of the few branches that lead only to `block` has ruled out `number < 0`.
bool isGuardedAgainstNegative(const Function& function, BlockId block, Value number) {
  constexpr int kMostBranches = 4;
  for (int step = 0; step < kMostBranches && function.blocks[block].predecessors.size() == 1;
       ++step) {
    const Edge edge = function.blocks[block].predecessors[0];
    block = edge.block;
    const Inst branch = function.terminatorOf(block);
    if (branch.opcode != G_BRCOND || function.values[branch.use(0)].opcode != G_FCMP) continue;
    const Inst compare = function.defOf(branch.use(0));
    if (compare.use(1) == number && function.constantOf(compare.use(2)) == 0 &&
        holdsFor(compare.input(0).predicate(), outcome::kLess) != (edge.peer == 0)) {
      return true;
    }
  }
  return false;
}

}  // namespace

void fuseProducts(Function& function, GraphEditor& editor) {
  if (std::ranges::none_of(function.insts, mayFuse)) return;
  const auto isProduct = [&](Operand input) {
    const ValueInfo& info = function.values[input.value()];
    const Type lane = info.type.element();
    return info.opcode == G_FMUL && info.uses == 1 &&
           function.insts[info.def].has(kAllowsContraction) &&
           (lane == s32 || lane == s64 || (lane == s16 && function.machine().isGpu()));
  };
  editor.begin(function);
  for (const BlockId block : function.blocks.ids()) {
    editor.rewrite(block, [&](InstId id) {
      const Inst sum = function.insts[id];
      if (!mayFuse(sum) || std::ranges::none_of(sum.inputs(), isProduct)) return editor.keep(id);
      const size_t at = isProduct(sum.input(0)) ? 0 : 1;
      const Inst product = function.defOf(sum.use(at));
      editor.replace(sum.def(),
                     editor.ternary(G_FMA, product.use(0), product.use(1), sum.use(1 - at)));
      editor.erase(id);
    });
  }
  editor.finish();
  removeDeadCode(function);
}

void expandSquareRoots(Function& function, GraphEditor& editor) {
  const auto isRoot = [&](const Inst& inst) {
    return inst.opcode == G_CALL && inst.defCount == 1 && inst.operandCount == 4 &&
           function.signatureOf(inst.input(0).signature()).results[0].isFloat &&
           builtinCalledBy(function, inst) == G_FSQRT;
  };
  if (std::ranges::none_of(function.insts, isRoot)) return;
  editor.begin(function);
  for (const BlockId block : function.blocks.ids()) {
    bool awaitsInvokedCall = isCallingBlock(function, block);
    editor.rewrite(block, [&](InstId id) {
      const Inst call = function.insts[id];
      awaitsInvokedCall &= !isInvokedCall(call);
      if (awaitsInvokedCall || !isRoot(call)) return editor.keep(id);
      const Value input = call.use(2);
      if (isGuardedAgainstNegative(function, block, input)) {
        editor.replace(call.def(), editor.unary(G_FSQRT, input));
        return editor.erase(id);
      }
      const Variable root = editor.startWith(editor.unary(G_FSQRT, input));
      const Value isNegative =
          editor.compare(Predicate::FOlt, input, editor.floatConstant(editor.typeOf(input), 0));
      const BlockId failing = editor.addBlock();
      const BlockId after = editor.addBlock();
      editor.branchWithProbability(isNegative, failing, after, kNegativeProbability);
      editor.setBlock(failing);
      function.blocks[failing].isCold = true;
      Value result;
      editor.call(call.input(0).signature(), call.use(1), {&input, 1}, {&result, 1});
      editor.latest().addFlags(kNoBuiltin | kNoUnwind);
      editor.write(root, result);
      editor.jump(after);
      editor.setBlock(after);
      editor.replace(call.def(), editor.read(root));
      editor.erase(id);
    });
  }
  editor.finish();
}

}  // namespace lathe::opt
