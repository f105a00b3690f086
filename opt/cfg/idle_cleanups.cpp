#include "opt/cfg/idle_cleanups.h"

#include <algorithm>

#include "mir/clauses.h"
#include "opt/matchers.h"

namespace lathe::opt {

using namespace mir;

namespace {

/// Of instructions on the way from one pad to its G_RESUME.
constexpr int kMostSteps = 96;

bool onlyResumes(const Function& function, BlockId pad) {
  Value exception = function.insts[function.blocks[pad].insts[0]].def();
  int steps = 0;
  for (Edge edge = {pad};; edge = function.blocks[edge.block].successors[0]) {
    const Value arriving = exception;
    for (const InstId id : function.blocks[edge.block].insts) {
      const Inst inst = function.insts[id];
      if (++steps > kMostSteps) return false;
      switch (inst.opcode) {
        case G_RESUME: return inst.use(0) == exception;
        case G_PHI:
          if (inst.use(edge.peer) == arriving) exception = inst.def();
          break;
        case G_LANDINGPAD:
        case G_LIFETIME_END:
        case G_BR: break;
        default:
          if (effectsOf(function, inst).isPinned) return false;
      }
    }
  }
}

}  // namespace

void removeIdleCleanups(GraphEditor& editor) {
  Function& function = editor.function();
  if (!function.personality) return;
  for (const BlockId block : function.blocks.ids()) {
    const Inst invoke = function.terminatorOf(block);
    if (invoke.opcode != G_INVOKE) continue;
    const List<Edge>& successors = function.blocks[block].successors;
    Inst& call =
        function
            .insts[*std::ranges::find_if(function.blocks[successors[0].block].insts, isInvokedCall,
                                         [&](InstId id) { return function.insts[id]; })];
    const bool onlyCleansUp = std::ranges::all_of(
        invoke.inputs(), [](Operand clause) { return clause == Clause::kCleanup; });
    if (!call.has(kNoUnwind) && !(onlyCleansUp && onlyResumes(function, successors[1].block)))
      continue;
    call.setCallKind(CallKind::Plain);
    editor.keepOnlyEdge(block, 0);
  }
}

}  // namespace lathe::opt
