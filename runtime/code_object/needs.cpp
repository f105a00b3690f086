#include "runtime/code_object/needs.h"

#include <algorithm>

#include "support/error.h"

namespace lathe::runtime {

ModuleNeeds::ModuleNeeds(const Object& object, const Gpu& gpu) : object_(object), gpu_(gpu) {
  findCallees();
  for (const GpuFunction& function : object.gpuFunctions) {
    if (!function.kernel) addVariablesOf(function, common_);
  }
  for (const FunctionId id : callees_.ids()) {
    if (functionAt(id).kernel) addKernel(id);
  }
  placeDynamicShared();
  for (const KernelNeeds& needs : kernels_) checkLimits(needs);
}

/// To take a function's address counts as calling it. An alias is known by its place.
void ModuleNeeds::findCallees() {
  using Place = std::pair<SectionId, uint64_t>;
  const auto placeOf = [&](SymbolId id) {
    return Place(object_.symbols[id].section, object_.symbols[id].offset);
  };
  std::map<Place, FunctionId> callable;
  callees_.resize(object_.gpuFunctions.size());
  for (const FunctionId id : callees_.ids()) {
    if (!functionAt(id).kernel) callable.emplace(placeOf(functionAt(id).symbol), id);
  }
  for (const FunctionId id : callees_.ids()) {
    for (const GpuReference& reference : functionAt(id).references) {
      if (reference.isShared())
        dynamicAlign_ =
            std::max(dynamicAlign_, isDynamic(reference.symbol) ? reference.align : Align());
      const auto callee = callable.find(placeOf(reference.symbol));
      if (reference.kind == GpuReference::Kind::DistanceLow && callee != callable.end())
        callees_[id].push_back(callee->second);
    }
    if (!functionAt(id).callsIndirectly) continue;
    for (const auto& [place, callee] : callable) callees_[id].push_back(callee);
  }
}

void ModuleNeeds::addVariablesOf(const GpuFunction& function, SharedLayout& layout) const {
  for (const GpuReference& reference : function.references) {
    const SymbolId variable = reference.symbol;
    if (!reference.isShared() || isDynamic(variable)) continue;
    const Symbol& symbol = object_.symbols[variable];
    if (object_.sections[symbol.section].name != kSharedSection) {
      fail("'", symbol.name, "' is used as LDS, but is not in section \"", kSharedSection, '"');
    }
    if (common_.addresses.contains(variable) || layout.addresses.contains(variable)) continue;
    layout.addresses[variable] = reference.align.roundUp(layout.end);
    layout.end = layout.addresses[variable] + symbol.size;
  }
}

/// Lists the functions that the kernel may run, and notes the deepest stack that they build.
std::vector<ModuleNeeds::FunctionId> ModuleNeeds::reach(FunctionId kernel,
                                                        KernelNeeds& needs) const {
  struct Visit {
    size_t calleesSeen = 0;
    uint64_t stackBytes = 0;
    bool isOpen = false;
    bool isDone = false;
  };
  Table<FunctionId, Visit> visits;
  visits.resize(callees_.size());
  std::vector<FunctionId> reached;
  for (std::vector<FunctionId> path = {kernel}; !path.empty();) {
    const FunctionId id = path.back();
    Visit& visit = visits[id];
    visit.isOpen = true;
    if (visit.calleesSeen < callees_[id].size()) {
      const FunctionId callee = callees_[id][visit.calleesSeen++];
      if (!visits[callee].isOpen) path.push_back(callee);
      needs.hasDynamicStack |= visits[callee].isOpen && !visits[callee].isDone;
      continue;
    }
    uint64_t deepest = functionAt(id).outgoingBytes;
    for (const FunctionId callee : callees_[id])
      deepest = std::max(deepest, visits[callee].stackBytes);
    visit.stackBytes = functionAt(id).frameBytes + deepest;
    visit.isDone = true;
    reached.push_back(id);
    path.pop_back();
  }
  needs.privateBytes =
      static_cast<uint32_t>(std::min<uint64_t>(visits[kernel].stackBytes, UINT32_MAX));
  return reached;
}

void ModuleNeeds::addKernel(FunctionId id) {
  KernelNeeds needs = {&functionAt(id)};
  SharedLayout& layout = own_[needs.function];
  for (const FunctionId each : reach(id, needs)) {
    const GpuFunction& function = functionAt(each);
    needs.vectorRegisters = std::max(needs.vectorRegisters, function.vectorRegisters);
    needs.scalarRegisters = std::max(needs.scalarRegisters, function.scalarRegisters);
    needs.hasDynamicStack |= function.hasDynamicFrame;
    for (const GpuReference& reference : function.references) {
      if (!reference.isShared()) continue;
      if (isDynamic(reference.symbol)) {
        needs.hasDynamicShared = true;
        if (!function.kernel) sharingDynamic_.push_back(kernels_.size());
      } else if (const auto common = common_.addresses.find(reference.symbol);
                 common != common_.addresses.end()) {
        layout.end = std::max(layout.end, common->second + object_.symbols[reference.symbol].size);
      }
    }
  }
  addVariablesOf(*needs.function, layout);
  if (needs.hasDynamicShared) layout.end = dynamicAlign_.roundUp(layout.end);
  kernels_.push_back(needs);
}

void ModuleNeeds::placeDynamicShared() {
  common_.end = 0;
  for (const size_t at : sharingDynamic_)
    common_.end = std::max(common_.end, own_[kernels_[at].function].end);
  for (const size_t at : sharingDynamic_) own_[kernels_[at].function].end = common_.end;
  for (KernelNeeds& needs : kernels_) {
    needs.sharedBytes =
        static_cast<uint32_t>(std::min<uint64_t>(own_[needs.function].end, UINT32_MAX));
  }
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
