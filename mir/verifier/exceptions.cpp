// Checks that invokes, the calls that they guard and their landing pads belong together.

#include "mir/clauses.h"
#include "mir/verifier/checks.h"

namespace lathe::mir::verifier {
namespace {

/// Whether the block is that successor of a G_INVOKE.
bool followsInvoke(const Site& site, uint32_t successor) {
  const Function& function = site.function;
  const List<Edge>& predecessors = function.blocks[site.block].predecessors;
  return predecessors.size() == 1 && predecessors[0].peer == successor &&
         function.terminatorOf(predecessors[0].block).opcode == G_INVOKE;
}

void checkClauses(const Site& site) {
  const std::span<const Operand> operands = site.inst().operands();
  for (size_t at = 0; at < operands.size(); ++at) {
    site.requireAt(at, operands[at].is(OperandKind::Imm), "expected a 32-bit number");
  }
  const bool isWhole = forEachClause(operands, [&](Clause clause) {
    for (const Operand selector : clause.selectors) {
      site.require(selector.imm() > 0 && selector.imm() <= std::ssize(site.function.caughtTypes),
                   "a clause names a type that the function does not list");
    }
  });
  site.require(isWhole, "a filter lacks some of its types");
}

void checkInvoke(const Site& site) {
  const Function& function = site.function;
  const Block& block = function.blocks[site.block];
  site.require(!function.machine().isGpu(), "a GPU has no exceptions");
  site.require(bool(function.personality), "an invoke needs its function to have a personality");
  site.require(block.successors.size() == 2, "an invoke has 2 successors");
  checkClauses(site);
  for (const Edge& edge : block.successors) {
    site.require(
        function.blocks[edge.block].predecessors.size() == 1 && function.phisOf(edge.block).empty(),
        "a successor of an invoke can have no other predecessor, and no phi");
  }

  if (function.stage >= Stage::Select) {
    const Inst call = block.insts.size() > 1 ? function.insts[block.insts.end()[-2]] : Inst();
    return site.require(isCall(call) && call.defCount == 0,
                        "an invoke must follow a call that has no results");
  }
  const auto instOf = [&](InstId id) { return function.insts[id]; };
  const List<InstId>& calling = function.blocks[block.successors[0].block].insts;
  site.require(std::ranges::count_if(calling, isInvokedCall, instOf) == 1,
               "its first successor must have one 'invoke G_CALL'");
  site.require(instOf(function.blocks[block.successors[1].block].insts[0]).opcode == G_LANDINGPAD,
               "its second successor must start with G_LANDINGPAD");
}

}  // namespace

void checkExceptions(const Function& function) {
  for (const BlockId block : function.blocks.ids()) {
    const List<InstId>& insts = function.blocks[block].insts;
    for (const InstId id : insts) {
      const Site site{function, block, id};
      const Inst inst = site.inst();
      if (inst.opcode == G_INVOKE || inst.opcode == function.machine().invoke) {
        checkInvoke(site);
      } else if (inst.opcode == G_LANDINGPAD) {
        site.require(id == insts[0] && followsInvoke(site, 1),
                     "G_LANDINGPAD must start the second successor of a G_INVOKE");
      } else if (inst.opcode == G_RESUME) {
        site.require(!function.machine().isGpu(), "a GPU has no exceptions");
        site.require(bool(function.personality),
                     "G_RESUME needs its function to have a personality");
      } else if (isInvokedCall(inst)) {
        site.require(followsInvoke(site, 0),
                     "this call must be in the first successor of a G_INVOKE");
      }
    }
  }
}

}  // namespace lathe::mir::verifier
