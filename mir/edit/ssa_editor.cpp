#include "mir/edit/ssa_editor.h"

#include "mir/debug_info.h"

namespace lathe::mir {

void SsaEditor::begin(Function& function) {
  Editor::begin(function);
  variables_.begin(function);
  firstVersion_ = function.graphVersion();
}

void SsaEditor::finishWith(const ControlFlowOptions& options) {
  if (function().debug) function().debug->locate({});
  commit();
  if (!hasChangedGraph()) return variables_.resolve();
  controlFlow_.run(function(), options);
  variables_.resolve(controlFlow_);
}

Variable SsaEditor::startWith(Value value) {
  const Variable variable = addVariable(typeOf(value));
  write(variable, value);
  return variable;
}

BlockId SsaEditor::enterNewBlock() {
  const BlockId next = addBlock();
  jump(next);
  setBlock(next);
  return next;
}

BlockId SsaEditor::goOnIf(Value condition) {
  const BlockId next = addBlock();
  const BlockId otherwise = addBlock();
  branch(condition, next, otherwise);
  setBlock(next);
  return otherwise;
}

void SsaEditor::repeatUntil(Value condition, BlockId header, double probabilityOfEnding) {
  const BlockId after = addBlock();
  branchWithProbability(condition, after, header, probabilityOfEnding);
  setBlock(after);
}

}  // namespace lathe::mir
