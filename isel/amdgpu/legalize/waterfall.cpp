// A waterfall loop. Each round takes the inputs of the first lane that is left, and serves all
// lanes that have the same. The instruction must stay inside the loop: after it, the lanes have
// come together again.

#include <vector>

#include "isel/amdgpu/intrinsics.h"
#include "isel/amdgpu/legalize/preparer.h"

namespace lathe::amdgpu {

using namespace mir;

void buildWaterfall(SsaEditor& editor, Inst inst, std::initializer_list<size_t> inputs) {
  std::vector<Operand> operands(inst.operands().begin(), inst.operands().end());
  std::vector<Variable> kept;
  for (Operand& def : std::span(operands).first(inst.defCount)) {
    const Type type = editor.typeOf(def.value());
    kept.push_back(editor.startWith(editor.undefined(type)));
    def = editor.function().addValue(type);
  }

  const BlockId header = editor.enterNewBlock();
  Value isServed = editor.constant(s1, 1);
  for (const size_t at : inputs) {
    if (editor.function().values[inst.use(at)].isRematerializable) continue;
    const Value first = buildReadLane(editor, inst.use(at));
    isServed = editor.binary(G_AND, editor.compare(Predicate::Eq, inst.use(at), first), isServed);
    operands[inst.defCount + at] = first;
  }
  const BlockId latch = editor.goOnIf(isServed);
  editor.emitInst(inst.opcode, inst.defCount, operands);
  for (size_t at = 0; at < kept.size(); ++at) editor.write(kept[at], operands[at].value());
  editor.jump(latch);

  editor.setBlock(latch);
  editor.repeatUntil(isServed, header);
  for (size_t at = 0; at < kept.size(); ++at) editor.replace(inst.def(at), editor.read(kept[at]));
}

}  // namespace lathe::amdgpu
