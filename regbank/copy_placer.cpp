#include "regbank/copy_placer.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

namespace lathe::regbank {

using namespace mir;

void CopyPlacer::plan(const Function& function, const Demands& demands, const CopySites& sites) {
  function_ = &function;
  sites_ = &sites;
  uses_.clear();
  servedBy_.clear();
  copies_.clear();
  demands.forEachUse([&](const Use& use) {
    if (use.demand.bank != function.values[use.input].bank) uses_.push_back(use);
  });
  std::ranges::sort(uses_, {},
                    [](const Use& use) { return std::tuple(use.input, use.inst, use.at); });
  forEachValueIn(uses_, [&](std::span<const Use> uses) { planValue(uses); });
}

void CopyPlacer::planValue(std::span<const Use> uses) {
  tree_.build(*sites_, uses);
  const std::span<const UseTree::Fork> forks = tree_.forks();
  services_.assign(forks.size(), {});
  for (const Use& use : uses) services_[tree_.forkOf(use)].hasUse = true;

  for (size_t at = forks.size(); at-- > 0;) {
    Service& service = services_[at];
    const Site& site = (*sites_)[forks[at].cheapest];
    service.hasCopy = deservesCopy(service, site, uses[0].demand.bank);
    if (at == 0) break;
    Service& parent = services_[forks[at].parent];
    parent.copiesBelow += service.hasCopy ? 1 : service.copiesBelow;
    parent.priceBelow += service.hasCopy ? site.price() : service.priceBelow;
  }
  // The highest copy on each path is the one that is made.
  for (size_t at = 0; at < forks.size(); ++at) {
    Service& service = services_[at];
    service.copy = services_[forks[at].parent].copy;
    if (!service.copy && service.hasCopy) {
      service.copy = addCopy(uses[0], (*sites_)[forks[at].cheapest]);
    }
  }
  servedBy_.resize(servedBy_.size() + uses.size());
  for (size_t at = uses.size(); at-- > 0;) {
    const CopyId id = services_[tree_.forkOf(uses[at])].copy;
    servedBy_[servedBy_.size() - uses.size() + at] = id;
    Copy& copy = copies_[id];
    copy.use = uses[at];
    const Place use = sites_->placeOf(uses[at]);
    if (use.block == copy.place.block) copy.place = std::min(copy.place, use);
  }
}

/// Where two sites cost the same, the value stays in the gpr bank for as long as it can, since
/// calls preserve more registers there.
bool CopyPlacer::deservesCopy(const Service& service, const Site& site, Bank bank) const {
  if (service.hasUse || (service.copiesBelow > 1 && !site.isInLoop)) return true;
  if (service.copiesBelow == 1 && bank != Bank::Gpr) {
    return isCheaper(site.price(), service.priceBelow);
  }
  return !isCheaper(service.priceBelow, site.price());
}

CopyPlacer::CopyId CopyPlacer::addCopy(const Use& use, const Site& site) {
  const Place early = sites_->afterDefinitionOf(use.input);
  const Place late = {site.block, function_->blocks[site.block].insts.size() - 1};
  const bool isEarly = use.demand.bank == Bank::Gpr && early.block == site.block;
  return copies_.add({use, site, isEarly ? early : late});
}

void CopyPlacer::apply(Function& function) {
  editor_.begin(function);
  for (Copy& copy : copies_) {
    copy.result = function.addValue(function.typeOf(copy.use.input), copy.use.demand.bank);
  }
  for (size_t at = 0; at < uses_.size(); ++at) {
    editor_.setInput(function.insts[uses_[at].inst].input(uses_[at].at),
                     copies_[servedBy_[at]].result);
  }
  const bool hasNewBlocks = splitEdges(function);
  insertCopies(function);
  if (hasNewBlocks) controlFlow_.run(function);
}

bool CopyPlacer::splitEdges(Function& function) {
  const BlockId firstNew(function.blocks.size());
  for (Copy& copy : copies_) {
    if (!copy.site.successor) continue;
    BlockId middle = function.blocks[copy.site.block].successors[*copy.site.successor].block;
    if (middle < firstNew) {
      middle = editor_.splitEdge(copy.site.block, *copy.site.successor);
      function.append(middle, function.addInst(G_BR, 0, {}));
    }
    copy.place = {middle, 0};
  }
  return function.blocks.contains(firstNew);
}

void CopyPlacer::insertCopies(Function& function) {
  std::ranges::sort(copies_, {},
                    [](const Copy& copy) { return std::pair(copy.place, copy.result); });
  for (const Copy& copy : copies_) {
    const std::array<Operand, 2> operands = {copy.result, copy.use.input};
    editor_.insert(copy.place.block, copy.place.index, function.addInst(COPY, 1, operands));
    // A call whose result has yet to change banks cannot be a jump.
    Inst& definition = function.insts[function.values[copy.use.input].def];
    if (definition.opcode == G_CALL && definition.callKind() == CallKind::Tail)
      definition.setCallKind(CallKind::Plain);
  }
  editor_.commit();
}

}  // namespace lathe::regbank
