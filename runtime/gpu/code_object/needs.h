// Works out what each kernel needs together with all that it may call, and where in LDS each
// variable lies.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "runtime/object/object.h"
#include "support/gpu.h"

namespace lathe::runtime {

struct KernelNeeds {
  const GpuFunction* function = nullptr;
  uint32_t vectorRegisters = 0;
  uint32_t scalarRegisters = 0;
  uint32_t sharedBytes = 0;
  /// For each lane. If the stack is dynamic, the launch must add to this.
  uint32_t privateBytes = 0;
  bool hasDynamicStack = false;
  bool hasDynamicShared = false;
};

class ModuleNeeds {
 public:
  /// Fails for a kernel that needs more than the GPU has.
  ModuleNeeds(const Object& object, const Gpu& gpu);

  const std::vector<KernelNeeds>& kernels() const { return kernels_; }
  /// Where the code of `function` finds a variable in LDS.
  uint32_t sharedAddressOf(const GpuFunction& function, SymbolId variable) const;

 private:
  using FunctionId = Index<struct FunctionTag>;

  /// Some variables, one after the other.
  struct SharedLayout {
    std::map<SymbolId, uint64_t> addresses;
    /// Those with no size all lie where the others end, in what the launch adds.
    uint64_t end = 0;
  };

  /// Of a function, with all that it may call.
  struct Totals {
    uint32_t vectorRegisters = 0;
    uint32_t scalarRegisters = 0;
    uint64_t stackBytes = 0;
    /// Of the variables in `common_`.
    uint64_t sharedEnd = 0;
    bool hasDynamicStack = false;
    bool hasDynamicShared = false;
    /// It is not only the kernel's own code that uses dynamic LDS.
    bool sharesDynamic = false;
    bool readsInputs = false;

    void include(const Totals& callee);
  };

  /// A function in the call graph.
  struct Node {
    std::vector<FunctionId> callees;
    uint32_t frameBytes = 0;
    /// Until it is done, they lack its own frame and the callees that are yet to be seen.
    Totals totals;
    size_t calleesSeen = 0;
    /// Among the unfinished functions, from 1; and the least such place that it leads back to.
    uint32_t place = 0;
    uint32_t earliest = 0;
    bool isDone = false;
  };

  bool isDynamic(SymbolId variable) const {
    return !object_.symbols[variable].section || object_.symbols[variable].size == 0;
  }
  void addVariablesOf(const GpuFunction& function, SharedLayout& layout) const;
  Totals ownTotalsOf(const GpuFunction& function) const;
  void buildCallGraph();
  void addUpFrom(FunctionId kernel);
  void finishCycle(std::span<const FunctionId> members);
  void addKernel(FunctionId id);
  void placeDynamicShared();
  void checkLimits(const KernelNeeds& needs) const;

  const Object& object_;
  const Gpu& gpu_;
  /// In the order of `Object::gpuFunctions`. One more stands for whatever a pointer may lead to.
  Table<FunctionId, Node> nodes_;
  /// A function's code serves every kernel, so its variables have the same address in all.
  SharedLayout common_;
  std::map<const GpuFunction*, SharedLayout> own_;
  std::vector<KernelNeeds> kernels_;
  /// The kernels that reach a function which uses dynamic LDS.
  std::vector<size_t> sharingDynamic_;
  Align dynamicAlign_{16};
};

}  // namespace lathe::runtime
