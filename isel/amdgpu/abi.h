// How entry points and functions get their inputs. A kernel follows its driver's ABI, and a
// function LLVM's convention; LLVM's "User Guide for AMDGPU Backend" states both.
#pragma once

#include <vector>

#include "isel/amdgpu/machine.h"
#include "isel/legalize/rules.h"
#include "runtime/object/gpu_function.h"

namespace lathe::amdgpu {

/// Where the hardware puts what a kernel or a shader asks for, before its first instruction.
class EntryState {
 public:
  /// Of a function whose signature is legal. It gets what its ABI always has, besides `inputs`.
  EntryState(const mir::Function& function, GpuInputs inputs, bool setsUpFlatScratch);
  /// From the Imm of a `Parameters` instruction, and back.
  static EntryState unpacked(const mir::Function& function, int32_t packed);
  int32_t packed() const;

  GpuInputs inputs() const { return inputs_; }
  bool setsUpFlatScratch() const { return setsUpFlatScratch_; }
  /// Whether the scratch buffer's descriptor arrives whole, and with it `flatScratchBase`.
  bool bringsDescriptor() const { return bringsDescriptor_; }
  mir::Reg flatScratchBase() const { return flatScratchBase_; }
  /// How many registers the driver fills.
  unsigned userScalars() const { return userScalars_; }

  /// What arrives in a register that Lathe keeps for itself is first moved to another. These give
  /// the places after that.
  mir::Reg settled(mir::Reg arrival) const;
  mir::Reg placeOf(GpuInput input) const { return settled(places_[static_cast<size_t>(input)]); }
  /// The wave's offset into private memory follows all else.
  mir::Reg waveOffset() const { return settled(sgpr(scalarCount_ - 1)); }
  /// The registers that arrive with the inputs, the parameters and the wave's offset.
  unsigned firstScalar() const { return firstScalar_; }
  unsigned scalarCount() const { return scalarCount_; }

 private:
  void placeKernelInputs(const mir::Function& kernel);
  void placeShaderInputs(const mir::Function& shader);

  GpuInputs inputs_;
  bool hasScratchBuffer_;
  bool setsUpFlatScratch_;
  bool bringsDescriptor_ = false;
  std::array<mir::Reg, static_cast<size_t>(GpuInput::ItemZ) + 1> places_;
  mir::Reg flatScratchBase_ = mir::Reg::None;
  unsigned userScalars_ = 0;
  unsigned firstScalar_ = 0;
  unsigned scalarCount_ = 0;
};

constexpr bool isGroupId(GpuInput input) {
  return input >= GpuInput::GroupX && input <= GpuInput::GroupZ;
}
/// A function gets the three work-item ids in one register, ten bits each.
constexpr bool isItemId(GpuInput input) {
  return input >= GpuInput::ItemX && input <= GpuInput::ItemZ;
}
inline constexpr unsigned kItemIdBits = 10;
constexpr unsigned axisOf(GpuInput id) {
  return static_cast<unsigned>(id) -
         static_cast<unsigned>(isItemId(id) ? GpuInput::ItemX : GpuInput::GroupX);
}
/// The bits that may be set in a work-item id.
uint32_t possibleInItemId(const mir::Function& function, GpuInput id);

/// Among the hidden arguments of the HSA ABI, for a GPU that has no registers for them.
inline constexpr int32_t kHiddenPrivateBase = 192, kHiddenSharedBase = 196, kHiddenQueue = 200;

constexpr bool isHandedInputs(mir::CallingConvention convention) {
  return convention != mir::CallingConvention::Shader &&
         convention != mir::CallingConvention::ShaderCallee;
}
mir::Type typeOf(GpuInput input);
/// Where a caller puts it. No function is handed `GpuInput::Arguments`.
mir::Reg placeInCall(GpuInput input);

/// A kernel's arguments in memory. The hidden ones follow at `hiddenOffset`.
struct ArgumentLayout {
  explicit ArgumentLayout(const mir::Function& kernel);

  std::vector<runtime::KernelArgument> arguments;
  uint32_t size = 0;
  uint32_t hiddenOffset = 0;
  Align align{4};
};

/// Hands out the places of a function's parameters, which it must be given in order.
class ArgumentPlacer {
 public:
  struct Place {
    /// None for the stack.
    mir::Reg reg = mir::Reg::None;
    uint32_t stackOffset = 0;
  };

  ArgumentPlacer(mir::CallingConvention convention, GpuAbi abi);

  Place place(const mir::Parameter& parameter);
  uint32_t stackBytes() const { return stackBytes_; }

 private:
  bool hasStack_;
  unsigned vectors_ = 0;
  unsigned vectorEnd_;
  unsigned scalars_ = 0;
  unsigned scalarEnd_ = 0;
  uint32_t stackBytes_ = 0;
};

/// A legal signature has 32-bit pieces only.
isel::CallRules callRules();

}  // namespace lathe::amdgpu
