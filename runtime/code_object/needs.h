// Works out what each kernel needs together with all that it may call, and where in LDS each
// variable lies.
#pragma once

#include <map>
#include <vector>

#include "runtime/object.h"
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

  const GpuFunction& functionAt(FunctionId id) const { return object_.gpuFunctions[id.index()]; }
  bool isDynamic(SymbolId variable) const {
    return !object_.symbols[variable].section || object_.symbols[variable].size == 0;
  }
  void findCallees();
  void addVariablesOf(const GpuFunction& function, SharedLayout& layout) const;
  std::vector<FunctionId> reach(FunctionId kernel, KernelNeeds& needs) const;
  void addKernel(FunctionId id);
  void placeDynamicShared();
  void checkLimits(const KernelNeeds& needs) const;

  const Object& object_;
  const Gpu& gpu_;
  Table<FunctionId, std::vector<FunctionId>> callees_;
  /// A function's code serves every kernel, so its variables have the same address in all.
  SharedLayout common_;
  std::map<const GpuFunction*, SharedLayout> own_;
  std::vector<KernelNeeds> kernels_;
  /// The kernels that reach a function which uses dynamic LDS.
  std::vector<size_t> sharingDynamic_;
  Align dynamicAlign_{16};
};

}  // namespace lathe::runtime
