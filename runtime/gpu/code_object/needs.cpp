#include "runtime/gpu/code_object/needs.h"

#include <algorithm>

#include "support/error.h"

namespace lathe::runtime {
namespace {

uint32_t saturated(uint64_t bytes) { return std::min<uint64_t>(bytes, UINT32_MAX); }

}  // namespace

ModuleNeeds::ModuleNeeds(const Object& object, const Gpu& gpu) : object_(object), gpu_(gpu) {
  for (const GpuFunction& function : object.gpuFunctions) {
    if (!function.kernel) addVariablesOf(function, common_);
    for (const GpuReference& reference : function.references) {
      if (reference.isShared() && isDynamic(reference.symbol))
        dynamicAlign_ = std::max(dynamicAlign_, reference.align);
    }
  }
  buildCallGraph();
  for (size_t at = 0; at < object.gpuFunctions.size(); ++at) {
    if (object.gpuFunctions[at].kernel) addKernel(FunctionId(at));
  }
  for (size_t at = 0; at < object.gpuFunctions.size(); ++at) {
    const GpuFunction& function = object.gpuFunctions[at];
    if (function.lacksInputs && nodes_[FunctionId(at)].totals.readsInputs) {
      fail("'", object.symbols[function.symbol].name,
           "' calls a function that reads a kernel's inputs, which a shader does not have");
    }
  }
  placeDynamicShared();
  for (const KernelNeeds& needs : kernels_) checkLimits(needs);
}

void ModuleNeeds::addVariablesOf(const GpuFunction& function, SharedLayout& layout) const {
  for (const GpuReference& reference : function.references) {
    const SymbolId variable = reference.symbol;
    if (!reference.isShared() || isDynamic(variable)) continue;
    if (common_.addresses.contains(variable) || layout.addresses.contains(variable)) continue;
    layout.addresses[variable] = reference.align.roundUp(layout.end);
    layout.end = layout.addresses[variable] + object_.symbols[variable].size;
  }
}

void ModuleNeeds::Totals::include(const Totals& callee) {
  vectorRegisters = std::max(vectorRegisters, callee.vectorRegisters);
  scalarRegisters = std::max(scalarRegisters, callee.scalarRegisters);
  stackBytes = std::max(stackBytes, callee.stackBytes);
  sharedEnd = std::max(sharedEnd, callee.sharedEnd);
  hasDynamicStack |= callee.hasDynamicStack;
  hasDynamicShared |= callee.hasDynamicShared;
  sharesDynamic |= callee.sharesDynamic;
  readsInputs |= callee.readsInputs;
}

ModuleNeeds::Totals ModuleNeeds::ownTotalsOf(const GpuFunction& function) const {
  Totals totals = {.vectorRegisters = function.vectorRegisters,
                   .scalarRegisters = function.scalarRegisters,
                   .stackBytes = function.outgoingBytes,
                   .hasDynamicStack = function.hasDynamicFrame,
                   .readsInputs = function.readsInputs && !function.lacksInputs};
  for (const GpuReference& reference : function.references) {
    if (!reference.isShared()) continue;
    totals.hasDynamicShared |= isDynamic(reference.symbol);
    const auto common = common_.addresses.find(reference.symbol);
    if (common == common_.addresses.end()) continue;
    totals.sharedEnd =
        std::max(totals.sharedEnd, common->second + object_.symbols[reference.symbol].size);
  }
  totals.sharesDynamic = totals.hasDynamicShared && !function.kernel;
  return totals;
}

/// To take a function's address counts as calling it. An alias is known by its place.
void ModuleNeeds::buildCallGraph() {
  using Place = std::pair<SectionId, uint64_t>;
  const auto placeOf = [&](SymbolId id) {
    return Place(object_.symbols[id].section, object_.symbols[id].offset);
  };
  std::map<Place, FunctionId> callable;
  for (const GpuFunction& function : object_.gpuFunctions) {
    const FunctionId id =
        nodes_.add({.frameBytes = function.frameBytes, .totals = ownTotalsOf(function)});
    if (!function.kernel) callable.emplace(placeOf(function.symbol), id);
  }
  const FunctionId anyCallable = nodes_.add({});
  for (const auto& [place, callee] : callable) nodes_[anyCallable].callees.push_back(callee);

  for (size_t at = 0; at < object_.gpuFunctions.size(); ++at) {
    std::vector<FunctionId>& callees = nodes_[FunctionId(at)].callees;
    for (const GpuReference& reference : object_.gpuFunctions[at].references) {
      if (reference.kind != GpuReference::Kind::DistanceLow) continue;
      const auto callee = callable.find(placeOf(reference.symbol));
      if (callee != callable.end()) callees.push_back(callee->second);
    }
    if (object_.gpuFunctions[at].callsIndirectly) callees.push_back(anyCallable);
  }
}

// Tarjan's search for the cycles of the call graph. It skips what an earlier kernel has reached.
void ModuleNeeds::addUpFrom(FunctionId kernel) {
  std::vector<FunctionId> path;
  std::vector<FunctionId> unfinished;
  const auto enter = [&](FunctionId id) {
    path.push_back(id);
    unfinished.push_back(id);
    nodes_[id].place = nodes_[id].earliest = unfinished.size();
  };
  for (enter(kernel); !path.empty();) {
    Node& node = nodes_[path.back()];
    if (node.calleesSeen == node.callees.size()) {
      path.pop_back();
      if (node.earliest < node.place) continue;
      finishCycle(std::span(unfinished).subspan(node.place - 1));
      unfinished.resize(node.place - 1);
    } else if (const Node& callee = nodes_[node.callees[node.calleesSeen]]; callee.place == 0) {
      enter(node.callees[node.calleesSeen]);
    } else {
      ++node.calleesSeen;
      node.totals.include(callee.totals);
      if (callee.isDone) continue;
      node.earliest = std::min(node.earliest, callee.earliest);
      node.totals.hasDynamicStack = true;
    }
  }
}

/// The fixed part of the stack has room for one frame of each. The first has seen all the others.
void ModuleNeeds::finishCycle(std::span<const FunctionId> members) {
  Totals totals = nodes_[members.front()].totals;
  for (const FunctionId id : members) totals.stackBytes += nodes_[id].frameBytes;
  for (const FunctionId id : members) {
    nodes_[id].totals = totals;
    nodes_[id].isDone = true;
  }
}

void ModuleNeeds::addKernel(FunctionId id) {
  addUpFrom(id);
  const GpuFunction& function = object_.gpuFunctions[id.index()];
  const Totals& totals = nodes_[id].totals;
  SharedLayout& layout = own_[&function];
  layout.end = totals.sharedEnd;
  addVariablesOf(function, layout);
  if (totals.hasDynamicShared) layout.end = dynamicAlign_.roundUp(layout.end);
  if (totals.sharesDynamic) sharingDynamic_.push_back(kernels_.size());
  kernels_.push_back({.function = &function,
                      .vectorRegisters = totals.vectorRegisters,
                      .scalarRegisters = totals.scalarRegisters,
                      .privateBytes = saturated(totals.stackBytes),
                      .hasDynamicStack = totals.hasDynamicStack,
                      .hasDynamicShared = totals.hasDynamicShared});
}

void ModuleNeeds::placeDynamicShared() {
  common_.end = 0;
  for (const size_t at : sharingDynamic_)
    common_.end = std::max(common_.end, own_[kernels_[at].function].end);
  for (const size_t at : sharingDynamic_) own_[kernels_[at].function].end = common_.end;
  for (KernelNeeds& needs : kernels_) needs.sharedBytes = saturated(own_[needs.function].end);
}

void ModuleNeeds::checkLimits(const KernelNeeds& needs) const {
  const auto check = [&](uint32_t needed, uint32_t limit, std::string_view what) {
    if (needed <= limit) return;
    fail("kernel '", object_.symbols[needs.function->symbol].name, "' needs ", needed, ' ', what,
         ", and ", nameOf(gpu_.arch), " has ", limit);
  };
  check(needs.sharedBytes, gpu_.sharedBytes, "bytes of LDS");
  check(needs.privateBytes, gpu_.privateBytesPerLane, "bytes of stack for each work-item");
  check(needs.vectorRegisters, gpu_.vectorRegisterLimit(needs.function->kernel->largestGroup),
        "vector registers");
}

uint32_t ModuleNeeds::sharedAddressOf(const GpuFunction& function, SymbolId variable) const {
  const SharedLayout& layout =
      function.kernel && !common_.addresses.contains(variable) ? own_.at(&function) : common_;
  return static_cast<uint32_t>(isDynamic(variable) ? layout.end : layout.addresses.at(variable));
}

}  // namespace lathe::runtime
