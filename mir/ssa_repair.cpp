#include "mir/ssa_repair.h"

#include "mir/debug_info.h"
#include "mir/dominators.h"
#include "mir/variables.h"

namespace lathe::mir {
namespace {

void replaceInput(Function& function, Operand& input, Value replacement) {
  --function.values[input.value()].uses;
  ++function.values[replacement].uses;
  input = input.withValue(replacement);
}

/// Turns each value that has a use out of its reach into a variable with one write.
class DominanceRepair {
 public:
  explicit DominanceRepair(Function& function) : function_(function) {}

  void run() {
    dominators_.compute(function_);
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
    /// None for a floating value.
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
    return !home || dominators_.dominates(home, block);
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
    replaceInput(function_, input, variables_.readBefore(definition.variable, block, index));
  }

  Function& function_;
  Dominators dominators_;
  Variables variables_;
  Table<Value, Definition> definitions_;
};

}  // namespace

void restoreDominance(Function& function) { DominanceRepair(function).run(); }

void removeSingleInputPhis(Function& function) {
  Table<Value, Value> replacements;
  const auto finalValueOf = [&](Value value) {
    return replacements[value] ? replacements[value] : value;
  };
  // An input comes from an earlier block, so what replaces it is known by then.
  for (const BlockId id : function.blocks.ids()) {
    Block& block = function.blocks[id];
    if (block.predecessors.size() != 1) continue;
    const std::span<const InstId> phis = function.phisOf(id);
    if (phis.empty()) continue;
    replacements.resize(function.values.size());
    for (const InstId phi : phis) {
      replacements[function.insts[phi].def()] = finalValueOf(function.insts[phi].use(0));
      function.dropUses(function.insts[phi]);
    }
    block.insts = List(block.insts.span().subspan(phis.size()));
  }
  if (replacements.empty()) return;

  for (const Block& block : function.blocks) {
    for (const InstId id : block.insts) {
      for (Operand& input : function.insts[id].inputs()) {
        if (input.isValue()) replaceInput(function, input, finalValueOf(input.value()));
      }
    }
  }
  if (function.debug) function.debug->replaceValues(finalValueOf);
}

}  // namespace lathe::mir
