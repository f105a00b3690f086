#include "mir/edit/ssa_repair.h"

#include "mir/analysis/dominators.h"
#include "mir/build/variables.h"
#include "mir/debug_info.h"

namespace lathe::mir {
namespace {

/// Turns each value that has a use out of its reach into a variable with one write.
class DominanceRepair {
 public:
  explicit DominanceRepair(Function& function) : function_(function) {}

  void run() {
    variables_.begin(function_);
    findDefinitions();
    for (const BlockId block : function_.blocks.ids()) repairUsesIn(block);
    if (function_.debug) {
      for (DebugValue& debug : function_.debug->values) {
        if (!reaches(debug.place, debug.block)) debug.place = {};
      }
    }
    variables_.resolve();
  }

 private:
  struct Definition {
    /// None for a rematerializable value.
    BlockId block;
    Variable variable;
  };

  void findDefinitions() {
    definitions_.assign(function_.values.size());
    for (const BlockId block : function_.blocks.ids()) {
      for (const InstId id : function_.blocks[block].insts) {
        for (const Operand def : function_.insts[id].defs()) {
          definitions_[def.value()].block = block;
        }
      }
    }
  }

  bool reaches(Operand operand, BlockId block) const {
    const BlockId home = operand.isValue() ? definitions_[operand.value()].block : BlockId();
    return !home || function_.dominators().dominates(home, block);
  }

  void repairUsesIn(BlockId id) {
    const Block& block = function_.blocks[id];
    for (uint32_t at = function_.phisOf(id).size(); at < block.insts.size(); ++at) {
      for (Operand& input : function_.insts[block.insts[at]].inputs()) repair(input, id, at);
    }
    for (const Edge& edge : block.successors) {
      for (const InstId phi : function_.phisOf(edge.block)) {
        repair(function_.insts[phi].input(edge.peer), id, block.insts.size());
      }
    }
  }

  void repair(Operand& input, BlockId block, uint32_t index) {
    if (reaches(input, block)) return;
    Definition& definition = definitions_[input.value()];
    if (!definition.variable) {
      definition.variable = variables_.add(function_.typeOf(input.value()));
      variables_.write(definition.variable, definition.block, input.value());
    }
    editor_.setInput(input, variables_.readBefore(definition.variable, block, index));
  }

  Function& function_;
  Editor editor_{function_};
  Variables variables_;
  Table<Value, Definition> definitions_;
};

}  // namespace

void restoreDominance(Function& function) { DominanceRepair(function).run(); }

void removeSingleInputPhis(Function& function) {
  Editor editor(function);
  for (const BlockId block : function.blocks.ids()) {
    if (function.blocks[block].predecessors.size() != 1) continue;
    const std::span<const InstId> phis = function.phisOf(block);
    for (const InstId phi : phis) {
      editor.replace(function.insts[phi].def(), function.insts[phi].use(0));
      editor.erase(phi);
    }
    editor.removeFirst(block, phis.size());
  }
  editor.commit();
}

}  // namespace lathe::mir
