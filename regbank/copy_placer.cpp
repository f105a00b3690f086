#include "regbank/copy_placer.h"

#include <algorithm>
#include <utility>

namespace lathe::regbank {

using namespace mir;

uint32_t CopyPlacer::run(Function& function, const Demands& demands) {
  function_ = &function;
  sources_.assign(function.values.size());
  copies_.clear();
  for (const BlockId block : function.blocks.ids()) redirectInputs(block, demands);
  choosePlaces();
  insertCopies();
  return copies_.size();
}

void CopyPlacer::redirectInputs(BlockId id, const Demands& demands) {
  const Block& block = function_->blocks[id];
  const uint32_t phiCount = function_->phisOf(id).size();
  for (uint32_t index = 0; index < block.insts.size(); ++index) {
    const Inst inst = function_->insts[block.insts[index]];
    for (const Operand result : inst.defs()) {
      sources_[result.value()].afterDefinition = {id, std::max(index + 1, phiCount)};
    }
    demands.forEachInput(inst, [&](size_t at, Demand demand) {
      if (demand.bank == Bank::None || demand.bank == function_->values[inst.use(at)].bank) return;
      Place use = {id, index};
      if (inst.opcode == G_PHI) {
        const BlockId from = block.predecessors[at].block;
        use = {from, function_->blocks[from].insts.size() - 1};
      }
      redirect(inst.input(at), demand.bank, use);
    });
  }
}

void CopyPlacer::redirect(Operand& input, Bank bank, Place use) {
  const Value source = input.value();
  CopyId& id = sources_[source].copies[static_cast<size_t>(bank)];
  if (!id) id = copies_.add({source, function_->addValue(function_->typeOf(source), bank), use});
  Copy& copy = copies_[id];
  if (copy.place.block != use.block) copy.isUsedInOneBlock = false;
  copy.place = std::min(copy.place, use);

  input = copy.result;
  --function_->values[source].uses;
  ++function_->values[copy.result].uses;
}

void CopyPlacer::choosePlaces() {
  for (Copy& copy : copies_) {
    const Place early = sources_[copy.source].afterDefinition;
    const bool isUseColder =
        function_->blocks[copy.place.block].frequency < function_->blocks[early.block].frequency;
    if (!copy.isUsedInOneBlock || !isUseColder) copy.place = early;
  }
  std::ranges::sort(copies_, {},
                    [](const Copy& copy) { return std::pair(copy.place, copy.result); });
}

void CopyPlacer::insertCopies() {
  for (auto copy = copies_.begin(); copy != copies_.end();) {
    const BlockId block = copy->place.block;
    const List<InstId> insts = std::exchange(function_->blocks[block].insts, {});
    for (uint32_t index = 0; index < insts.size(); ++index) {
      for (; copy != copies_.end() && copy->place == Place{block, index}; ++copy) {
        const std::array<Operand, 2> operands = {copy->result, copy->source};
        function_->append(block, function_->addInst(COPY, 1, operands));
        // A call whose result has yet to change banks cannot be a jump.
        Inst& definition = function_->insts[function_->values[copy->source].def];
        if (definition.opcode == G_CALL)
          definition.variant = static_cast<unsigned>(CallKind::Plain);
      }
      function_->append(block, insts[index]);
    }
  }
}

}  // namespace lathe::regbank
